#include "base/text/buffer_text.h"

#include "base/io/buffer_stream.h"
#include "base/text/digits.h"
#include "base/text/json.h"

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

typedef int8_t block __attribute__((vector_size(16)));

static inline block special_bytes(const char *text)
{
	block bytes;
	memcpy(&bytes, text, sizeof(bytes));
	return (bytes < ' ') | (bytes == 0x7f) | (bytes == '"') | (bytes == '\\');
}

static inline bool has_no_special(block special)
{
	uint64_t halves[2];
	memcpy(halves, &special, sizeof(halves));
	return !(halves[0] | halves[1]);
}

bool text_is_plain(const char *text, size_t length)
{
	if (length < sizeof(block)) {
		char padded[sizeof(block)];
		memset(padded, ' ', sizeof(padded));
		return has_no_special(special_bytes(memcpy(padded, text, length)));
	}
	block special = special_bytes(text + length - sizeof(block));
	for (size_t offset = 0; offset + sizeof(block) < length; offset += sizeof(block))
		special |= special_bytes(text + offset);
	return has_no_special(special);
}

static void put_escaped_json(struct buffer *buffer, const char *text)
{
	FILE *stream = buffer_open_stream(buffer);
	if (stream)
		json_string(&(struct json){.stream = stream}, NULL, text);
	if (!stream || fclose(stream) != 0)
		buffer->failed = true;
}

void buffer_put_json(struct buffer *buffer, const char *text)
{
	size_t length = text ? strlen(text) : 0;
	if (!text) {
		buffer_put_text(buffer, "null");
	} else if (text_is_plain(text, length)) {
		buffer_put_u8(buffer, '"');
		buffer_put(buffer, text, length);
		buffer_put_u8(buffer, '"');
	} else {
		put_escaped_json(buffer, text);
	}
}
