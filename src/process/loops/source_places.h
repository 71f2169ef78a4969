/* Where one function's instructions are in the source, each looked up once.
 *
 * A scope is the function itself, or one call that is inlined in it. Copies of a call that
 * unrolling made are one scope. */
#pragma once

#include "base/containers/id_map.h"
#include "process/loops/function_code.h"

enum { OWN_SCOPE };

struct code_source {
	const char *file;
	uint32_t line; // 0 if the place is unknown
	uint32_t scope;
	uint16_t column;
	bool is_looked_up;
};

struct scope {
	struct code_source call; // in the scope around it
	uint32_t depth;
	uint64_t elf_addr; // of one of its instructions
};

struct source_places {
	const struct function_code *code;
	VEC(struct code_source) of_instruction;
	VEC(struct scope) scopes;
	struct id_map scope_numbers;
	bool lacks_memory;
};

/* `places` is zeroed, or has served another function. */
MUST_USE struct error *source_places_reset(struct source_places *places,
					   const struct function_code *code);
void source_places_fini(struct source_places *places);

struct code_source source_places_get(struct source_places *places, uint32_t instruction);

/* The innermost scope that holds both. */
uint32_t source_places_common_scope(const struct source_places *places, uint32_t a, uint32_t b);

/* The place itself, or the call in `scope` that leads to it. Unknown if it lies outside. */
struct code_source source_places_seen_from(const struct source_places *places,
					   struct code_source place, uint32_t scope);
