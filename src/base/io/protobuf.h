/* As much of Protocol Buffers' wire format as pprof needs. A message is a row of fields, each a key
 * and then a number or a run of bytes. */
#pragma once

#include "base/io/buffer.h"
#include "base/io/cursor.h"

enum protobuf_type {
	PROTOBUF_VARINT = 0,
	PROTOBUF_FIXED64 = 1,
	PROTOBUF_BYTES = 2,
	PROTOBUF_FIXED32 = 5,
};

static inline size_t protobuf_varint_size(uint64_t value)
{
	return (70 - __builtin_clzll(value | 1)) / 7;
}

/* 0 is every field's default, and is left out. */
static inline void protobuf_put_number(struct buffer *out, uint32_t field, uint64_t value)
{
	if (!value)
		return;
	buffer_put_uleb(out, field << 3 | PROTOBUF_VARINT);
	buffer_put_uleb(out, value);
}

/* `size` bytes must follow. */
static inline void protobuf_put_head(struct buffer *out, uint32_t field, size_t size)
{
	buffer_put_uleb(out, field << 3 | PROTOBUF_BYTES);
	buffer_put_uleb(out, size);
}

/* Moves a finished message, string or packed list into `out`, and leaves `part` empty. */
static inline void protobuf_put_part(struct buffer *out, uint32_t field, struct buffer *part)
{
	protobuf_put_head(out, field, part->size);
	buffer_put(out, part->data, part->size);
	out->failed |= part->failed;
	part->size = 0;
}

struct protobuf_field {
	uint64_t id;
	uint64_t number; // 0 in a field of bytes
	struct cursor
		body; // its bytes; of a number, its encoding, so that it reads as a list of one
};

/* False at the end of the message, and where it is malformed, which fails the cursor. */
static inline bool protobuf_next(struct cursor *message, struct protobuf_field *out)
{
	if (!cursor_left(message))
		return false;
	uint64_t key = cursor_uleb(message);
	*out = (struct protobuf_field){key >> 3, 0, *message};
	if ((key & 7) == PROTOBUF_BYTES)
		out->body = cursor_sub(message, cursor_uleb(message));
	else if ((key & 7) == PROTOBUF_VARINT)
		out->number = cursor_uleb(message);
	else if ((key & 7) == PROTOBUF_FIXED64 || (key & 7) == PROTOBUF_FIXED32)
		out->number = cursor_le(message, (key & 7) == PROTOBUF_FIXED64 ? 8 : 4);
	else
		cursor_fail(message);
	out->body.end = message->pos;
	return !message->failed;
}
