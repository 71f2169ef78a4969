/* Remembers a source's answers by run-time address, so that a warm frame costs
 * one cache line and no search for its mapping, module or table entry.
 *
 * Each address has two places. A new answer takes the second and moves up when
 * it is used again, so that the stream of sampled addresses, most of them seen
 * once, does not push out the return addresses that every stack needs. */
#pragma once

#include "unwind/source.h"

#define UNWIND_CACHE_BITS 13

struct unwind_cache_entry {
	uint64_t key;
	uint32_t tag;
	union unwind_answer answer;
};

/* Zeroed, it is empty. */
struct unwind_cache {
	_Alignas(64) struct unwind_cache_entry sets[1 << UNWIND_CACHE_BITS][2];
};

_Static_assert(sizeof(struct unwind_cache_entry[2]) == 64, "a set is one cache line");

static inline bool unwind_cache_matches(const struct unwind_cache_entry *entry, uint64_t key,
					const struct unwind_source *source)
{
	return entry->key == key &&
	       (entry->tag == source->lasting_tag || entry->tag == source->brief_tag);
}

/* The address must fit in ARCH_ADDRESS_BITS. The answer is valid until the next call. */
static inline const union unwind_answer *unwind_cache_ask(struct unwind_cache *cache,
							  const struct unwind_source *source,
							  enum unwind_question question,
							  uint64_t runtime_addr)
{
	uint64_t key = runtime_addr << UNWIND_QUESTION_BITS | question;
	// The tag parts the processes that have the same addresses, as forked workers do.
	uint64_t hash = (key + source->lasting_tag) * UINT64_C(0x9e3779b97f4a7c15);
	struct unwind_cache_entry *set = cache->sets[hash >> (64 - UNWIND_CACHE_BITS)];

	if (LIKELY(unwind_cache_matches(&set[0], key, source)))
		return &set[0].answer;
	if (unwind_cache_matches(&set[1], key, source)) {
		struct unwind_cache_entry found = set[1];
		set[1] = set[0];
		set[0] = found;
		return &set[0].answer;
	}
	set[1] = (struct unwind_cache_entry){.key = key};
	set[1].tag = source->ask(source->context, question, runtime_addr, &set[1].answer);
	return &set[1].answer;
}
