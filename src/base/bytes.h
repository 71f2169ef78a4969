/* A borrowed run of bytes. */
#pragma once

#include <stddef.h>
#include <stdint.h>

struct bytes {
	const uint8_t *data;
	size_t size;
};

/* The part at [offset, offset + size), or {NULL, 0} if that is not wholly inside. */
static inline struct bytes bytes_slice(struct bytes whole, uint64_t offset, uint64_t size)
{
	if (!whole.data || offset > whole.size || size > whole.size - offset)
		return (struct bytes){0};
	return (struct bytes){whole.data + offset, size};
}
