/* A hash index over rows that live in the caller's own array.
 *
 * It holds only hashes and row numbers, so one implementation serves keys of
 * every type, and the rows keep the order in which they were added. The caller
 * compares whole keys:
 *
 *	hash_index_each(row, &index, hash)
 *		if (rows[row].key == key)
 *			return row;
 *
 * Zeroed, an index is empty. Any number of threads may read one that none changes. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/containers/hash.h"
#include "base/macros.h"

struct hash_slot {
	uint32_t hash, row; // row is NO_INDEX in a free slot
};

struct hash_index {
	struct hash_slot *slots;
	uint32_t count, mask;
};

void hash_index_fini(struct hash_index *index);

/* Makes room for `count` rows in all. False without memory. */
MUST_USE bool hash_index_reserve(struct hash_index *index, uint32_t count);

/* Does not look for an equal row first. False without memory. */
MUST_USE bool hash_index_add(struct hash_index *index, uint32_t hash, uint32_t row);

/* Declares `row`, which runs over the rows that were added with this hash. */
#define hash_index_each(row, index, hash)                                 \
	for (uint32_t row##_hash = (hash), row##_probe = row##_hash, row; \
	     (row = hash_index_next(index, row##_hash, &row##_probe)) != NO_INDEX;)

static inline uint32_t hash_index_next(const struct hash_index *index, uint32_t hash,
				       uint32_t *probe)
{
	if (!index->slots)
		return NO_INDEX;
	for (;;) {
		struct hash_slot slot = index->slots[(*probe)++ & index->mask];
		if (slot.hash == hash || slot.row == NO_INDEX)
			return slot.row;
	}
}
