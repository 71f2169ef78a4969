#include "symbols/index/writer.h"

#include <errno.h>
#include <inttypes.h>

#include "base/containers/id_map.h"
#include "base/io/file.h"
#include "symbols/names/demangle.h"

/* Large writes let the page cache keep the file in large pages, which are cheaper to map. */
enum { WRITE_SIZE = 2 << 20 };

struct index_writer {
	int fd;
	const char *path;
	uint64_t written, size_limit;
	bool demangles;
	struct buffer pending, strings, directory;
	struct id_map string_offsets;	 // by address: the linker has already merged equal strings
	struct id_map demangled_offsets; // by the address of the linkage name
	VEC(struct index_function) functions;
	VEC(uint32_t) files;
	VEC(struct index_md5) md5s;
	struct id_map md5_numbers;
	bool out_of_memory;
};

static void index_writer_fini(struct index_writer *writer)
{
	buffer_fini(&writer->pending);
	buffer_fini(&writer->strings);
	buffer_fini(&writer->directory);
	id_map_fini(&writer->string_offsets);
	id_map_fini(&writer->demangled_offsets);
	id_map_fini(&writer->md5_numbers);
	vec_fini(&writer->functions);
	vec_fini(&writer->files);
	vec_fini(&writer->md5s);
}

static void put_padded(struct buffer *out, const void *data, size_t size)
{
	buffer_put(out, data, size);
	buffer_put_le(out, 0, -size % 8);
}

static struct error *write_out(struct index_writer *writer, struct buffer *part)
{
	if (writer->out_of_memory || part->failed)
		return error_no_memory();
	writer->written += part->size;
	if (MAX(writer->written, writer->strings.size) > writer->size_limit ||
	    writer->strings.size >= NO_INDEX)
		return error_new(ERROR_LIMIT,
				 "the index would be larger than the limit of %" PRIu64 " MB",
				 writer->size_limit >> 20);
	TRY(file_write_all(writer->fd, writer->path, buffer_bytes(part)));
	part->size = 0;
	return NULL;
}

static uint32_t add_string(struct index_writer *writer, const char *text)
{
	// Past the limit, write_out will refuse the index.
	if (!text || writer->strings.size > writer->size_limit)
		return NO_INDEX;
	uint32_t offset = id_map_get(&writer->string_offsets, (uintptr_t)text);
	if (offset == NO_INDEX) {
		offset = writer->strings.size;
		buffer_put(&writer->strings, text, strlen(text) + 1);
		writer->out_of_memory |=
			!id_map_set(&writer->string_offsets, (uintptr_t)text, offset);
	}
	return offset;
}

/* A name with a mark such as ".cold" is left out, since commands differ in how they show it. */
static uint32_t add_demangled(struct index_writer *writer, const char *linkage_name)
{
	if (!writer->demangles || !linkage_name || writer->strings.size > writer->size_limit)
		return NO_INDEX;
	uint32_t offset = id_map_get(&writer->demangled_offsets, (uintptr_t)linkage_name);
	if (offset != NO_INDEX)
		return offset;
	offset = writer->strings.size;
	if (!demangle_applies(linkage_name) || strpbrk(linkage_name, ".@") ||
	    !demangle(linkage_name, &writer->strings))
		return NO_INDEX;
	buffer_put_u8(&writer->strings, 0);
	writer->out_of_memory |=
		!id_map_set(&writer->demangled_offsets, (uintptr_t)linkage_name, offset);
	return offset;
}

static uint16_t add_md5(struct index_writer *writer, const uint8_t *md5)
{
	if (!md5)
		return UINT16_MAX;
	uint32_t number = id_map_get(&writer->md5_numbers, (uintptr_t)md5);
	if (number == NO_INDEX && writer->md5s.count < UINT16_MAX) {
		number = writer->md5s.count;
		writer->out_of_memory |= !vec_push(&writer->md5s, *(const struct index_md5 *)md5) ||
					 !id_map_set(&writer->md5_numbers, (uintptr_t)md5, number);
	}
	return MIN(number, UINT16_MAX);
}

/* Turns the unit's pointers into offsets, in the writer's arrays. */
static bool convert_names(struct index_writer *writer, const struct unit_code *code)
{
	writer->md5s.count = 0;
	id_map_fini(&writer->md5_numbers);
	writer->md5_numbers = (struct id_map){0};
	if (!vec_resize(&writer->functions, code->function_count) ||
	    !vec_resize(&writer->files, code->file_count))
		return false;
	for (uint32_t i = 0; i < code->file_count; i++)
		writer->files.items[i] = add_string(writer, code->files[i]);
	for (uint32_t i = 0; i < code->function_count; i++) {
		const struct dwarf_function *function = &code->functions[i];
		struct index_function *stored = &writer->functions.items[i];
		stored->name = add_string(writer, function->name);
		stored->linkage_name = add_string(writer, function->linkage_name);
		stored->qualified_name = add_string(writer, function->qualified_name);
		stored->demangled_name = add_demangled(writer, function->linkage_name);
		stored->decl_file = add_string(writer, function->decl_file);
		stored->decl_line = function->decl_line;
		stored->decl_md5 = add_md5(writer, function->decl_md5);
		stored->owner = function->owner;
		stored->code_span = function->code_span;
		stored->is_mangled = function->is_mangled;
		stored->optimisation = function->optimisation;
	}
	return true;
}

#define ARRAY(items, count)                                          \
	{                                                            \
		(const uint8_t *)(items), (count) * sizeof(*(items)) \
	}

static struct error *write_unit(struct index_writer *writer, const struct unit_code *code)
{
	if (!convert_names(writer, code))
		return error_no_memory();
	const struct code_map *map = &code->map;
	const struct bytes arrays[ARRAY_COUNT] = {
		[ARRAY_ROW_STARTS] = ARRAY(map->rows.starts, map->rows.count),
		[ARRAY_ROW_POSITIONS] = ARRAY(map->rows.positions, map->rows.count),
		[ARRAY_INNERMOST_STARTS] = ARRAY(map->innermost.starts, map->innermost.count),
		[ARRAY_INNERMOST_VALUES] = ARRAY(map->innermost.values, map->innermost.count),
		[ARRAY_OUTERMOST_STARTS] = ARRAY(map->outermost.starts, map->outermost.count),
		[ARRAY_OUTERMOST_VALUES] = ARRAY(map->outermost.values, map->outermost.count),
		[ARRAY_SCOPES] = ARRAY(map->scopes, map->scope_count),
		[ARRAY_FUNCTIONS] = ARRAY(writer->functions.items, writer->functions.count),
		[ARRAY_FILES] = ARRAY(writer->files.items, writer->files.count),
		[ARRAY_MD5S] = ARRAY(writer->md5s.items, writer->md5s.count),
	};
	struct buffer *out = &writer->pending;
	size_t start = out->size;
	struct index_unit unit = {.offset = writer->written + start};
	for (size_t i = 0; i < ARRAY_COUNT; i++) {
		if (arrays[i].size > UINT32_MAX)
			return error_new(ERROR_LIMIT, "a unit is too large for an index");
		unit.sizes[i] = arrays[i].size;
		put_padded(out, arrays[i].data, arrays[i].size);
	}
	if (out->failed)
		return error_no_memory();
	unit.checksum = hash_bytes(out->data + start, out->size - start);
	buffer_put(&writer->directory, &unit, sizeof(unit));
	return out->size >= WRITE_SIZE ? write_out(writer, out) : NULL;
}

/* Only the units with code are stored, so `numbers` receives the map's values, numbered anew. */
static struct error *write_units(struct index_writer *writer, struct dwarf_source *source,
				 uint32_t *numbers)
{
	const struct span_map *map = dwarf_source_units(source);
	SCOPED(id_map_fini) struct id_map new_numbers = {0};
	for (uint32_t i = 0; i < map->count; i++) {
		uint32_t unit = map->values[i];
		numbers[i] = id_map_get(&new_numbers, unit);
		if (unit == NO_INDEX || numbers[i] != NO_INDEX)
			continue;
		numbers[i] = new_numbers.entries.count;
		if (!id_map_set(&new_numbers, unit, numbers[i]))
			return error_no_memory();
		TRY(write_unit(writer, dwarf_source_unit(source, unit)));
	}
	return write_out(writer, &writer->pending);
}

static struct error *write_strings(struct index_writer *writer, struct index_header *header)
{
	struct buffer *strings = &writer->strings;
	buffer_put_le(strings, 0, 8 - strings->size % 8);
	if (strings->failed)
		return error_no_memory();
	header->strings_offset = writer->written;
	header->strings_size = strings->size;
	for (size_t page = 0; page < index_page_count(strings->size); page++)
		buffer_put_le(&writer->directory, index_page_checksum(buffer_bytes(strings), page),
			      8);
	return write_out(writer, strings);
}

static struct error *check_whole(struct dwarf_source *source)
{
	TRY(dwarf_source_check_unchanged(source));
	const char *problem = dwarf_source_problem(source);
	return problem ? error_new(ERROR_DAMAGED, "incomplete debug data is not indexed: %s",
				   problem)
		       : NULL;
}

struct error *index_write(struct dwarf_source *source, struct index_recipe recipe, int fd,
			  const char *path, uint64_t size_limit)
{
	const struct span_map *map = dwarf_source_units(source);
	TRY(check_whole(source));
	dwarf_source_prepare(source, map->starts, map->count);
	// Each of many names can be the tail of one long string, and is stored whole.
	size_limit = MIN(size_limit, dwarf_source_allowance(source));
	AUTO(free) uint32_t *numbers = calloc(map->count + 1, sizeof(*numbers));
	if (!numbers)
		return error_no_memory();

	SCOPED(index_writer_fini)
	struct index_writer writer = {.fd = fd,
				      .path = path,
				      .size_limit = size_limit,
				      .demangles = recipe.with_demangled_names};
	struct index_header header = {0};
	buffer_put(&writer.pending, &header, sizeof(header));
	TRY(write_units(&writer, source, numbers));
	TRY(check_whole(source));
	header.key = recipe.key;
	header.unit_count = writer.directory.size / sizeof(struct index_unit);
	header.span_count = map->count;
	TRY(write_strings(&writer, &header));

	put_padded(&writer.directory, map->starts, map->count * sizeof(*map->starts));
	put_padded(&writer.directory, numbers, map->count * sizeof(*numbers));
	header.directory_offset = writer.written;
	header.directory_checksum = hash_bytes(writer.directory.data, writer.directory.size);
	header.checksum = index_header_checksum(&header);
	TRY(write_out(&writer, &writer.directory));
	if (pwrite(fd, &header, sizeof(header), 0) != sizeof(header))
		return error_system(errno, "writing %s", path);
	return NULL;
}
