#include "process/loops/function_code.h"

#include "base/containers/sort.h"

enum { LARGEST_PART = 4 << 20, MOST_NEIGHBOURS = 16 };

/* An unbroken run of one function's code. */
struct part {
	uint64_t start, end;
	bool is_named, is_named_cold;
};

static bool part_holds(struct part part, uint64_t elf_addr)
{
	return elf_addr >= part.start && elf_addr < part.end;
}

/* Empty if its bounds are unknown. */
static struct part find_part(struct module *module, uint64_t elf_addr, unsigned lookup_flags)
{
	struct symbol_answer answer;
	if (!module_lookup(module, elf_addr, lookup_flags, &answer))
		return (struct part){0};
	const char *name = answer.frames[answer.frame_count - 1].linkage_name;
	struct part part = {.start = answer.start,
			    .end = answer.end,
			    .is_named = name,
			    .is_named_cold = name && strstr(name, ".cold")};
	return part_holds(part, elf_addr) && part.end - part.start <= LARGEST_PART
		       ? part
		       : (struct part){0};
}

static struct error *append_part(struct function_code *code, struct part part)
{
	struct bytes bytes = bytes_slice(elf_image_bytes_at(module_image(code->module), part.start),
					 0, part.end - part.start);
	for (size_t at = 0; at < bytes.size; at += vec_last(&code->instructions)->size) {
		if (!vec_reserve(&code->instructions, 1))
			return error_no_memory();
		code->arch->read_instruction((struct bytes){bytes.data + at, bytes.size - at},
					     part.start + at,
					     &code->instructions.items[code->instructions.count++]);
	}
	return NULL;
}

/* Whether an instruction from `first` on jumps into a part, past its start as no tail call does. */
static bool jumps_into(const struct function_code *code, uint32_t first, struct part part)
{
	for (uint32_t i = first; i < code->instructions.count; i++) {
		const struct code_instruction *at = &code->instructions.items[i];
		if (instruction_has_target(at) && part_holds(part, at->target) &&
		    at->target != part.start)
			return true;
	}
	return false;
}

struct neighbours {
	struct part parts[MOST_NEIGHBOURS];
	unsigned count;
};

/* The parts that the instructions so far jump to. No debug data is read for them, since most are
 * other functions. */
static void find_neighbours(const struct function_code *code, struct part own,
			    struct neighbours *out)
{
	vec_each(at, &code->instructions) {
		if (!instruction_has_target(at) || part_holds(own, at->target))
			continue;
		bool is_known = out->count == MOST_NEIGHBOURS ||
				elf_image_plt_at(module_image(code->module), at->target);
		for (unsigned i = 0; i < out->count; i++)
			is_known |= part_holds(out->parts[i], at->target);
		struct part part = is_known ? (struct part){0}
					    : find_part(code->module, at->target, LOOKUP_NO_LINES);
		bool is_tail_call =
			part.is_named && !part.is_named_cold && at->target == part.start;
		if (part.end && !is_tail_call && (part.end <= own.start || part.start >= own.end))
			out->parts[out->count++] = part;
	}
}

/* A cold part and its body jump into each other. Without names, GNU ld puts the cold one first. */
static bool is_body_of(const struct function_code *code, struct part other, struct part own)
{
	return !other.is_named_cold && jumps_into(code, 0, other) &&
	       (other.start > own.start ||
		find_part(code->module, own.start, LOOKUP_NO_LINES).is_named_cold);
}

/* Gives the body that `own` turns out to be a cold part of, if it is. */
static struct error *read_parts(struct function_code *code, struct part own, struct part *body)
{
	code->instructions.count = 0;
	TRY(append_part(code, own));
	code->body_end = code->instructions.count;
	struct neighbours neighbours = {.count = 0};
	find_neighbours(code, own, &neighbours);
	for (unsigned i = 0; body && i < neighbours.count; i++)
		if (is_body_of(code, neighbours.parts[i], own))
			*body = neighbours.parts[i];
	for (unsigned i = 0; i < neighbours.count; i++) {
		uint32_t first = code->instructions.count;
		TRY(append_part(code, neighbours.parts[i]));
		if (!jumps_into(code, first, own))
			code->instructions.count = first;
	}
	if (code->instructions.count > code->body_end &&
	    !sort_by_key(code->instructions.items, code->instructions.count,
			 sizeof(*code->instructions.items)))
		return error_no_memory();
	code->entry = function_code_find(code, own.start);
	code->body_end += code->entry;
	return NULL;
}

static void describe_entry(struct function_code *code)
{
	struct symbol_answer answer;
	struct symbol_frame frame = {0};
	if (module_lookup(code->module, code->instructions.items[code->entry].addr, LOOKUP_OWNERS,
			  &answer))
		frame = answer.frames[answer.frame_count - 1];
	code->optimisation = frame.optimisation;
	code->is_outlined = frame.is_outlined;
	code->entry_line = frame.line;
}

struct error *function_code_read(struct function_code *code, uint64_t elf_addr)
{
	struct part own = find_part(code->module, elf_addr, 0), body = {0};
	TRY(read_parts(code, own, &body));
	if (body.end)
		TRY(read_parts(code, body, NULL));
	// Hand-written functions share their tails, and then neither is a part of the other.
	if (body.end && function_code_find(code, elf_addr) == NO_INDEX)
		TRY(read_parts(code, own, NULL));
	if (code->entry == NO_INDEX)
		code->instructions.count = 0;
	else
		describe_entry(code);
	return NULL;
}

void function_code_fini(struct function_code *code)
{
	vec_fini(&code->instructions);
}

uint32_t function_code_find(const struct function_code *code, uint64_t elf_addr)
{
	const struct code_instruction *all = code->instructions.items, *low = all;
	if (!code->instructions.count)
		return NO_INDEX;
	for (uint32_t count = code->instructions.count; count > 1; count -= count / 2)
		low = low[count / 2].addr <= elf_addr ? low + count / 2 : low;
	return elf_addr - low->addr < low->size ? (uint32_t)(low - all) : NO_INDEX;
}

uint32_t function_code_find_start(const struct function_code *code, uint64_t elf_addr)
{
	uint32_t found = function_code_find(code, elf_addr);
	return found != NO_INDEX && code->instructions.items[found].addr == elf_addr ? found
										     : NO_INDEX;
}
