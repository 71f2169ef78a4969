#include "process/loops/source_places.h"

struct error *source_places_reset(struct source_places *places, const struct function_code *code)
{
	places->code = code;
	places->of_instruction.count = places->scopes.count = 0;
	id_map_fini(&places->scope_numbers);
	places->scope_numbers = (struct id_map){0};
	return vec_resize(&places->of_instruction, code->instructions.count) &&
			       vec_resize(&places->scopes, OWN_SCOPE + 1)
		       ? NULL
		       : error_no_memory();
}

void source_places_fini(struct source_places *places)
{
	vec_fini(&places->of_instruction);
	vec_fini(&places->scopes);
	id_map_fini(&places->scope_numbers);
}

static uint32_t intern_scope(struct source_places *places, struct code_source call,
			     const struct symbol_frame *callee, uint64_t elf_addr)
{
	uint64_t key = hash_pair(hash_pair((uint64_t)call.scope << 32 | call.line, call.column),
				 (uintptr_t)(callee->linkage_name ?: callee->name));
	uint32_t number = id_map_get(&places->scope_numbers, key);
	if (number != NO_INDEX)
		return number;
	struct scope scope = {.call = call,
			      .depth = places->scopes.items[call.scope].depth + 1,
			      .elf_addr = elf_addr};
	if (id_map_set(&places->scope_numbers, key, places->scopes.count) &&
	    vec_push(&places->scopes, scope))
		return places->scopes.count - 1;
	places->lacks_memory = true;
	return OWN_SCOPE;
}

struct code_source source_places_get(struct source_places *places, uint32_t instruction)
{
	struct code_source *place = &places->of_instruction.items[instruction];
	if (place->is_looked_up || places->lacks_memory)
		return *place;
	place->is_looked_up = true;
	uint64_t elf_addr = places->code->instructions.items[instruction].addr;
	struct symbol_answer answer;
	if (!module_lookup(places->code->module, elf_addr, 0, &answer))
		return *place;
	for (uint32_t i = answer.frame_count; i--;) {
		const struct symbol_frame *frame = &answer.frames[i];
		if (i + 1 < answer.frame_count)
			place->scope = intern_scope(places, *place, frame, elf_addr);
		place->file = frame->file;
		place->line = frame->file ? frame->line : 0;
		place->column = frame->column;
	}
	return *place;
}

uint32_t source_places_common_scope(const struct source_places *places, uint32_t a, uint32_t b)
{
	// A scope is numbered after the one around it.
	while (a != b) {
		uint32_t *inner = a > b ? &a : &b;
		*inner = places->scopes.items[*inner].call.scope;
	}
	return a;
}

struct code_source source_places_seen_from(const struct source_places *places,
					   struct code_source place, uint32_t scope)
{
	while (place.scope > scope)
		place = places->scopes.items[place.scope].call;
	return place.scope == scope ? place : (struct code_source){0};
}
