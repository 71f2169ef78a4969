/* Where all that is decoded from one program's DWARF is kept, and what that may cost.
 *
 * Any number of entries may refer to one long list, table or string, so a small
 * file could ask for any amount of time and memory. Such work is therefore paid
 * for from an allowance that grows with the input. Zeroed, a store is empty.
 * Thread-safe. */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>

#include "base/containers/shared_arena.h"
#include "base/io/buffer.h"

struct dwarf_store {
	struct shared_arena shared;
	_Atomic uint64_t input_size, spent; // in bytes, read or made
	atomic_bool lacked_memory, overspent;
};

static inline void dwarf_store_fini(struct dwarf_store *store)
{
	shared_arena_fini(&store->shared);
}

/* Counts more input. */
static inline void dwarf_store_allow(struct dwarf_store *store, uint64_t input_size)
{
	store->input_size += input_size;
}

static inline uint64_t dwarf_store_allowance(const struct dwarf_store *store)
{
	return (128 << 20) + 64 * store->input_size;
}

/* False, from then on, once the allowance is used up. */
static inline bool dwarf_store_spend(struct dwarf_store *store, uint64_t bytes)
{
	// Small amounts are free: their sum is bounded by the input, and a shared count is slow.
	enum { FREE = 512 };
	if (UNLIKELY(bytes > FREE) &&
	    atomic_fetch_add(&store->spent, bytes) + bytes > dwarf_store_allowance(store))
		store->overspent = true;
	return !store->overspent;
}

/* Passes on whether an allocation succeeded, for a caller that cannot report a failure. */
static inline bool dwarf_store_note(struct dwarf_store *store, bool succeeded)
{
	if (UNLIKELY(!succeeded))
		store->lacked_memory = true;
	return succeeded;
}

/* The store's one copy of a text that has been put together. NULL if the store has a problem. */
static inline const char *dwarf_store_intern(struct dwarf_store *store, const struct buffer *text)
{
	if (!dwarf_store_spend(store, text->size))
		return NULL;
	const char *kept =
		text->failed ? NULL : shared_arena_intern(&store->shared, buffer_bytes(text));
	dwarf_store_note(store, kept);
	return kept;
}

/* Why parts are missing that may not be damaged at all, or NULL. */
static inline const char *dwarf_store_problem(const struct dwarf_store *store)
{
	if (store->lacked_memory)
		return "out of memory";
	return store->overspent ? "its DWARF decodes to more than the limit of 64 times its size"
				: NULL;
}
