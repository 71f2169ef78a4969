#include "runtimes/python/line_table.h"

#include "base/io/cursor.h"

struct entry {
	uint32_t units;
	uint32_t line_change; // modulo 2^32
	bool has_line;
};

/* 3.10 has pairs of bytes. */
static struct entry read_pair(struct cursor *c)
{
	struct entry entry = {.units = cursor_u8(c) / 2};
	int8_t change = (int8_t)cursor_u8(c);
	entry.has_line = change != INT8_MIN;
	entry.line_change = entry.has_line ? change : 0;
	return entry;
}

/* Six bits a byte, with the sign in the lowest. */
static uint32_t read_change(struct cursor *c)
{
	uint32_t value = 0;
	for (unsigned shift = 0, byte = 0x40; byte & 0x40 && shift < 32; shift += 6) {
		byte = cursor_u8(c);
		value |= (byte & 0x3f) << shift;
	}
	return value & 1 ? -(value >> 1) : value >> 1;
}

/* Later versions have entries whose first byte alone has its high bit set. */
static struct entry read_location(struct cursor *c)
{
	enum { SAME_LINE = 10, NO_COLUMNS = 13, LONG_FORM = 14, NO_LOCATION = 15 };
	uint8_t first = cursor_u8(c), form = first >> 3 & 15;
	struct entry entry = {.units = (first & 7) + 1, .has_line = form != NO_LOCATION};
	if (form == NO_COLUMNS || form == LONG_FORM)
		entry.line_change = read_change(c);
	else if (form > SAME_LINE && form < NO_COLUMNS)
		entry.line_change = form - SAME_LINE;
	while (cursor_left(c) && *c->pos < 0x80)
		cursor_u8(c);
	return entry;
}

bool python_lines_decode(unsigned minor, struct bytes table, uint32_t first_line, python_lines *out)
{
	struct cursor c = cursor_over(table);
	uint32_t first = out->count, line = first_line, end = 0;
	while (cursor_left(&c)) {
		struct entry entry = minor == 10 ? read_pair(&c) : read_location(&c);
		line += entry.line_change;
		end += entry.units;
		// A module's first instruction is on line 0.
		struct python_line next = {end, entry.has_line && line ? line : first_line};
		if (out->count > first && vec_last(out)->line == next.line)
			*vec_last(out) = next;
		else if (entry.units && !vec_push(out, next))
			return false;
	}
	return true;
}

uint32_t python_lines_find(const struct python_line *lines, size_t count, uint64_t instruction)
{
	size_t low = 0, high = count;
	while (low < high) {
		size_t middle = (low + high) / 2;
		if (lines[middle].end <= instruction)
			low = middle + 1;
		else
			high = middle;
	}
	return low < count ? lines[low].line : 0;
}
