/* DWARF: units, ranges, lines and inlined calls, with dwz's file and a split unit's other half.
 *
 * The input is sections with a separator between them: those of `enum dwarf_section` for the
 * program, for dwz's file and for the .dwo file, then .debug_cu_index. Unlike in an ELF file they
 * can grow and shrink, and each gets an allocation of its own, whose ends ASan watches. */
#include "dwarf/ranges.h"
#include "dwarf/split.h"
#include "dwarf/unit_code.h"
#include "entry.h"
#include "use.h"

#define SEPARATOR "<SECTION>"

enum { PART_COUNT = 3 * DWARF_SECTION_COUNT + 1, MAX_LOOKUPS = 64, MAX_FRAMES = 4 };

static void split_input(struct bytes input, struct bytes *parts)
{
	for (size_t i = 0; i < PART_COUNT && input.size; i++) {
		const uint8_t *end = memmem(input.data, input.size, SEPARATOR, strlen(SEPARATOR));
		size_t size = end ? (size_t)(end - input.data) : input.size;
		uint8_t *copy = size ? malloc(size) : NULL;
		if (copy)
			parts[i] = (struct bytes){memcpy(copy, input.data, size), size};
		size += strlen(SEPARATOR);
		input = bytes_slice(input, size, input.size - size);
	}
}

static void look_up(const struct unit_code *code, uint64_t elf_addr)
{
	struct code_frame frames[MAX_FRAMES];
	code_map_extent(&code->map, elf_addr);
	uint32_t count = code_map_frames(&code->map, elf_addr, frames, MAX_FRAMES);
	for (const struct code_frame *frame = frames; frame < frames + count; frame++) {
		if (frame->position.file < code->file_count)
			use_text(code->files[frame->position.file]);
		if (frame->function < code->function_count)
			use_function(&code->functions[frame->function]);
	}
}

static void read_unit(struct dwarf_unit *unit, const struct split_sections *split)
{
	struct unit_code code;
	if (dwarf_unit_open(unit) && unit->split_name)
		error_free(split_unit_find(unit, split, &unit));
	error_free(unit_code_read(unit, &code));
	for (uint32_t i = 0; i < MIN(code.map.innermost.count, MAX_LOOKUPS); i++)
		look_up(&code, code.map.innermost.starts[i]);
	for (uint32_t i = 0; i < MIN(code.map.rows.count, MAX_LOOKUPS); i++)
		look_up(&code, code.map.rows.starts[i]);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct bytes parts[PART_COUNT] = {0};
	split_input((struct bytes){data, size}, parts);

	SCOPED(dwarf_store_fini) struct dwarf_store store = {0};
	struct dwarf_file shared = {.store = &store};
	struct dwarf_file file = {
		.store = &store, .shared = &shared, .code_start = 0x100, .code_end = 1 << 24};
	struct split_sections split = {.package_index = parts[PART_COUNT - 1]};
	for (size_t i = 0; i < DWARF_SECTION_COUNT; i++) {
		file.sections[i] = parts[i];
		shared.sections[i] = parts[DWARF_SECTION_COUNT + i];
		split.sections[i] = parts[2 * DWARF_SECTION_COUNT + i];
	}
	dwarf_store_allow(&store, size);
	error_free(dwarf_file_open(&shared));
	error_free(dwarf_file_open(&file));
	error_free(dwarf_map_units(&file));
	for (uint32_t i = 0; i < file.unit_count; i++)
		read_unit(&file.units[i], &split);

	for (size_t i = 0; i < PART_COUNT; i++)
		free((void *)parts[i].data);
	return 0;
}
