/* An ELF file, unwound on made-up stacks: call frame information,
 * Go's table, the reading of instructions, and every kind of step. */
#include "arch/x86_64/decoder.h"
#include "base/containers/hash.h"
#include "binary/elf_arch.h"
#include "entry.h"
#include "process/address_space.h"
#include "process/unwinder.h"
#include "symbols/module.h"

#define STACK 0x7f0000000000
#define SAMPLES 16
#define STACK_WORDS 64

/* Return addresses, frame pointers and junk, in turn. */
static uint64_t made_up_word(uint64_t seed, const struct mapping *code)
{
	uint64_t random = hash_u64(seed);
	if (random % 4 == 0)
		return STACK + random / 4 % STACK_WORDS * 8;
	return random % 4 == 1 ? random : code->start + random / 4 % (code->end - code->start);
}

static void sample(struct unwinder *unwinder, struct address_space *space, uint64_t seed)
{
	const struct mapping *code = &space->mappings.items[0];
	const struct arch *arch = elf_image_arch(module_image(code->module)) ?: &arch_x86_64;
	struct unwind_registers registers = {.known = seed % 4 ? UNWIND_ALL_REGISTERS : 0,
					     .arch = arch->id};
	uint64_t words[STACK_WORDS];
	struct unwind_stack stack;

	for (size_t i = 0; i < ARCH_REGISTER_COUNT; i++)
		registers.value[i] = made_up_word(seed++, code);
	for (size_t i = 0; i < STACK_WORDS; i++)
		words[i] = made_up_word(seed++, code);
	registers.value[ARCH_SP] = STACK;
	registers.value[ARCH_PC] = code->start + hash_u64(seed) % (code->end - code->start);

	const struct unwind_memory memory = {.window = (const uint8_t *)words,
					     .window_size = sizeof(words),
					     .window_addr = STACK};
	error_free(unwinder_unwind(unwinder, space, &registers, &memory, &stack));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO(module_free) struct module *module = NULL;
	AUTO(unwinder_free) struct unwinder *unwinder = NULL;
	SCOPED(address_space_fini) struct address_space space = {0};
	struct symbol_settings settings = {.search.offline = true, .no_cache = true};
	struct elf_image *image = NULL;
	AUTO(error_free)
	struct error *err = elf_image_open_memory((struct bytes){data, size}, "fuzz", &image);

	// It keeps Capstone loaded, which otherwise would take most of each run.
	static struct decoder *volatile held;
	held = held ?: decoder_new();

	address_space_init(&space);
	if (err || (err = module_new(image, &settings, &module)) || (err = unwinder_new(&unwinder)))
		return 0;

	const struct elf_section *text = elf_image_find_section(image, ".text");
	if (!text || text->elf_addr + text->size <= text->elf_addr)
		return 0;
	err = address_space_map(&space, &(struct mapping){.start = text->elf_addr,
							  .end = text->elf_addr + text->size,
							  .bias = 0,
							  .module = module});
	for (uint64_t i = 0; !err && i < SAMPLES; i++)
		sample(unwinder, &space, hash_bytes(data, size) + 1001 * i);
	return 0;
}
