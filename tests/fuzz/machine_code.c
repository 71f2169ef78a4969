/* An ELF file's instructions, as they are read for loops, switches and tail calls. */
#include <assert.h>

#include "binary/elf_arch.h"
#include "entry.h"
#include "process/loops/code_facts.h"
#include "runtimes/tail_calls/tail_calls.h"

enum { PLACES = 48 };

static void find_loops(struct module *module, const struct elf_section *text)
{
	struct frame_address frames[PLACES];
	for (size_t i = 0; i < PLACES; i++)
		frames[i] = (struct frame_address){
			.elf_addr = text->elf_addr + text->size / PLACES * i, .loop = NO_INDEX};
	struct code_batch batch = {.module = module, .frames = frames, .count = PLACES};
	AUTO(error_free) struct error *err = code_facts_find(&batch);
	for (size_t i = 0; !err && i < PLACES; i++)
		assert(frames[i].loop == NO_INDEX || frames[i].loop < batch.loops.count);
	vec_each(loop, &batch.loops)
		assert(loop->parent == NO_INDEX || loop->parent < loop - batch.loops.items);
	vec_fini(&batch.loops);
}

static void find_tail_calls(struct module *module, const struct elf_section *text)
{
	SCOPED(address_space_fini) struct address_space space;
	SCOPED(tail_calls_fini) struct tail_calls calls = {0};
	address_space_init(&space);
	struct mapping code = {
		.start = text->elf_addr, .end = text->elf_addr + text->size, .module = module};
	AUTO(error_free) struct error *err = address_space_map(&space, &code);
	// The seeds' calls are at the start, and the functions that they end in further on.
	for (uint64_t at = 0; !err && at < MIN(text->size, 8ULL * PLACES); at++)
		err = tail_calls_between(&calls, &space, code.start + at,
					 code.start + text->size / PLACES * (at * 7 % PLACES),
					 &(uint32_t){0});
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO(module_free) struct module *module = NULL;
	struct symbol_settings settings = {.search.offline = true, .no_cache = true};
	struct elf_image *image = NULL;
	AUTO(error_free)
	struct error *err = elf_image_open_memory((struct bytes){data, size}, "fuzz", &image)
				    ?: module_new(image, &settings, &module);
	const struct elf_section *text = err ? NULL : elf_image_find_section(image, ".text");
	if (!text || text->elf_addr + text->size <= text->elf_addr || !elf_image_arch(image))
		return 0;
	find_loops(module, text);
	find_tail_calls(module, text);
	return 0;
}
