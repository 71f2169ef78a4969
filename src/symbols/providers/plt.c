#include "symbols/providers/plt.h"

#include <inttypes.h>

#include "arch/plt_stubs.h"
#include "base/io/cursor.h"
#include "symbols/got_slots.h"
#include "symbols/names/aliases.h"
#include "symbols/providers/symbol_table.h"

struct plt_reader {
	const struct elf_image *image;
	const struct plt_arch *arch;
	struct provider *symbols;
	struct got_slots slots;
	struct symbol_list stubs;
};

static void plt_reader_fini(struct plt_reader *reader)
{
	got_slots_fini(&reader->slots);
	symbol_list_fini(&reader->stubs);
}

static const char *indirect_function_name(struct provider *symbols, uint64_t resolver_addr)
{
	struct symbol_answer answer;
	if (!symbols || !provider_lookup(symbols, resolver_addr, 0, &answer) ||
	    answer.start != resolver_addr)
		return NULL;
	for (uint32_t i = 0; i < MIN(answer.symbol_count, MAX_ALIASES); i++)
		if (answer.symbols[i].is_indirect)
			return answer.symbols[i].name;
	return answer.frames[0].linkage_name;
}

static const char *stub_name(struct plt_reader *reader, const struct got_slot *callee)
{
	enum { MAX_NAME = 4096 };
	const char *name =
		callee->name ?: indirect_function_name(reader->symbols, callee->resolver_addr);
	if (!name) // as objdump has it
		return arena_format(&reader->stubs.names, "*ABS*+%#" PRIx64 "@plt",
				    callee->resolver_addr);
	size_t length = strnlen(name, MAX_NAME);
	const char *version = memchr(name, '@', length);
	return arena_format(&reader->stubs.names, "%.*s@plt",
			    (int)(version ? (size_t)(version - name) : length), name);
}

/* The previous stub ends where this one begins, if not before. */
static bool add_stub(struct plt_reader *reader, struct symbol stub)
{
	if (!stub.name || !vec_push(&reader->stubs.symbols, stub))
		return false;
	struct symbol *last = vec_last(&reader->stubs.symbols);
	if (last > reader->stubs.symbols.items && last[-1].start < stub.start)
		last[-1].end = MIN(last[-1].end, stub.start);
	return true;
}

static bool read_stubs(struct plt_reader *reader, const struct elf_section *section,
		       uint64_t got_addr)
{
	struct cursor c = elf_image_section_cursor(reader->image, section);
	uint64_t section_end = section->elf_addr + cursor_left(&c);
	if (section_end < section->elf_addr)
		return true;
	for (; cursor_left(&c); cursor_skip(&c, reader->arch->step)) {
		uint64_t start = section->elf_addr + cursor_offset(&c);
		struct plt_stub stub = reader->arch->decode((struct bytes){c.pos, cursor_left(&c)},
							    start, got_addr);
		struct id_map *callees = stub.kind == STUB_BY_SLOT ? &reader->slots.by_addr
								   : &reader->slots.by_index;
		uint32_t row = stub.kind == STUB_NONE ? NO_INDEX : id_map_get(callees, stub.target);

		if (row != NO_INDEX && reader->slots.list.items[row].elf_addr)
			row = NO_INDEX;
		// What comes before the first stub calls the loader, and goes by the section's
		// name.
		struct symbol symbol = {.start = start,
					.end = start + MIN(cursor_left(&c), 32),
					.name = section->name};
		if (row != NO_INDEX) {
			symbol.end = start + MIN(cursor_left(&c), reader->arch->max_size);
			symbol.name = stub_name(reader, &reader->slots.list.items[row]);
		}
		if ((row != NO_INDEX || start == section->elf_addr) && !add_stub(reader, symbol))
			return false;
	}
	return true;
}

struct error *plt_provider_open(const struct elf_image *image, struct provider *symbols,
				struct provider **out)
{
	static const char *const stubs[] = {".plt", ".plt.got", ".plt.sec", ".iplt"};
	*out = NULL;
	SCOPED(plt_reader_fini)
	struct plt_reader reader = {
		.image = image, .arch = plt_arch_of(image->machine), .symbols = symbols};
	if (!reader.arch)
		return NULL;
	if (!got_slots_read(image, &reader.slots))
		return error_no_memory();
	const struct elf_section *got =
		elf_image_find_section(image, ".got.plt") ?: elf_image_find_section(image, ".got");
	for (size_t i = 0; i < COUNT_OF(stubs); i++) {
		const struct elf_section *section = elf_image_find_section(image, stubs[i]);
		if (section && !read_stubs(&reader, section, got ? got->elf_addr : 0))
			return error_no_memory();
	}
	return symbol_table_new("plt", &reader.stubs, SAME_ADDRESS_ALIASES, out);
}
