#include "base/text/buffer_text.h"

#include "base/text/digits.h"
#include "base/text/json_quote.h"

void buffer_put_decimal(struct buffer *buffer, uint64_t value)
{
	uint8_t *room = buffer_room(buffer, DIGITS_MAX);
	if (room)
		buffer->size += digits_put(room, value, digits_count(value)) - room;
}

void buffer_put_hex(struct buffer *buffer, uint64_t value)
{
	unsigned length = (63 - __builtin_clzll(value | 1)) / 4 + 1;
	buffer_put_text(buffer, "0x");
	uint8_t *room = buffer_room(buffer, length);
	if (!room)
		return;
	buffer->size += length;
	for (; length--; value >>= 4)
		room[length] = "0123456789abcdef"[value & 15];
}

void buffer_put_json(struct buffer *buffer, const char *text)
{
	if (!text)
		return buffer_put_text(buffer, "null");
	buffer_put_u8(buffer, '"');
	for (struct json_quoting quoting = {.rest = text}; json_quote_next(&quoting);)
		buffer_put(buffer, quoting.piece.data, quoting.piece.size);
	buffer_put_u8(buffer, '"');
}
