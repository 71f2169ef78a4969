/* An index file, with look-ups in each unit. It is read as it is, and then again with every
 * checksum made right, as someone who can write to the cache would make them. */
#include "entry.h"
#include "symbols/index/reader.h"
#include "use.h"

enum { MAX_LOOKUPS = 32, MAX_FRAMES = 4 };

static void seal_directory(struct bytes file, struct index_header *header)
{
	struct bytes directory =
		bytes_slice(file, header->directory_offset, file.size - header->directory_offset);
	struct bytes strings = bytes_slice(file, header->strings_offset, header->strings_size);
	struct cursor c = cursor_over(directory);
	for (uint32_t i = 0; i < header->unit_count && !c.failed; i++) {
		struct index_unit *unit = (struct index_unit *)cursor_skip(&c, sizeof(*unit));
		uint64_t size = 0;
		for (size_t array = 0; unit && array < ARRAY_COUNT; array++)
			size += roundup((uint64_t)unit->sizes[array], 8);
		struct bytes block =
			unit ? bytes_slice(file, unit->offset, size) : (struct bytes){0};
		if (block.data)
			unit->checksum = hash_bytes(block.data, block.size);
	}
	for (size_t page = 0; page < index_page_count(strings.size); page++) {
		uint64_t *checksum = (uint64_t *)cursor_skip(&c, sizeof(*checksum));
		if (checksum)
			*checksum = index_page_checksum(strings, page);
	}
	header->directory_checksum = hash_bytes(directory.data, directory.size);
}

static void look_up(struct index_reader *reader, const struct indexed_code *code, uint64_t elf_addr)
{
	struct code_frame frames[MAX_FRAMES];
	code_map_extent(&code->map, elf_addr);
	uint32_t count = code_map_frames(&code->map, elf_addr, frames, MAX_FRAMES);
	for (const struct code_frame *frame = frames; frame < frames + count; frame++) {
		struct dwarf_function function =
			index_reader_function(reader, code, frame->function);
		use_function(&function);
		if (function.linkage_name)
			use_text(index_reader_string(
				reader, code->functions[frame->function].demangled_name));
		if (frame->position.file < code->file_count)
			use_text(index_reader_string(reader, code->files[frame->position.file]));
	}
}

static void read_index(struct bytes file, struct index_key key)
{
	SCOPED(index_reader_fini) struct index_reader reader = {0};
	AUTO(error_free) struct error *err = index_reader_init(&reader, file, key);
	for (uint32_t span = 0; !err && span < MIN(reader.unit_map.count, MAX_LOOKUPS); span++) {
		const struct indexed_code *code =
			index_reader_find(&reader, reader.unit_map.starts[span]);
		for (uint32_t row = 0; code && row < MIN(code->map.rows.count, MAX_LOOKUPS); row++)
			look_up(&reader, code, code->map.rows.starts[row]);
	}
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO(free) struct index_header *header = size ? malloc(size) : NULL;
	if (!header)
		return 0;
	struct bytes file = {memcpy(header, data, size), size};
	read_index(file, (struct index_key){0});
	if (size < sizeof(*header))
		return 0;
	if (header->directory_offset % 8 == 0)
		seal_directory(file, header);
	header->checksum = index_header_checksum(header);
	read_index(file, header->key);
	return 0;
}
