/* Bounds-checked reading of little-endian binary input.
 *
 * Failure is sticky: read a whole record, then check `failed` once, before any
 * value is trusted. A failed cursor has nothing left, so its reads yield 0 and
 * each read costs one comparison. */
#pragma once

#include <endian.h>
#include <stdbool.h>
#include <string.h>

#include "base/bytes.h"
#include "base/macros.h"

struct cursor {
	const uint8_t *start, *pos, *end; // start gives an error its offset
	bool failed;
};

static inline struct cursor cursor_over(struct bytes bytes)
{
	const uint8_t *data = bytes.data ? bytes.data : (const uint8_t *)"";
	return (struct cursor){
		.start = data, .pos = data, .end = data + bytes.size, .failed = false};
}

static inline size_t cursor_offset(const struct cursor *c)
{
	return c->pos - c->start;
}

static inline size_t cursor_left(const struct cursor *c)
{
	return c->end - c->pos;
}

static inline void cursor_fail(struct cursor *c)
{
	c->failed = true;
	c->end = c->pos;
}

/* Steps over size bytes and returns where they begin, or NULL. */
static inline const uint8_t *cursor_skip(struct cursor *c, uint64_t size)
{
	if (UNLIKELY(size > cursor_left(c))) {
		cursor_fail(c);
		return NULL;
	}
	c->pos += size;
	return c->pos - size;
}

/* A cursor that begins offset bytes into `bytes`. */
static inline struct cursor cursor_at(struct bytes bytes, uint64_t offset)
{
	struct cursor c = cursor_over(bytes);
	cursor_skip(&c, offset);
	return c;
}

static inline struct bytes cursor_bytes(struct cursor *c, uint64_t size)
{
	const uint8_t *data = cursor_skip(c, size);
	return (struct bytes){data, data ? size : 0};
}

/* Splits off the next size bytes, as for a length-prefixed record. Offsets stay those of c. */
static inline struct cursor cursor_sub(struct cursor *c, uint64_t size)
{
	const uint8_t *begin = c->pos;
	cursor_skip(c, size);
	return (struct cursor){.start = c->start, .pos = begin, .end = c->pos, .failed = c->failed};
}

/* An unsigned integer of 0 to 8 bytes. */
static inline uint64_t cursor_le(struct cursor *c, size_t size)
{
	uint64_t raw = 0;
	if (UNLIKELY(size > sizeof(raw) || size > cursor_left(c))) {
		cursor_fail(c);
		return 0;
	}
	memcpy(&raw, c->pos, size);
	c->pos += size;
	return le64toh(raw);
}

static inline uint8_t cursor_u8(struct cursor *c)
{
	return cursor_le(c, 1);
}

static inline uint16_t cursor_le16(struct cursor *c)
{
	return cursor_le(c, 2);
}

static inline uint32_t cursor_le32(struct cursor *c)
{
	return cursor_le(c, 4);
}

static inline uint64_t cursor_le64(struct cursor *c)
{
	return cursor_le(c, 8);
}

/* Padding past 64 bits is legal LEB128, and is dropped. */
static inline uint64_t cursor_leb(struct cursor *c, bool is_signed)
{
	uint64_t value = 0;
	for (uint64_t shift = 7; c->pos < c->end; shift += 7) {
		uint8_t byte = *c->pos++;
		if (shift < 64 + 7)
			value |= (uint64_t)(byte & 0x7f) << (shift - 7);
		if (byte < 0x80)
			return is_signed && shift < 64 && (byte & 0x40) ? value | ~0ULL << shift
									: value;
	}
	cursor_fail(c);
	return 0;
}

/* Unsigned LEB128, which is also protobuf's varint and ours. */
static inline uint64_t cursor_uleb(struct cursor *c)
{
	if (LIKELY(c->pos < c->end && *c->pos < 0x80))
		return *c->pos++;
	return cursor_leb(c, false);
}

static inline int64_t cursor_sleb(struct cursor *c)
{
	return (int64_t)cursor_leb(c, true);
}

/* A NUL-terminated string, borrowed from the input; "" on failure. */
static inline const char *cursor_string(struct cursor *c)
{
	const char *string = (const char *)c->pos;
	return cursor_skip(c, strnlen(string, cursor_left(c)) + 1) ? string : "";
}
