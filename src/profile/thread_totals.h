/* Each thread's totals, packed, and their sums over all threads.
 *
 * The threads of a large job share a few thousand stacks, so most analyses need only the sums. For
 * the others each total is kept, as a reference to its sum and its figures: four bytes as a rule.
 */
#pragma once

#include "profile/profile.h"

/* A total's first word has its form, its sum's row and, if they are few, its samples. */
enum total_form {
	TOTAL_OF_PERIODS,  // each sample weighs its file's period
	TOTAL_WITH_WEIGHT, // which follows in one word
	TOTAL_IN_FULL,	   // the row, samples and weight follow, in five
};
enum { TOTAL_FORM_BITS = 2, TOTAL_SAMPLE_BITS = 8, TOTAL_ROW_SHIFT = 10 };

/* What one profile has brought. */
struct packed_file {
	VEC(uint32_t) words;
	uint32_t *sum_of_row; // NULL if its rows are those of the sums
	uint64_t period;
};

/* Some of one thread's totals. */
struct total_block {
	uint32_t thread, file;
	uint32_t first_word, end_word;
};

/* Zeroed, it is empty. */
struct thread_totals {
	/* Their thread is NO_INDEX. A filter may change their stacks, to NO_INDEX to leave one out.
	 */
	VEC(struct profile_total) sums;
	VEC(struct total_block) blocks;
	VEC(struct packed_file) files;
	// Only for adding.
	VEC(uint32_t) sum_of_stack; // its first, plus 1
	struct hash_index further_sums;
	VEC(uint32_t) word_of_thread;
};

void thread_totals_fini(struct thread_totals *packed);

/* All totals must be of one profile, which has all its tables. */
MUST_USE struct error *thread_totals_add(struct thread_totals *packed,
					 const struct profile *profile,
					 const struct profile_total *totals, size_t count);
/* The same for the profile's own, which it then no longer has. */
MUST_USE struct error *thread_totals_take(struct thread_totals *packed, struct profile *profile);

/* Empties `from`, whose profile has been merged into `joined` or is that one. */
struct profile_renumbering;
MUST_USE struct error *thread_totals_join(struct thread_totals *into, struct thread_totals *from,
					  const struct profile_renumbering *renumbering,
					  const struct profile *joined);

/* Drops the threads without a flag, and takes them out of the sums. */
void thread_totals_keep(struct thread_totals *packed, const bool *threads);

/* Makes the sums the profile's totals. Nothing can be added afterwards. */
MUST_USE struct error *thread_totals_give_sums(struct thread_totals *packed,
					       struct profile *profile);

/* Goes through plain totals, or through blocks. */
struct total_walk {
	struct profile_total total;
	uint32_t sum; // of a packed total
	const struct profile_total *plain;
	const struct thread_totals *packed;
	const struct total_block *block;
	uint32_t left; // plain totals, or blocks
	const uint32_t *word, *end_word;
	struct packed_file file;
};

static inline struct total_walk total_walk_plain(const struct profile *profile)
{
	return (struct total_walk){.plain = profile->totals.items, .left = profile->totals.count};
}

static inline struct total_walk total_walk_blocks(const struct thread_totals *packed,
						  const struct total_block *blocks, uint32_t count)
{
	return (struct total_walk){.packed = packed, .block = blocks, .left = count};
}

static inline __attribute__((always_inline)) void total_walk_unpack(struct total_walk *walk)
{
	const uint32_t *word = walk->word;
	enum total_form form = word[0] % (1 << TOTAL_FORM_BITS);
	uint32_t row = word[0] >> TOTAL_ROW_SHIFT;
	uint64_t samples = (word[0] >> TOTAL_FORM_BITS) % (1 << TOTAL_SAMPLE_BITS);
	// The two short forms alternate at random, so no branch tells them apart.
	uint64_t has_weight = -(uint64_t)(form & TOTAL_WITH_WEIGHT);
	walk->total.weight =
		(word[form] & has_weight) | (samples * walk->file.period & ~has_weight);
	walk->word += 1 + form;
	if (UNLIKELY(form == TOTAL_IN_FULL)) {
		row = word[1];
		samples = (uint64_t)word[3] << 32 | word[2];
		walk->total.weight = (uint64_t)word[5] << 32 | word[4];
		walk->word = word + 6;
	}
	walk->total.samples = samples;
	walk->sum = walk->file.sum_of_row ? walk->file.sum_of_row[row] : row;
	struct profile_activity activity = walk->packed->sums.items[walk->sum].activity;
	activity.thread = walk->block[-1].thread;
	walk->total.activity = activity;
}

static inline __attribute__((always_inline)) bool total_walk_next(struct total_walk *walk)
{
	if (!walk->packed) {
		if (!walk->left--)
			return false;
		walk->total = *walk->plain++;
		return true;
	}
	do {
		if (UNLIKELY(walk->word == walk->end_word)) {
			if (!walk->left--)
				return false;
			const struct total_block *block = walk->block++;
			walk->file = walk->packed->files.items[block->file];
			walk->word = walk->file.words.items + block->first_word;
			walk->end_word = walk->file.words.items + block->end_word;
		}
		total_walk_unpack(walk);
	} while (UNLIKELY(walk->total.activity.stack == NO_INDEX));
	return true;
}

/* Declares `item`, a pointer to a copy of each total in turn. */
#define total_walk_each(item, start)                                                            \
	for (struct total_walk item##_walk = (start), *item##_once = &item##_walk; item##_once; \
	     item##_once = NULL)                                                                \
		for (const struct profile_total *item = &item##_walk.total;                     \
		     total_walk_next(&item##_walk);)
