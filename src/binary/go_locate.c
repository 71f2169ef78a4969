/* Finds Go's table in an image, and the two addresses that only the runtime's
 * `moduledata` holds. Stripping leaves no symbol for either. */
#include "binary/elf_entries.h"
#include "binary/go_table.h"

/* The words of moduledata that we need. */
enum {
	WORD_TABLE = 0,
	WORD_NAMES = 1,
	WORD_TEXT = 22,
	WORD_FUNCDATA_1_18 = 38,
	WORD_FUNCDATA_1_20 = 40,
	WORD_FUNCDATA_1_27 = 43,
	WORD_COUNT,
};

struct search {
	const struct elf_image *image;
	struct go_table *table;
	uint64_t table_addr, names_addr;
};

typedef bool candidate_test(struct search *search, struct bytes from_here, uint64_t elf_addr);

static struct bytes segment_bytes(const struct elf_image *image, const struct elf_segment *segment)
{
	return bytes_slice(image->bytes, segment->file_offset, segment->file_size);
}

/* Tries each aligned place in the segments that have `flag`. */
static bool scan(struct search *search, uint32_t flag, candidate_test *test)
{
	for (uint32_t i = 0; i < search->image->segment_count; i++) {
		const struct elf_segment *segment = &search->image->segments[i];
		struct bytes data = segment_bytes(search->image, segment);

		if (segment->type != PT_LOAD || !(segment->flags & flag))
			continue;
		for (size_t at = -segment->elf_addr % 4; at < data.size; at += 4)
			if (test(search, bytes_slice(data, at, data.size - at),
				 segment->elf_addr + at))
				return true;
	}
	return false;
}

static bool is_table(struct search *search, struct bytes from_here, uint64_t elf_addr)
{
	if (from_here.size < 4 || from_here.data[3] != 0xff ||
	    !go_table_parse(from_here, search->table))
		return false;
	search->table_addr = elf_addr;
	search->names_addr = elf_addr + (search->table->names.data - from_here.data);
	return true;
}

static bool has_go_note(const struct elf_image *image)
{
	static const char type_and_owner[] = "\4\0\0\0Go\0";

	for (uint32_t i = 0; i < image->segment_count; i++) {
		struct bytes notes = segment_bytes(image, &image->segments[i]);
		if (image->segments[i].type == PT_NOTE && notes.size &&
		    memmem(notes.data, notes.size, type_and_owner, sizeof(type_and_owner)))
			return true;
	}
	return false;
}

/* A C linker may merge the table into another section. */
static bool find_table(struct search *search)
{
	const struct elf_image *image = search->image;
	const struct elf_section *section =
		elf_image_find_section(image, ".gopclntab")
			?: elf_image_find_section(image, ".data.rel.ro.gopclntab");

	if (section)
		return is_table(search, elf_image_bytes_at(image, section->elf_addr),
				section->elf_addr);
	return (elf_image_find_section(image, ".go.buildinfo") || has_go_note(image)) &&
	       scan(search, PF_R, is_table);
}

/* Go 1.27 moved the word and kept the table's magic number. Its data lie within the table, and
 * before it that word was the length or capacity of a short list. */
static unsigned funcdata_word(const struct search *search, const uint64_t words[WORD_COUNT])
{
	if (search->table->version == GO_1_18)
		return WORD_FUNCDATA_1_18;
	return words[WORD_FUNCDATA_1_27] > search->table_addr ? WORD_FUNCDATA_1_27
							      : WORD_FUNCDATA_1_20;
}

static bool use_module_words(struct search *search, const uint64_t words[WORD_COUNT])
{
	struct go_table *table = search->table;

	if (words[WORD_TABLE] != search->table_addr || words[WORD_NAMES] != search->names_addr)
		return false;
	table->text_addr = words[WORD_TEXT];
	table->funcdata_addr = words[funcdata_word(search, words)];
	return true;
}

static bool is_module(struct search *search, struct bytes from_here,
		      __attribute__((unused)) uint64_t elf_addr)
{
	struct cursor c = cursor_over(from_here);
	uint64_t words[WORD_COUNT];

	words[WORD_TABLE] = cursor_le(&c, search->table->word_size);
	if (words[WORD_TABLE] != search->table_addr)
		return false;
	for (size_t i = WORD_TABLE + 1; i < WORD_COUNT; i++)
		words[i] = cursor_le(&c, search->table->word_size);
	return !c.failed && use_module_words(search, words);
}

/* lld leaves the pointers of a position-independent file zero until it is loaded. */
static bool find_relocated_module(struct search *search)
{
	const struct elf_image *image = search->image;
	const struct elf_section *section = elf_image_find_section(image, ".rela.dyn");
	if (!section || !image->is_64bit)
		return false;

	const struct cursor all = elf_image_section_cursor(image, section);
	struct elf_relocation entry;
	uint64_t module_addr = 0, words[WORD_COUNT] = {0};
	for (struct cursor c = all; elf_relocation_next(image, section, &c, &entry);)
		if (entry.addend == search->names_addr)
			module_addr = entry.place - WORD_NAMES * sizeof(uint64_t);
	for (struct cursor c = all; elf_relocation_next(image, section, &c, &entry);)
		if (entry.place - module_addr < sizeof(words))
			words[(entry.place - module_addr) / sizeof(uint64_t)] = entry.addend;
	return use_module_words(search, words);
}

bool go_table_open(const struct elf_image *image, struct go_table *out)
{
	struct search search = {.image = image, .table = out};

	if (!find_table(&search))
		return false;
	out->image = image;
	return out->version == GO_1_16 || scan(&search, PF_W, is_module) ||
	       find_relocated_module(&search) || out->text_addr;
}
