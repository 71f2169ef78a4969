#include "dwarf/line_header.h"

#include "base/io/buffer.h"

typedef VEC(struct line_file) line_files;

/* Before DWARF 5 both lists count from 1, and end with an empty name. */
static bool read_old_list(struct dwarf_store *store, struct cursor *c, bool has_details,
			  line_files *list)
{
	if (!dwarf_store_note(store, vec_resize(list, 1)))
		return false;
	for (const char *name; *(name = cursor_string(c));) {
		struct line_file entry = {.name = name};
		if (has_details) {
			entry.directory = cursor_uleb(c);
			cursor_uleb(c); // time of modification
			cursor_uleb(c); // size
		}
		if (!dwarf_store_note(store, vec_push(list, entry)))
			return false;
	}
	return dwarf_store_spend(store, list->count * sizeof(struct line_file));
}

static bool read_described_list(const struct dwarf_unit *unit, struct dwarf_encoding encoding,
				struct cursor *c, line_files *list)
{
	struct {
		uint64_t content, form;
	} columns[UINT8_MAX];
	uint8_t column_count = cursor_u8(c);
	for (unsigned i = 0; i < column_count; i++) {
		columns[i].content = cursor_uleb(c);
		columns[i].form = cursor_uleb(c);
	}
	uint64_t count = cursor_uleb(c);
	struct dwarf_store *store = unit->file->store;
	if (count > cursor_left(c) ||
	    !dwarf_store_spend(store, count * (sizeof(struct line_file) + column_count)) ||
	    !dwarf_store_note(store, vec_resize(list, count)))
		return false;

	vec_each(entry, list) {
		for (unsigned i = 0; i < column_count; i++) {
			struct dwarf_value value = {columns[i].form,
						    form_read(c, columns[i].form, encoding)};
			if (c->failed)
				return false;
			if (columns[i].content == DW_LNCT_path)
				entry->name = dwarf_unit_string(unit, DEBUG_LINE, value);
			else if (columns[i].content == DW_LNCT_directory_index)
				entry->directory = value.number;
			else if (columns[i].content == DW_LNCT_MD5 && value.form == DW_FORM_data16)
				entry->md5 = c->start + value.number;
		}
	}
	return true;
}

static bool read_lists(struct line_header *header, struct dwarf_encoding encoding, struct cursor *c)
{
	const struct dwarf_unit *unit = header->unit;
	struct dwarf_store *store = unit->file->store;
	SCOPED(vec_fini) line_files directories = {0};
	SCOPED(vec_fini) line_files files = {0};
	bool intact = header->version < 5 ? read_old_list(store, c, false, &directories) &&
						    read_old_list(store, c, true, &files)
					  : read_described_list(unit, encoding, c, &directories) &&
						    read_described_list(unit, encoding, c, &files);
	if (!intact || c->failed)
		return false;

	header->directories =
		shared_arena_alloc(&store->shared, directories.count * sizeof(char *));
	header->files = shared_arena_copy_vec(&store->shared, &files);
	if (!header->directories || !header->files)
		return dwarf_store_note(store, false);
	vec_each(directory, &directories)
		header->directories[header->directory_count++] = directory->name;
	header->file_count = files.count;
	return true;
}

static struct line_header *read_header(const struct dwarf_unit *unit)
{
	struct dwarf_encoding encoding = unit->header.encoding;
	struct cursor section =
		cursor_at(unit->file->sections[DEBUG_LINE], unit->line_offset.number);
	struct cursor table = form_read_record(&section, &encoding.offset_size);
	uint16_t version = cursor_le16(&table);
	if (version < 2 || version > 5)
		return NULL;
	if (version == 5)
		cursor_skip(&table, 2); // sizes of an address and a segment selector
	struct cursor c = cursor_sub(&table, form_read_word(&table, encoding.offset_size));

	struct line_header header = {.unit = unit, .program = table, .version = version};
	header.instruction_size = cursor_u8(&c);
	cursor_skip(&c, version >= 4 ? 2 : 1); // operations per instruction, default_is_stmt
	header.line_base = (int8_t)cursor_u8(&c);
	header.line_range = cursor_u8(&c);
	header.opcode_base = cursor_u8(&c);
	header.operand_counts = cursor_skip(&c, (uint64_t)header.opcode_base - 1);
	struct dwarf_store *store = unit->file->store;
	if (c.failed || !header.line_range || !dwarf_store_spend(store, cursor_left(&c)) ||
	    !read_lists(&header, encoding, &c))
		return NULL;
	struct line_header *kept = shared_arena_copy(&store->shared, &header, sizeof(header));
	dwarf_store_note(store, kept);
	return kept;
}

struct line_header *dwarf_unit_lines(struct dwarf_unit *unit)
{
	if (unit->skeleton)
		unit = unit->skeleton;
	if (once_begin(&unit->lines_once)) {
		unit->lines = unit->line_offset.form ? read_header(unit) : NULL;
		once_end(&unit->lines_once);
	}
	return unit->lines;
}

static const char *join_path(const struct line_header *header, const struct line_file *file)
{
	// From DWARF 5 on, directory 0 is itself the compiler's.
	const char *parts[] = {
		header->version < 5 || file->directory ? header->unit->comp_dir : NULL,
		file->directory < header->directory_count ? header->directories[file->directory]
							  : NULL,
		file->name,
	};
	// An absolute part replaces what came before it.
	size_t first = COUNT_OF(parts) - 1;
	while (first && !(parts[first] && parts[first][0] == '/'))
		first--;

	SCOPED(buffer_fini) struct buffer path = {0};
	for (size_t i = first; i < COUNT_OF(parts); i++) {
		if (!parts[i] || !*parts[i])
			continue;
		if (path.size && path.data[path.size - 1] != '/')
			buffer_put_u8(&path, '/');
		buffer_put_text(&path, parts[i]);
	}
	return dwarf_store_intern(header->unit->file->store, &path);
}

const char *line_header_path(struct line_header *header, uint64_t file)
{
	if (!header || file >= header->file_count)
		return NULL;
	struct line_file *entry = &header->files[file];
	const char *path = atomic_load_explicit(&entry->path, memory_order_acquire);
	if (!path && entry->name && *entry->name && !header->unit->file->store->overspent) {
		path = join_path(header, entry);
		atomic_store_explicit(&entry->path, path, memory_order_release);
	}
	return path;
}
