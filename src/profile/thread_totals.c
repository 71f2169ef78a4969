#include "profile/thread_totals.h"

#include "base/containers/huge_pages.h"
#include "profile/merge.h"

enum { BATCH = 8192, FULL_WORDS = 6 };

static void end_adding(struct thread_totals *packed)
{
	vec_fini(&packed->sum_of_stack);
	hash_index_fini(&packed->further_sums);
	vec_fini(&packed->word_of_thread);
}

void thread_totals_fini(struct thread_totals *packed)
{
	vec_each(file, &packed->files) {
		vec_fini(&file->words);
		free(file->sum_of_row);
	}
	vec_fini(&packed->files);
	vec_fini(&packed->blocks);
	vec_fini(&packed->sums);
	end_adding(packed);
}

static bool is_alike(struct profile_activity a, struct profile_activity b)
{
	return a.stack == b.stack && a.syscall == b.syscall && a.event == b.event &&
	       a.state == b.state;
}

/* For a stack's first sum, and those that follow it. NO_INDEX without memory. */
static uint32_t intern_sum(struct thread_totals *packed, struct profile_activity activity)
{
	activity.thread = NO_INDEX;
	uint32_t *first = &packed->sum_of_stack.items[activity.stack], added = packed->sums.count;
	if (*first) {
		uint32_t hash = profile_activity_hash(activity);
		hash_index_each(row, &packed->further_sums, hash)
			if (is_alike(packed->sums.items[row].activity, activity))
				return row;
		if (!hash_index_add(&packed->further_sums, hash, added))
			return NO_INDEX;
	}
	if (!vec_push(&packed->sums, (struct profile_total){.activity = activity}))
		return NO_INDEX;
	*first = *first ?: added + 1;
	return added;
}

/* Gives the sum's row; NO_INDEX without memory. */
static inline uint32_t add_to_sum(struct thread_totals *packed, const struct profile_total *total)
{
	uint32_t row = packed->sum_of_stack.items[total->activity.stack] - 1;
	if (row == NO_INDEX || !is_alike(packed->sums.items[row].activity, total->activity))
		row = intern_sum(packed, total->activity);
	if (row != NO_INDEX) {
		packed->sums.items[row].samples += total->samples;
		packed->sums.items[row].weight += total->weight;
	}
	return row;
}

static inline enum total_form form_of(const struct profile_total *total, uint32_t row,
				      uint64_t period)
{
	bool has_weight = total->weight != total->samples * period;
	if (UNLIKELY(row >> (32 - TOTAL_ROW_SHIFT) | total->samples >> TOTAL_SAMPLE_BITS |
		     total->weight >> 32))
		return TOTAL_IN_FULL;
	return has_weight ? TOTAL_WITH_WEIGHT : TOTAL_OF_PERIODS;
}

static inline uint32_t words_of(enum total_form form)
{
	return form == TOTAL_IN_FULL ? FULL_WORDS : 1 + form;
}

static inline void pack(uint32_t *word, enum total_form form, uint32_t row,
			const struct profile_total *total)
{
	if (form == TOTAL_IN_FULL) {
		const uint32_t full[FULL_WORDS] = {form,	   row,
						   total->samples, total->samples >> 32,
						   total->weight,  total->weight >> 32};
		memcpy(word, full, sizeof(full));
		return;
	}
	word[form] = total->weight; // which the first word replaces if it is not wanted
	word[0] = row << TOTAL_ROW_SHIFT | total->samples << TOTAL_FORM_BITS | form;
}

/* Threads come interleaved, so the words of each are counted first. */
static bool add_batch(struct thread_totals *packed, const struct profile_total *totals,
		      size_t count)
{
	struct packed_file *file = packed->files.items;
	uint32_t rows[BATCH], *word_of = packed->word_of_thread.items, words = 0;
	uint32_t first_block = packed->blocks.count;
	for (size_t i = 0; i < count; i++) {
		uint32_t thread = totals[i].activity.thread;
		if ((rows[i] = add_to_sum(packed, &totals[i])) == NO_INDEX ||
		    (!word_of[thread] &&
		     !vec_push(&packed->blocks, (struct total_block){.thread = thread})))
			return false;
		uint32_t size = words_of(form_of(&totals[i], rows[i], file->period));
		word_of[thread] += size;
		words += size;
	}
	if (!huge_pages_reserve(&file->words, words))
		return false;
	for (uint32_t i = first_block; i < packed->blocks.count; i++) {
		struct total_block *block = &packed->blocks.items[i];
		block->first_word = file->words.count;
		block->end_word = file->words.count += word_of[block->thread];
		word_of[block->thread] = block->first_word;
	}
	for (size_t i = 0; i < count; i++) {
		enum total_form form = form_of(&totals[i], rows[i], file->period);
		uint32_t *next = &word_of[totals[i].activity.thread];
		pack(&file->words.items[*next], form, rows[i], &totals[i]);
		*next += words_of(form);
	}
	for (uint32_t i = first_block; i < packed->blocks.count; i++)
		word_of[packed->blocks.items[i].thread] = 0;
	return true;
}

static bool cover_stacks(struct thread_totals *packed, const struct profile *profile)
{
	return huge_pages_reserve(&packed->sum_of_stack,
				  profile->stacks.count - packed->sum_of_stack.count) &&
	       vec_resize(&packed->sum_of_stack, profile->stacks.count);
}

struct error *thread_totals_add(struct thread_totals *packed, const struct profile *profile,
				const struct profile_total *totals, size_t count)
{
	if (!count)
		return NULL;
	struct packed_file file = {.period = profile->events.items[0].period};
	if ((!packed->files.count && !vec_push(&packed->files, file)) ||
	    !cover_stacks(packed, profile) ||
	    !vec_resize(&packed->word_of_thread, profile->threads.count))
		return error_no_memory();
	for (size_t at = 0; at < count; at += BATCH)
		if (!add_batch(packed, totals + at, MIN(count - at, BATCH)))
			return error_no_memory();
	return NULL;
}

struct error *thread_totals_take(struct thread_totals *packed, struct profile *profile)
{
	TRY(thread_totals_add(packed, profile, profile->totals.items, profile->totals.count));
	profile->totals.count = 0;
	return NULL;
}

struct error *thread_totals_join(struct thread_totals *into, struct thread_totals *from,
				 const struct profile_renumbering *renumbering,
				 const struct profile *joined)
{
	const uint32_t *threads = renumbering->rows[TABLE_THREADS];
	if (!threads) {
		*into = *from;
		*from = (struct thread_totals){0};
		return NULL;
	}
	SCOPED(thread_totals_fini) struct thread_totals own = *from;
	*from = (struct thread_totals){0};
	if (!own.files.count)
		return NULL;
	uint32_t *sum_of_row = own.files.items->sum_of_row =
		malloc(own.sums.count * sizeof(*sum_of_row));
	if (!sum_of_row || !cover_stacks(into, joined) || !vec_reserve(&into->files, 1) ||
	    !vec_reserve(&into->blocks, own.blocks.count))
		return error_no_memory();
	vec_each(sum, &own.sums) {
		sum->activity.thread = 0;
		profile_renumber(renumbering, &sum->activity);
		if ((*sum_of_row++ = add_to_sum(into, sum)) == NO_INDEX)
			return error_no_memory();
	}
	vec_each(block, &own.blocks) {
		block->thread = threads[block->thread];
		block->file = into->files.count;
		into->blocks.items[into->blocks.count++] = *block;
	}
	into->files.items[into->files.count++] = own.files.items[--own.files.count];
	return NULL;
}

void thread_totals_keep(struct thread_totals *packed, const bool *threads)
{
	uint32_t kept = 0;
	vec_each(block, &packed->blocks)
		if (threads[block->thread])
			packed->blocks.items[kept++] = *block;
	if (kept == packed->blocks.count)
		return;
	packed->blocks.count = kept;
	vec_each(sum, &packed->sums)
		sum->samples = sum->weight = 0;
	total_walk_each(total, total_walk_blocks(packed, packed->blocks.items, kept)) {
		packed->sums.items[total_walk.sum].samples += total->samples;
		packed->sums.items[total_walk.sum].weight += total->weight;
	}
}

struct error *thread_totals_give_sums(struct thread_totals *packed, struct profile *profile)
{
	end_adding(packed);
	vec_fini(&profile->totals);
	if (!huge_pages_reserve(&profile->totals, packed->sums.count))
		return error_no_memory();
	vec_each(sum, &packed->sums) {
		if (!sum->samples && !sum->weight)
			sum->activity.stack = NO_INDEX;
		if (sum->activity.stack != NO_INDEX)
			profile->totals.items[profile->totals.count++] = *sum;
	}
	return NULL;
}
