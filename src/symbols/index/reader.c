#include "symbols/index/reader.h"

#include "base/containers/huge_pages.h"

struct loaded_unit {
	struct indexed_code code; // empty if the block is damaged
	struct once once;
};

static const void *take_array(struct cursor *c, uint64_t size)
{
	return cursor_skip(c, roundup(size, 8));
}

static bool read_directory(struct index_reader *reader, const struct index_header *header)
{
	struct bytes directory = bytes_slice(reader->file, header->directory_offset,
					     reader->file.size - header->directory_offset);
	reader->strings = bytes_slice(reader->file, header->strings_offset, header->strings_size);
	if (header->directory_offset % 8 || !reader->strings.size ||
	    reader->strings.size >= NO_INDEX || reader->strings.data[reader->strings.size - 1] ||
	    hash_bytes(directory.data, directory.size) != header->directory_checksum)
		return false;

	struct cursor c = cursor_over(directory);
	reader->unit_count = header->unit_count;
	reader->units = take_array(&c, header->unit_count * sizeof(struct index_unit));
	reader->page_checksums =
		take_array(&c, index_page_count(reader->strings.size) * sizeof(uint64_t));
	reader->unit_map.starts = take_array(&c, header->span_count * sizeof(uint64_t));
	reader->unit_map.values = take_array(&c, header->span_count * sizeof(uint32_t));
	reader->unit_map.count = header->span_count;
	return !c.failed;
}

struct error *index_reader_init(struct index_reader *reader, struct bytes file,
				struct index_key key)
{
	*reader = (struct index_reader){.file = file};
	const struct index_header *header = (const struct index_header *)file.data;
	if (file.size < sizeof(*header) || header->checksum != index_header_checksum(header))
		return error_new(ERROR_DAMAGED, "damaged, or from another version");
	if (memcmp(&header->key, &key, sizeof(key)) != 0)
		return error_new(ERROR_NOT_FOUND, "out of date");
	if (!read_directory(reader, header))
		return error_new(ERROR_DAMAGED, "damaged");

	reader->loaded = calloc(reader->unit_count + 1, sizeof(*reader->loaded));
	reader->page_is_checked =
		calloc(index_page_count(reader->strings.size), sizeof(atomic_bool));
	if (!reader->loaded || !reader->page_is_checked)
		return error_no_memory();
	pages_populate(reader->loaded, reader->unit_count * sizeof(*reader->loaded));
	return NULL;
}

void index_reader_fini(struct index_reader *reader)
{
	free(reader->loaded);
	free(reader->page_is_checked);
}

bool index_reader_check_page(struct index_reader *reader, size_t page)
{
	if (index_page_checksum(reader->strings, page) == reader->page_checksums[page])
		reader->page_is_checked[page] = true;
	else
		reader->is_damaged = true;
	return reader->page_is_checked[page];
}

static bool unit_is_sound(const struct index_reader *reader, const struct index_unit *unit)
{
	uint64_t size = 0;
	for (size_t i = 0; i < ARRAY_COUNT; i++)
		size += roundup((uint64_t)unit->sizes[i], 8);
	struct bytes block = bytes_slice(reader->file, unit->offset, size);
	const uint32_t *sizes = unit->sizes;
	return block.data && unit->offset % 8 == 0 &&
	       sizes[ARRAY_ROW_STARTS] / 8 ==
		       sizes[ARRAY_ROW_POSITIONS] / sizeof(struct source_position) &&
	       sizes[ARRAY_INNERMOST_STARTS] / 8 == sizes[ARRAY_INNERMOST_VALUES] / 4 &&
	       sizes[ARRAY_OUTERMOST_STARTS] / 8 == sizes[ARRAY_OUTERMOST_VALUES] / 4 &&
	       hash_bytes(block.data, block.size) == unit->checksum;
}

static struct indexed_code code_of(const struct index_reader *reader, const struct index_unit *unit)
{
	const void *arrays[ARRAY_COUNT];
	const uint32_t *sizes = unit->sizes;
	const uint8_t *next = reader->file.data + unit->offset;
	for (size_t i = 0; i < ARRAY_COUNT; i++) {
		arrays[i] = next;
		next += roundup((uint64_t)sizes[i], 8);
	}
	return (struct indexed_code){
		.map.rows = {arrays[ARRAY_ROW_STARTS], arrays[ARRAY_ROW_POSITIONS],
			     sizes[ARRAY_ROW_STARTS] / 8},
		.map.innermost = {arrays[ARRAY_INNERMOST_STARTS], arrays[ARRAY_INNERMOST_VALUES],
				  sizes[ARRAY_INNERMOST_STARTS] / 8},
		.map.outermost = {arrays[ARRAY_OUTERMOST_STARTS], arrays[ARRAY_OUTERMOST_VALUES],
				  sizes[ARRAY_OUTERMOST_STARTS] / 8},
		.map.scopes = arrays[ARRAY_SCOPES],
		.map.scope_count = sizes[ARRAY_SCOPES] / sizeof(struct code_scope),
		.functions = arrays[ARRAY_FUNCTIONS],
		.function_count = sizes[ARRAY_FUNCTIONS] / sizeof(struct index_function),
		.files = arrays[ARRAY_FILES],
		.file_count = sizes[ARRAY_FILES] / sizeof(uint32_t),
		.md5s = arrays[ARRAY_MD5S],
		.md5_count = sizes[ARRAY_MD5S] / sizeof(struct index_md5),
	};
}

const struct indexed_code *index_reader_find(struct index_reader *reader, uint64_t elf_addr)
{
	static _Thread_local uint32_t hint;
	uint32_t number = span_map_find(&reader->unit_map, elf_addr, &hint);
	if (number >= reader->unit_count)
		return NULL;
	struct loaded_unit *loaded = &reader->loaded[number];
	if (once_begin(&loaded->once)) {
		if (unit_is_sound(reader, &reader->units[number]))
			loaded->code = code_of(reader, &reader->units[number]);
		else
			reader->is_damaged = true;
		once_end(&loaded->once);
	}
	return &loaded->code;
}
