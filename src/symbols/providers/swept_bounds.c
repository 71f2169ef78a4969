#include "symbols/providers/swept_bounds.h"

#include <pthread.h>

#include "arch/sweep.h"
#include "base/containers/id_map.h"
#include "binary/elf_arch.h"
#include "symbols/providers/unwind_bounds.h"

/* Code is swept a block at a time, starting early to fall in step with its functions. */
enum { BLOCK_SIZE = 8192, LEAD = 16384 };

struct function {
	uint64_t start, end;
};

struct block {
	VEC(struct function) functions;
};

struct swept_bounds {
	struct provider provider;
	const struct elf_image *image;
	struct provider *tables;
	pthread_mutex_t lock;
	struct sweeper *sweeper;
	VEC(struct block) blocks;
	struct id_map block_rows; // by first address
};

static const struct elf_section *find_code(const struct elf_image *image, uint64_t elf_addr)
{
	for (uint32_t i = 0; i < image->section_count; i++) {
		const struct elf_section *section = &image->sections[i];
		if (section->flags & SHF_EXECINSTR && elf_addr - section->elf_addr < section->size)
			return section;
	}
	return NULL;
}

static bool sweep_block(struct swept_bounds *swept, const struct elf_section *section,
			uint64_t first, struct block *out)
{
	uint64_t section_end = section->elf_addr + section->size;
	uint64_t at = first - MIN(first - section->elf_addr, LEAD);

	while (at < section_end && (at < first || at - first < BLOCK_SIZE)) {
		uint64_t gap_end = section_end;
		at = unwind_bounds_next_gap(swept->tables, at, &gap_end);
		struct bytes code = elf_image_bytes_at(swept->image, at);
		if (at >= gap_end || !code.size)
			break;
		code.size = MIN(code.size, gap_end - at);
		struct swept_function found = sweeper_next(swept->sweeper, code);
		if (found.start < found.end &&
		    !vec_push(&out->functions, (struct function){at + found.start, at + found.end}))
			return false;
		at += found.end;
	}
	return true;
}

static const struct block *find_block(struct swept_bounds *swept, uint64_t elf_addr)
{
	const struct elf_section *section = find_code(swept->image, elf_addr);
	if (!section)
		return NULL;
	uint64_t first = elf_addr - (elf_addr - section->elf_addr) % BLOCK_SIZE;
	uint32_t row = id_map_get(&swept->block_rows, first);
	if (row != NO_INDEX)
		return &swept->blocks.items[row];

	swept->sweeper = swept->sweeper ?: sweeper_new(elf_image_arch(swept->image));
	if (!swept->sweeper || !vec_push(&swept->blocks, (struct block){0}) ||
	    !sweep_block(swept, section, first, vec_last(&swept->blocks)) ||
	    !id_map_set(&swept->block_rows, first, swept->blocks.count - 1))
		return NULL;
	return vec_last(&swept->blocks);
}

static int compare_with_function(const void *key, const void *item)
{
	const uint64_t *elf_addr = key;
	const struct function *function = item;
	return (*elf_addr >= function->end) - (*elf_addr < function->start);
}

static bool swept_lookup(struct provider *provider, uint64_t elf_addr, unsigned lookup_flags,
			 struct symbol_answer *answer)
{
	struct swept_bounds *swept = (struct swept_bounds *)provider;
	const struct function *found = NULL;
	struct symbol_answer known;

	if (lookup_flags & LOOKUP_NO_LINES ||
	    (swept->tables && provider_lookup(swept->tables, elf_addr, lookup_flags, &known)))
		return false;
	pthread_mutex_lock(&swept->lock);
	const struct block *block = find_block(swept, elf_addr);
	if (block && block->functions.count)
		found = bsearch(&elf_addr, block->functions.items, block->functions.count,
				sizeof(*found), compare_with_function);
	if (found)
		symbol_answer_set(answer, NULL, found->start, found->end, SYMBOL_UNSIZED);
	pthread_mutex_unlock(&swept->lock);
	return found;
}

static void swept_free(struct provider *provider)
{
	struct swept_bounds *swept = (struct swept_bounds *)provider;
	vec_each(block, &swept->blocks)
		vec_fini(&block->functions);
	vec_fini(&swept->blocks);
	id_map_fini(&swept->block_rows);
	free(swept->sweeper);
	free(swept);
}

struct error *swept_bounds_provider_open(const struct elf_image *image, struct provider *tables,
					 struct provider **out)
{
	static const struct provider_ops ops = {
		.name = "instructions", .lookup = swept_lookup, .free = swept_free};
	*out = NULL;
	if (!elf_image_arch(image) || image->type == ET_REL)
		return NULL;
	struct swept_bounds *swept = calloc(1, sizeof(*swept));
	if (!swept)
		return error_no_memory();
	*swept = (struct swept_bounds){.provider.ops = &ops, .image = image, .tables = tables};
	*out = &swept->provider;
	return NULL;
}
