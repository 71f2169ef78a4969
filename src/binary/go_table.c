/* The layouts are those of pcHeader, _func and inlinedCall in Go's runtime package. */
#include "binary/go_table.h"

#include "base/io/cursor.h"

#define PCDATA_INLINE_INDEX 2
#define FUNCDATA_INLINE_TREE 3

static bool read_version(struct cursor *c, enum go_version *out)
{
	static const uint32_t magics[] = {
		[GO_1_16] = 0xfffffffa,
		[GO_1_18] = 0xfffffff0,
		[GO_1_20] = 0xfffffff1,
	};
	uint32_t magic = cursor_le32(c);

	for (*out = 0; *out < COUNT_OF(magics); ++*out)
		if (magics[*out] == magic)
			return cursor_le16(c) == 0;
	return false;
}

/* The size of each half of an index entry: a function's start, and where its record is. */
static unsigned index_field_size(const struct go_table *table)
{
	return table->version == GO_1_16 ? table->word_size : 4;
}

bool go_table_parse(struct bytes table_bytes, struct go_table *out)
{
	struct cursor c = cursor_over(table_bytes);

	*out = (struct go_table){0};
	if (!read_version(&c, &out->version))
		return false;
	out->instruction_unit = cursor_u8(&c);
	out->word_size = cursor_u8(&c);
	if (!out->instruction_unit || (out->word_size != 4 && out->word_size != 8))
		return false;

	uint64_t count = cursor_le(&c, out->word_size);
	cursor_skip(&c, out->word_size); // the number of files
	if (out->version != GO_1_16)
		out->text_addr = cursor_le(&c, out->word_size);

	struct bytes *parts[] = {&out->names, &out->unit_files, &out->files, &out->values,
				 &out->functions};
	uint64_t start = cursor_le(&c, out->word_size);
	for (size_t i = 0; i < COUNT_OF(parts); i++) {
		uint64_t end =
			i + 1 < COUNT_OF(parts) ? cursor_le(&c, out->word_size) : table_bytes.size;
		*parts[i] = bytes_slice(table_bytes, start, end - start);
		if (!parts[i]->size)
			return false;
		start = end;
	}
	out->function_count = count;
	return !c.failed && count && count < out->functions.size / (2 * index_field_size(out));
}

static const char *string_at(struct bytes strings, uint32_t offset)
{
	struct cursor c = cursor_at(strings, offset);
	const char *string = cursor_string(&c);
	return *string ? string : NULL;
}

/* A table of values is a run of pairs: the change in the value, and for how much
 * code it then holds. Gives -1 where it says nothing. */
static int32_t value_at(const struct go_table *table, uint32_t values, uint64_t code_offset)
{
	struct cursor c = cursor_at(table->values, values);
	uint32_t value = UINT32_MAX;

	for (uint64_t end = 0; values;) {
		uint32_t change = cursor_uleb(&c);
		if (c.failed || (change == 0 && end > 0))
			break;
		value += (change >> 1) ^ -(change & 1);
		end += cursor_uleb(&c) * table->instruction_unit;
		if (code_offset < end)
			return (int32_t)value;
	}
	return -1;
}

static uint64_t index_field(const struct go_table *table, uint32_t entry, unsigned field)
{
	unsigned size = index_field_size(table);
	struct cursor c = cursor_at(table->functions, (2 * (uint64_t)entry + field) * size);
	return cursor_le(&c, size);
}

static uint64_t function_start(const struct go_table *table, uint32_t entry)
{
	return index_field(table, entry, 0) + (table->version == GO_1_16 ? 0 : table->text_addr);
}

/* The cursor is at the function's list of further data. */
static struct bytes find_inline_tree(const struct go_table *table, struct cursor *c)
{
	if (table->version == GO_1_16) {
		cursor_skip(c, cursor_offset(c) % table->word_size);
		cursor_skip(c, FUNCDATA_INLINE_TREE * table->word_size);
		uint64_t addr = cursor_le(c, table->word_size);
		return addr ? elf_image_bytes_at(table->image, addr) : (struct bytes){0};
	}
	cursor_skip(c, FUNCDATA_INLINE_TREE * sizeof(uint32_t));
	uint32_t offset = cursor_le32(c);
	if (offset == UINT32_MAX || !table->funcdata_addr)
		return (struct bytes){0};
	return elf_image_bytes_at(table->image, table->funcdata_addr + offset);
}

static bool read_function(const struct go_table *table, uint32_t entry, uint64_t elf_addr,
			  struct go_function *out)
{
	struct cursor c = cursor_at(table->functions, index_field(table, entry, 1));

	*out = (struct go_function){
		.start = function_start(table, entry),
		.end = function_start(table, entry + 1),
	};
	cursor_skip(&c, index_field_size(table));
	out->name = string_at(table->names, cursor_le32(&c));
	cursor_skip(&c, 8); // the size of the arguments, and where deferred calls return
	uint32_t size_values = cursor_le32(&c);
	out->file_values = cursor_le32(&c);
	out->line_values = cursor_le32(&c);
	uint64_t pcdata_count = cursor_le32(&c);
	out->first_unit_file = cursor_le32(&c);
	if (table->version == GO_1_20)
		out->decl_line = cursor_le32(&c);
	uint32_t packed = cursor_le32(&c); // an id, the flags, padding and a count
	out->flags = packed >> 8;

	struct cursor pcdata = cursor_sub(&c, pcdata_count * sizeof(uint32_t));
	cursor_skip(&pcdata, PCDATA_INLINE_INDEX * sizeof(uint32_t));
	out->inline_values = cursor_le32(&pcdata);
	if (packed >> 24 > FUNCDATA_INLINE_TREE)
		out->inline_tree = find_inline_tree(table, &c);

	// Padding has no frame size, nor has C code that Go's linker took in.
	int32_t frame_size = value_at(table, size_values, elf_addr - out->start);
	out->frame_size = frame_size;
	return !c.failed && out->name && frame_size >= 0 && out->start <= elf_addr &&
	       elf_addr < out->end;
}

bool go_find_function(const struct go_table *table, uint64_t elf_addr, struct go_function *out)
{
	uint32_t low = 0, high = table->function_count;

	while (low < high) {
		uint32_t middle = low + (high - low) / 2;
		if (function_start(table, middle) <= elf_addr)
			low = middle + 1;
		else
			high = middle;
	}
	return low > 0 && read_function(table, low - 1, elf_addr, out);
}

static const char *find_file(const struct go_table *table, const struct go_function *function,
			     uint64_t code_offset)
{
	int32_t number = value_at(table, function->file_values, code_offset);
	struct cursor c =
		cursor_at(table->unit_files,
			  ((uint64_t)function->first_unit_file + number) * sizeof(uint32_t));
	uint32_t offset = cursor_le32(&c);

	return number < 0 || c.failed ? NULL : string_at(table->files, offset);
}

static void read_inlined_call(const struct go_table *table, const struct go_function *function,
			      uint64_t index, struct go_source *source)
{
	bool is_short = table->version == GO_1_20;
	struct cursor c =
		cursor_at(function->inline_tree, is_short ? index * 16 + 4 : index * 20 + 12);
	const char *name = string_at(table->names, cursor_le32(&c));
	uint64_t call_addr = function->start + cursor_le32(&c);
	uint32_t decl_line = is_short ? cursor_le32(&c) : 0;

	if (c.failed || !name || call_addr >= function->end)
		return;
	source->name = name;
	source->decl_line = decl_line;
	source->is_inlined = true;
	source->call_addr = call_addr;
}

struct go_source go_find_source(const struct go_table *table, const struct go_function *function,
				uint64_t elf_addr)
{
	uint64_t code_offset = elf_addr - function->start;
	int32_t line = value_at(table, function->line_values, code_offset);
	int32_t inline_index = value_at(table, function->inline_values, code_offset);
	struct go_source source = {
		.name = function->name,
		.file = find_file(table, function, code_offset),
		.line = MAX(line, 0),
		.decl_line = function->decl_line,
	};

	if (inline_index >= 0)
		read_inlined_call(table, function, inline_index, &source);
	return source;
}
