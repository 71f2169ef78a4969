#include "base/text/piece.h"

#include <ctype.h>

#include "base/text/digits.h"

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
