#include "import/lines.h"

#include <ctype.h>

#include "base/macros.h"
#include "base/text/digits.h"

enum { LINES_TESTED = 40, BYTES_TESTED = 512 };

struct bytes piece_take_until(struct bytes *piece, char separator)
{
	const uint8_t *begin = piece->data, *end = piece_end(*piece);
	const uint8_t *found = memchr(begin, separator, piece->size);
	*piece = piece_between(found ? found + 1 : end, end);
	return piece_between(begin, found ?: end);
}

struct bytes piece_take_word(struct bytes *piece)
{
	*piece = piece_trim(*piece);
	const uint8_t *begin = piece->data, *at = begin, *end = piece_end(*piece);
	while (at < end && !is_blank(*at))
		at++;
	*piece = piece_trim(piece_between(at, end));
	return piece_between(begin, at);
}

struct bytes piece_take_last_word(struct bytes *piece)
{
	*piece = piece_trim(*piece);
	const uint8_t *end = piece_end(*piece), *at = end;
	while (at > piece->data && !is_blank(at[-1]))
		at--;
	*piece = piece_trim(piece_between(piece->data, at));
	return piece_between(at, end);
}

bool piece_to_number(struct bytes piece, uint64_t *out)
{
	uint64_t value = 0;
	if (piece.size > DIGITS_MAX)
		return false;
	for (size_t i = 0; i < piece.size; i++)
		if (!isdigit(piece.data[i]) || __builtin_mul_overflow(value, 10, &value) ||
		    __builtin_add_overflow(value, piece.data[i] - '0', &value))
			return false;
	*out = value;
	return piece.size > 0;
}

bool lines_next(struct lines *lines)
{
	while (lines->before_feed.size || lines->rest.size) {
		if (!lines->before_feed.size)
			lines->before_feed = piece_trim_end(piece_take_until(&lines->rest, '\n'));
		lines->number++;
		lines->line = piece_trim_end(piece_take_until(&lines->before_feed, '\r'));
		// A byte order mark, which joining files leaves in the middle too.
		piece_take_prefix(&lines->line, "\xef\xbb\xbf");
		// A name can begin with #, but not with "# ".
		struct bytes line = lines->line;
		if (!piece_is(line, "#") && !piece_take_prefix(&line, "# "))
			return true;
	}
	return false;
}

bool lines_mostly(struct bytes text, bool (*passes)(struct bytes line))
{
	if (memchr(text.data, 0, MIN(text.size, BYTES_TESTED)))
		return false;
	unsigned tested = 0, passed = 0;
	for (struct lines lines = lines_of(text); tested < LINES_TESTED && lines_next(&lines);) {
		tested += lines.line.size > 0;
		passed += lines.line.size && passes(lines.line);
	}
	return passed && 2 * passed >= tested;
}
