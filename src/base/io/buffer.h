/* Growing output in memory: the cursor's counterpart. Zeroed, it is empty.
 * Running out of memory is sticky: write everything, then check `failed`. */
#pragma once

#include <endian.h>
#include <stdbool.h>
#include <string.h>

#include "base/bytes.h"
#include "base/macros.h"

struct buffer {
	uint8_t *data;
	size_t size, capacity;
	bool failed;
};

void buffer_fini(struct buffer *buffer);

/* The slow path of buffer_room. */
bool buffer_grow(struct buffer *buffer, size_t more);

/* Room for `more` bytes at the end, or NULL. The caller adds what it used to `size`. */
static inline uint8_t *buffer_room(struct buffer *buffer, size_t more)
{
	if (UNLIKELY(more >= buffer->capacity - buffer->size) && !buffer_grow(buffer, more))
		return NULL;
	return buffer->data + buffer->size;
}

static inline struct bytes buffer_bytes(const struct buffer *buffer)
{
	return (struct bytes){buffer->data, buffer->size};
}

static inline void buffer_put(struct buffer *buffer, const void *data, size_t size)
{
	uint8_t *room = buffer_room(buffer, size);
	if (room && size) {
		memcpy(room, data, size);
		buffer->size += size;
	}
}

static inline void buffer_put_u8(struct buffer *buffer, uint8_t value)
{
	buffer_put(buffer, &value, 1);
}

/* The low `size` bytes of value, little-endian. */
static inline void buffer_put_le(struct buffer *buffer, uint64_t value, size_t size)
{
	uint64_t raw = htole64(value);
	buffer_put(buffer, &raw, size);
}

static inline void buffer_put_uleb(struct buffer *buffer, uint64_t value)
{
	uint8_t *out = buffer_room(buffer, 10);
	if (!out)
		return;
	for (; value >= 0x80; value >>= 7)
		*out++ = value | 0x80;
	*out++ = value;
	buffer->size = out - buffer->data;
}

static inline void buffer_put_sleb(struct buffer *buffer, int64_t value)
{
	for (; value < -0x40 || value >= 0x40; value >>= 7)
		buffer_put_u8(buffer, value | 0x80);
	buffer_put_u8(buffer, value & 0x7f);
}

/* Without its NUL. */
static inline void buffer_put_text(struct buffer *buffer, const char *text)
{
	buffer_put(buffer, text, strlen(text));
}

/* The contents as a C string, valid until the next change; NULL if the buffer has failed. */
const char *buffer_text(struct buffer *buffer);
