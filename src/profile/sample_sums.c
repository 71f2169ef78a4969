#include "profile/sample_sums.h"

#include "base/containers/huge_pages.h"

/* A large profile's totals outgrow the cache. So a few samples at a time go through each step
 * together, and wait for memory together. */
enum { GROUP = 64 };

void sample_sums_fini(struct sample_sums *sums)
{
	hash_index_fini(&sums->index);
}

/* Room has been made for a new row. */
static inline bool add_sample(struct sample_sums *sums, const struct profile_sample *sample,
			      uint32_t hash)
{
	struct profile_total *totals = sums->profile->totals.items;
	hash_index_each(row, &sums->index, hash) {
		if (memcmp(&totals[row].activity, &sample->activity, sizeof(sample->activity)) ==
		    0) {
			totals[row].samples++;
			totals[row].weight += sample->weight;
			return true;
		}
	}
	uint32_t added = sums->profile->totals.count++;
	totals[added] = (struct profile_total){sample->activity, 1, sample->weight};
	return hash_index_add(&sums->index, hash, added);
}

static bool add_group(struct sample_sums *sums, const struct profile_sample *samples, size_t count)
{
	const struct hash_index *index = &sums->index;
	if (!hash_index_reserve(&sums->index, index->count + count) ||
	    !huge_pages_reserve(&sums->profile->totals, count))
		return false;
	uint32_t hashes[GROUP];
	for (size_t i = 0; i < count; i++) {
		hashes[i] = profile_activity_hash(samples[i].activity);
		prefetch(&index->slots[hashes[i] & index->mask]);
	}
	for (size_t i = 0; i < count; i++) {
		uint32_t row = index->slots[hashes[i] & index->mask].row;
		prefetch(&sums->profile->totals.items[row == NO_INDEX ? 0 : row]);
	}
	for (size_t i = 0; i < count; i++)
		if (!add_sample(sums, &samples[i], hashes[i]))
			return false;
	return true;
}

struct error *sample_sums_add(void *context, struct profile_sample *samples, size_t count)
{
	struct sample_sums *sums = context;
	uint32_t lowest = NO_INDEX, end = sums->threads_end;
	for (size_t i = 0; i < count; i++) {
		lowest = MIN(lowest, samples[i].activity.thread);
		end = MAX(end, samples[i].activity.thread + 1);
	}
	if (count && lowest >= sums->threads_end) {
		hash_index_fini(&sums->index);
		if (sums->packed)
			TRY(thread_totals_take(sums->packed, sums->profile));
	}
	sums->threads_end = end;
	for (size_t at = 0; at < count; at += GROUP)
		if (!add_group(sums, samples + at, MIN(count - at, GROUP)))
			return error_no_memory();
	return NULL;
}
