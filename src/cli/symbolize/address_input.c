#include "cli/symbolize/address_input.h"

#include <errno.h>
#include <limits.h>
#include <poll.h>

#include "base/text/hex.h"
#include "base/text/text.h"

enum {
	MAX_BATCH_BYTES = 16 << 20,
	READ_SIZE = 256 << 10,
	MAX_SHOWN = 80, // of a bad input
};

void address_batch_fini(struct address_batch *batch)
{
	vec_fini(&batch->addrs);
	id_map_fini(&batch->bad_by_place);
	vec_fini(&batch->bad_inputs);
	arena_fini(&batch->text);
}

/* Spreadsheets put quotes around an address, and backtraces put brackets. */
static bool is_separator(char c)
{
	static const bool separators[UCHAR_MAX + 1] = {
		[' '] = true, ['\t'] = true, ['\r'] = true, [','] = true,
		[';'] = true, [':'] = true,  ['"'] = true,  ['\''] = true,
		['['] = true, [']'] = true,  ['<'] = true,  ['>'] = true,
	};
	return separators[(unsigned char)c];
}

static const char *skip_separators(const char *pos, const char *end)
{
	while (pos < end && is_separator(*pos))
		pos++;
	return pos;
}

/* The line holds more than blanks. */
static bool add_bad_input(struct address_batch *batch, const char *line, const char *end)
{
	while (is_blank(*line))
		line++;
	while (is_blank(end[-1]))
		end--;
	const char *copy = arena_copy(&batch->text, line, MIN(end - line, MAX_SHOWN));
	return copy &&
	       id_map_set(&batch->bad_by_place, batch->addrs.count, batch->bad_inputs.count) &&
	       vec_push(&batch->bad_inputs, copy) && vec_push(&batch->addrs, 0);
}

bool address_batch_add(struct address_batch *batch, const char *line, size_t length)
{
	const char *end = line + length;
	if (length >= 3 && !memcmp(line, "\xef\xbb\xbf", 3))
		line += 3;
	uint32_t count_before = batch->addrs.count;
	for (const char *pos = line; (pos = skip_separators(pos, end)) < end;) {
		if (*pos == '#') { // a lone CR ends the lines of some files
			pos = memchr(pos, '\r', end - pos) ?: end;
			continue;
		}
		uint64_t addr;
		if (!hex_parse(&pos, end, &addr) || (pos < end && !is_separator(*pos))) {
			batch->addrs.count = count_before;
			return add_bad_input(batch, line, end);
		}
		if (!vec_push(&batch->addrs, addr))
			return false;
	}
	return true;
}

const char *address_batch_bad_input(const struct address_batch *batch, size_t place)
{
	uint32_t index =
		batch->bad_inputs.count ? id_map_get(&batch->bad_by_place, place) : NO_INDEX;
	return index == NO_INDEX ? NULL : batch->bad_inputs.items[index];
}

void address_reader_fini(struct address_reader *reader)
{
	buffer_fini(&reader->pending);
}

static bool has_more_ready(int fd)
{
	return poll(&(struct pollfd){.fd = fd, .events = POLLIN}, 1, 0) > 0;
}

static struct error *read_lines(struct address_reader *reader)
{
	struct buffer *pending = &reader->pending;
	bool has_line = false;
	while (!reader->at_end && pending->size < MAX_BATCH_BYTES &&
	       (!has_line || has_more_ready(reader->fd))) {
		uint8_t *room = buffer_room(pending, READ_SIZE);
		if (!room)
			return error_no_memory();
		ssize_t size = read(reader->fd, room, READ_SIZE);
		if (size < 0 && errno != EINTR)
			return error_system(errno, "reading addresses");
		reader->at_end = size == 0;
		has_line = has_line || (size > 0 && memchr(room, '\n', size));
		pending->size += MAX(size, 0);
	}
	if (!has_line && !reader->at_end)
		return error_new(ERROR_LIMIT, "reading addresses: a line is longer than %d MB",
				 MAX_BATCH_BYTES >> 20);
	return NULL;
}

struct error *address_reader_next(struct address_reader *reader, struct address_batch *batch)
{
	TRY(read_lines(reader));
	const char *line = (const char *)reader->pending.data, *end = line + reader->pending.size;
	while (line < end) {
		const char *newline = memchr(line, '\n', end - line);
		if (!newline && !reader->at_end)
			break;
		if (!address_batch_add(batch, line, (newline ?: end) - line))
			return error_no_memory();
		line = newline ? newline + 1 : end;
	}
	memmove(reader->pending.data, line, end - line);
	reader->pending.size = end - line;
	return NULL;
}
