#include "perfsuite/pc_reading.h"

enum { PAGE_BYTES = 4096 };

static uint64_t first_code_page(const struct elf_image *image)
{
	for (uint32_t i = 0; i < image->segment_count; i++)
		if (image->segments[i].type == PT_LOAD && image->segments[i].flags & PF_X)
			return image->segments[i].elf_addr / PAGE_BYTES * PAGE_BYTES;
	return 0;
}

static uint64_t count_in_functions(struct module *module, uint64_t bias,
				   const struct ps_sample *samples, size_t count)
{
	uint64_t inside = 0;
	struct symbol_answer answer;
	for (size_t i = 0; i < count; i++)
		if (module_lookup(module, samples[i].pc - bias, LOOKUP_NO_LINES, &answer) &&
		    !(answer.flags & SYMBOL_LABEL))
			inside += samples[i].count;
	return inside;
}

struct pc_reading pc_reading_choose(struct module *module, uint64_t offset,
				    const struct ps_sample *samples, size_t count)
{
	// The likeliest comes first, and wins a tie.
	const struct pc_reading readings[] = {
		{.bias = 0, .name = "pc"},
		{.bias = offset - first_code_page(module_image(module)),
		 .name = "pc - offset + the start of the code segment"},
		{.bias = offset, .name = "pc - offset"},
	};
	struct pc_reading best = readings[2];
	uint64_t most = 0;
	for (size_t i = 0; i < COUNT_OF(readings); i++) {
		uint64_t inside = count_in_functions(module, readings[i].bias, samples, count);
		if (inside > most)
			best = readings[i];
		else if (inside && inside == most && readings[i].bias != best.bias)
			best.is_tied = true;
		most = MAX(most, inside);
	}
	return best;
}
