#include "binary/jitdump.h"

#include <inttypes.h>

#define MAGIC 0x4a695444
#define RECORD_HEAD_SIZE 16
#define LINE_HEAD_SIZE 16
#define MAX_PADDING 8
#define SAME_FILE "\xff"
#define FLAG_COUNTER_TIMES 1

bool jitdump_recognize(struct bytes start)
{
	struct cursor c = cursor_over(start);
	uint32_t magic = cursor_le32(&c);
	return magic == MAGIC || magic == __builtin_bswap32(MAGIC);
}

struct error *jitdump_read_header(struct bytes start, struct jitdump_header *out)
{
	struct cursor c = cursor_over(start);

	if (!jitdump_recognize(start))
		return error_new(ERROR_DAMAGED, "not a jitdump");
	if (cursor_le32(&c) != MAGIC)
		return error_new(ERROR_UNSUPPORTED, "a jitdump from a big-endian machine");

	uint32_t version = cursor_le32(&c);
	out->size = cursor_le32(&c);
	cursor_skip(&c, 8); // the machine, and padding
	out->pid = cursor_le32(&c);
	cursor_skip(&c, 8); // a time, on a clock that differs by writer
	out->has_clock_times = !(cursor_le64(&c) & FLAG_COUNTER_TIMES);
	if (c.failed || out->size < JITDUMP_HEADER_SIZE)
		return error_new(ERROR_DAMAGED, "the jitdump's header is cut short");
	// Writers that followed a misprint in the specification say 2.
	if (version != 1 && version != 2)
		return error_new(ERROR_UNSUPPORTED, "jitdump version %" PRIu32 " is unknown",
				 version);
	return NULL;
}

static void read_load(struct cursor *c, struct jitdump_record *out)
{
	cursor_skip(c, 16); // the process, the thread, and the address once more
	out->addr = cursor_le64(c);
	uint64_t size = cursor_le64(c);
	cursor_skip(c, 8); // a serial number
	out->name = cursor_string(c);
	out->data = cursor_bytes(c, size);
}

static void read_move(struct cursor *c, struct jitdump_record *out)
{
	cursor_skip(c, 16);
	out->old_addr = cursor_le64(c);
	out->addr = cursor_le64(c);
}

static void read_lines(struct cursor *c, struct jitdump_record *out)
{
	out->addr = cursor_le64(c);
	out->line_count = cursor_le64(c);
	out->data = cursor_bytes(c, cursor_left(c));
}

/* The specification puts .eh_frame_hdr first; perf and V8 have it last. An
 * .eh_frame cannot begin as the header does, for its first length would be odd. */
static void read_unwind(struct cursor *c, struct jitdump_record *out)
{
	uint64_t size = cursor_le64(c), index_size = cursor_le64(c);
	cursor_skip(c, 8); // how much of it is mapped
	struct bytes both = cursor_bytes(c, size);
	bool index_is_first = both.size && both.data[0] == 1;

	out->data = bytes_slice(both, index_is_first ? index_size : 0, size - index_size);
}

enum jitdump_status jitdump_read_record(struct cursor *c, struct jitdump_record *out)
{
	struct cursor next = *c;

	*out = (struct jitdump_record){.kind = cursor_le32(&next)};
	uint32_t size = cursor_le32(&next);
	out->time = cursor_le64(&next);
	if (!next.failed && (size < RECORD_HEAD_SIZE || size > JITDUMP_MAX_RECORD_SIZE))
		return JITDUMP_LOST;

	struct cursor body = cursor_sub(&next, size - RECORD_HEAD_SIZE);
	if (next.failed)
		return JITDUMP_PARTIAL;
	*c = next;
	if (out->kind == JITDUMP_LOAD)
		read_load(&body, out);
	else if (out->kind == JITDUMP_MOVE)
		read_move(&body, out);
	else if (out->kind == JITDUMP_LINES)
		read_lines(&body, out);
	else if (out->kind == JITDUMP_UNWIND)
		read_unwind(&body, out);
	return body.failed ? JITDUMP_MALFORMED : JITDUMP_WHOLE;
}

bool jitdump_lines_next(struct jitdump_lines *lines)
{
	struct cursor *c = &lines->entries;

	if (!lines->left)
		return false;
	lines->offset = cursor_le64(c) - lines->code_addr;
	lines->line = cursor_le32(c);
	cursor_skip(c, 4); // a discriminator, or from V8 a column
	if (lines->junk_names) {
		lines->junk_names--;
		cursor_skip(c, lines->file.size + 1);
	} else {
		const char *file = cursor_string(c);
		if (strcmp(file, SAME_FILE) != 0)
			lines->file = (struct bytes){(const uint8_t *)file, strlen(file)};
	}
	if (c->failed || !lines->file.data || lines->offset > JITDUMP_MAX_RECORD_SIZE)
		return false;
	lines->left--;
	return true;
}

static bool are_lines_sound(struct jitdump_lines lines)
{
	while (jitdump_lines_next(&lines))
		;
	return !lines.left && cursor_left(&lines.entries) < MAX_PADDING;
}

/* The length of the text without a ":NUMBER" at its end. */
static size_t without_number(const char *text, size_t size)
{
	size_t end = size;

	while (end && text[end - 1] >= '0' && text[end - 1] <= '9')
		end--;
	return end && end < size && text[end - 1] == ':' ? end - 1 : size;
}

/* Whether the entries fill their record if so many have a name as long as `file`. */
static bool fits_with_names(const struct jitdump_lines *lines, uint64_t names)
{
	uint64_t size = lines->left * LINE_HEAD_SIZE + names * (lines->file.size + 1) +
			(lines->left - names) * sizeof(SAME_FILE);

	return cursor_left(&lines->entries) - size < MAX_PADDING;
}

/* V8 can take a file's name from freed memory, which puts NULs in it. It still has the right
 * length, and the code's own name ends with " FILE:LINE:COLUMN". Up to Node.js 18 there is no
 * column, and only the first entry has the name. */
static bool recover_file(struct jitdump_lines *lines, const char *code_name)
{
	size_t size = strlen(code_name);
	size_t end = without_number(code_name, without_number(code_name, size));

	for (size_t start = 1; start < end && end < size; start++) {
		if (code_name[start - 1] != ' ')
			continue;
		lines->file = (struct bytes){(const uint8_t *)code_name + start, end - start};
		lines->junk_names = fits_with_names(lines, lines->left) ? lines->left : 1;
		if (fits_with_names(lines, lines->junk_names) && are_lines_sound(*lines))
			return true;
	}
	return false;
}

bool jitdump_lines_begin(const struct jitdump_record *record, const char *code_name,
			 struct jitdump_lines *out)
{
	*out = (struct jitdump_lines){
		.entries = cursor_over(record->data),
		.code_addr = record->addr,
		.left = record->line_count,
	};
	return are_lines_sound(*out) || recover_file(out, code_name);
}
