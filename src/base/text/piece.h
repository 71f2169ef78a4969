/* Taking text apart, in place. Every piece is a `struct bytes` borrowed from the input. */
#pragma once

#include <stdbool.h>
#include <string.h>

#include "base/bytes.h"
#include "base/text/text.h"

static inline struct bytes text_bytes(const char *text)
{
	return (struct bytes){(const uint8_t *)text, strlen(text)};
}

static inline struct bytes piece_between(const uint8_t *begin, const uint8_t *end)
{
	return (struct bytes){begin, end - begin};
}

static inline const uint8_t *piece_end(struct bytes piece)
{
	return piece.data + piece.size;
}

static inline struct bytes piece_trim_end(struct bytes piece)
{
	while (piece.size && is_blank(piece.data[piece.size - 1]))
		piece.size--;
	return piece;
}

static inline struct bytes piece_trim(struct bytes piece)
{
	for (piece = piece_trim_end(piece); piece.size && is_blank(*piece.data); piece.size--)
		piece.data++;
	return piece;
}

static inline bool piece_is(struct bytes piece, const char *text)
{
	return piece.size == strlen(text) && (!piece.size || !memcmp(piece.data, text, piece.size));
}

/* Each drops that much of the piece, if it is there. */
static inline bool piece_take_prefix(struct bytes *piece, const char *prefix)
{
	size_t size = strlen(prefix);
	if (!piece_is(bytes_slice(*piece, 0, size), prefix))
		return false;
	*piece = (struct bytes){piece->data + size, piece->size - size};
	return true;
}

static inline bool piece_take_suffix(struct bytes *piece, const char *suffix)
{
	size_t size = strlen(suffix);
	if (!piece_is(bytes_slice(*piece, piece->size - size, size), suffix))
		return false;
	piece->size -= size;
	return true;
}

/* Gives what lies before the first `separator`, or all, and leaves what follows. */
struct bytes piece_take_until(struct bytes *piece, char separator);

/* Words lie between blanks. Both give an empty piece if none is left. */
struct bytes piece_take_word(struct bytes *piece);
struct bytes piece_take_last_word(struct bytes *piece);

/* False unless it is all decimal digits, and fits. */
bool piece_to_number(struct bytes piece, uint64_t *out);
