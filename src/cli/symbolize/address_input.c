#include "cli/symbolize/address_input.h"

#include <limits.h>

#include "base/text/hex.h"
#include "base/text/piece.h"
#include "cli/symbolize/backtrace_line.h"

enum { MAX_SHOWN = 80 }; // of a bad input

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

static bool add_bad_input(struct address_batch *batch, struct bytes line)
{
	const char *copy = arena_copy(&batch->text, line.data, MIN(line.size, MAX_SHOWN));
	return copy &&
	       id_map_set(&batch->bad_by_place, batch->addrs.count, batch->bad_inputs.count) &&
	       vec_push(&batch->bad_inputs, copy) && vec_push(&batch->addrs, 0);
}

bool address_batch_add(struct address_batch *batch, struct bytes line, const char *binary)
{
	const char *pos = (const char *)line.data, *end = pos + line.size;
	uint32_t count_before = batch->addrs.count;
	while ((pos = skip_separators(pos, end)) < end && *pos != '#') {
		uint64_t addr;
		if (!hex_parse(&pos, end, &addr) || (pos < end && !is_separator(*pos))) {
			batch->addrs.count = count_before;
			return add_bad_input(batch, piece_trim(line));
		}
		if (!vec_push(&batch->addrs, addr))
			return false;
	}
	uint64_t frame_addr;
	return pos == end || !backtrace_line_address(line, binary, &frame_addr) ||
	       vec_push(&batch->addrs, frame_addr);
}

const char *address_batch_bad_input(const struct address_batch *batch, size_t place)
{
	uint32_t index =
		batch->bad_inputs.count ? id_map_get(&batch->bad_by_place, place) : NO_INDEX;
	return index == NO_INDEX ? NULL : batch->bad_inputs.items[index];
}
