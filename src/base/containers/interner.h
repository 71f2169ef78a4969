/* Numbers distinct strings from 0, in the order first seen. Zeroed, it is
 * empty. Its copies never move, and live until interner_fini. */
#pragma once

#include "base/bytes.h"
#include "base/containers/arena.h"
#include "base/containers/hash_index.h"
#include "base/containers/vec.h"

struct interner {
	VEC(struct bytes) strings; // each is followed by a NUL
	struct hash_index index;
	struct arena arena;
};

void interner_fini(struct interner *interner);

/* The number of these bytes, or NO_INDEX without memory. */
uint32_t interner_add(struct interner *interner, const void *data, size_t size);

static inline const char *interner_text(const struct interner *interner, uint32_t id)
{
	return (const char *)interner->strings.items[id].data;
}
