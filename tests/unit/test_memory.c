/* Resident sizes and their peaks, and who owns the pages of this very process. */
#include <sys/mman.h>

#include "analysis/memory/resident.h"
#include "check.h"
#include "sampling/memory/page_check.h"
#include "sampling/memory/size_log.h"
#include "sampling/memory/unread_touches.h"

static void add_process(struct profile *profile, uint32_t run, uint32_t rank, uint64_t end_time)
{
	assert_true(vec_resize(&profile->runs, run + 1));
	assert_true(vec_push(&profile->threads,
			     (struct profile_thread){.process = profile->processes.count}));
	assert_true(
		vec_push(&profile->processes,
			 (struct profile_process){.end_time = end_time, .run = run, .rank = rank}));
}

static void add_size(struct profile *profile, uint32_t process, uint64_t time, uint64_t bytes)
{
	assert_true(
		vec_push(&profile->sizes,
			 (struct profile_size){.time = time, .bytes = bytes, .process = process}));
}

static struct resident resident_of(struct profile *profile)
{
	struct resident resident;
	assert_ok(resident_init(&resident, &(struct view){.profile = profile}));
	return resident;
}

TEST(peaks_are_of_one_moment_within_a_run_and_summed_across_runs)
{
	AUTO(profile_free) struct profile *profile = NULL;
	assert_ok(profile_new(&profile));
	add_process(profile, 0, 7, 30);
	add_process(profile, 0, 7, 0);
	SCOPED(resident_fini) struct resident unknown = resident_of(profile);
	assert_int_equal(unknown.peak + unknown.rank_peaks.count, 0);

	add_size(profile, 0, 10, 100);
	add_size(profile, 1, 20, 5);
	add_size(profile, 1, 40, 80);
	SCOPED(resident_fini) struct resident one = resident_of(profile);
	assert_int_equal(one.peak, 105);
	assert_false(one.is_sum_of_peaks);
	assert_int_equal(one.process_peaks.items[1], 80);

	add_process(profile, 1, 3, 0);
	add_size(profile, 2, 50, 1000);
	add_size(profile, 2, 60, 2000);
	vec_last(&profile->sizes)->kind = PROFILE_SIZE_FAMILY;
	SCOPED(resident_fini) struct resident two = resident_of(profile);
	assert_int_equal(two.peak, 2105);
	assert_true(two.is_sum_of_peaks);
	assert_int_equal(two.process_peaks.items[2], 1000);
	assert_int_equal(two.rank_peaks.items[0].bytes, 2000);
	assert_int_equal(two.rank_peaks.items[1].rank, 7);
	assert_int_equal(two.rank_peaks.items[1].bytes, 105);
}

TEST(a_log_keeps_few_rows_but_always_the_peak)
{
	AUTO(profile_free) struct profile *profile = NULL;
	assert_ok(profile_new(&profile));
	struct size_log log = {0};
	for (uint64_t time = 1; time <= 1000; time++) {
		struct profile_size size = {.time = time,
					    .bytes = time == 555 ? 2001 : 1000 + time % 2 * 1000};
		assert_ok(size_log_add(&log, profile, size, 100));
	}
	assert_ok(size_log_flush(&log, profile));
	uint64_t peak = 0;
	vec_each(size, &profile->sizes)
		peak = MAX(peak, size->bytes);
	assert_int_equal(peak, 2001);
	assert_in_range(profile->sizes.count, 2, 60);
	assert_int_equal(vec_last(&profile->sizes)->bytes, 1000);
}

TEST(an_unread_touch_takes_only_a_stack_that_is_near)
{
	static const struct touch_site sites[] = {
		{1 << 20, 1, false},  {2 << 20, 2, true},    {500 << 20, 3, true},
		{890 << 20, 4, true}, {900 << 20, 4, false},
	};
	struct profile_activity items[] = {
		{.stack = 0}, {.stack = 1}, {.stack = 2}, {.stack = 3}, {.stack = 4}};
	activity_list touches = {.items = items, .count = COUNT_OF(items)};
	assert_ok(unread_touches_fill(&touches, sites));
	assert_int_equal(items[1].stack, 0);
	assert_int_equal(items[2].stack, 2);
	assert_int_equal(items[3].stack, 4);
}

#define PAGES (16 * PAGE_BLOCK)
enum { FIRST = 1, SECOND = 2 };

struct arena_of_pages {
	size_t size;
	char *mapping, *start; // of two places for PAGES, with a gap between them
	struct page_owners owners;
	struct page_account account;
};

static int map_pages(void **state)
{
	struct arena_of_pages *pages = *state = calloc(1, sizeof(*pages));
	pages->size = (size_t)PAGES * getpagesize();
	pages->mapping = mmap(NULL, 4 * pages->size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	pages->start = pages->mapping + pages->size - (size_t)pages->mapping % pages->size;
	madvise(pages->mapping, 4 * pages->size, MADV_NOHUGEPAGE);
	return mprotect(pages->start, pages->size, PROT_READ | PROT_WRITE);
}

static int unmap_pages(void **state)
{
	struct arena_of_pages *pages = *state;
	munmap(pages->mapping, 4 * pages->size);
	page_owners_fini(&pages->owners);
	free(pages);
	return 0;
}

static void touch_all(struct arena_of_pages *pages, uint32_t stack, bool writes)
{
	for (size_t page = 0; page < PAGES; page++) {
		volatile char *at = pages->start + page * getpagesize();
		if (writes)
			*at = 1;
		else
			(void)*at;
		struct touch touch = {.page = (size_t)at / getpagesize(), .stack = stack};
		if (page % TOUCH_PERIOD == stack)
			assert_true(page_owners_touch(&pages->owners, touch));
	}
}

static void check_pages(struct arena_of_pages *pages, struct resident_size reading)
{
	bool is_readable;
	assert_ok(page_check(getpid(), reading, clock_now(), &pages->owners, &pages->account,
			     &is_readable));
	assert_true(is_readable);
}

/* In pages, after a check. */
static uint64_t owned_by(struct arena_of_pages *pages, uint32_t stack)
{
	struct resident_size size;
	assert_true(resident_size_read(getpid(), &size));
	check_pages(pages, size);
	uint64_t bytes = 0;
	vec_each(block, &pages->owners.blocks)
		block_each(touch, block)
			bytes += touch->stack == stack ? touch->bytes : 0;
	return bytes / getpagesize();
}

static void pages_that_are_touched_again_change_hands(void **state)
{
	struct arena_of_pages *pages = *state;
	touch_all(pages, FIRST, true);
	assert_int_equal(owned_by(pages, FIRST), PAGES);
	madvise(pages->start, pages->size, MADV_DONTNEED);
	touch_all(pages, SECOND, true);
	assert_in_range(owned_by(pages, SECOND), PAGES - PAGES / 50, PAGES);
	madvise(pages->start, pages->size, MADV_DONTNEED);
	assert_int_equal(owned_by(pages, SECOND), 0);
}

static void a_peak_that_passes_after_the_reading_keeps_its_touches(void **state)
{
	struct arena_of_pages *pages = *state;
	struct resident_size reading;
	assert_true(resident_size_read(getpid(), &reading));
	reading.peak = reading.now; // as if no test had run before
	touch_all(pages, FIRST, true);
	uint64_t at_peak = pages->owners.bytes;
	madvise(pages->start, pages->size, MADV_DONTNEED);
	check_pages(pages, reading);
	assert_int_equal(pages->owners.bytes, at_peak);
	assert_int_equal(owned_by(pages, FIRST), 0);
}

static void pages_that_were_only_read_take_no_room(void **state)
{
	touch_all(*state, FIRST, false);
	assert_int_equal(owned_by(*state, FIRST), 0);
}

static void pages_that_are_moved_keep_their_owner(void **state)
{
	struct arena_of_pages *pages = *state;
	touch_all(pages, FIRST, true);
	owned_by(pages, FIRST);
	owned_by(pages, FIRST);	 // for the faults of the first check itself
	pages->account.owed = 0; // as after a few seconds
	char *place = pages->start + 2 * pages->size;
	assert_ptr_equal(mremap(pages->start, pages->size, pages->size,
				MREMAP_MAYMOVE | MREMAP_FIXED, place),
			 place);
	assert_in_range(owned_by(pages, FIRST), PAGES - PAGES / 8, PAGES + PAGES / 8);
}

TEST(huge_pages_between_two_touches_are_theirs)
{
	SCOPED(page_owners_fini) struct page_owners owners = {0};
	static const uint64_t blocks[] = {100, 103, 106, 200};
	for (size_t i = 0; i < COUNT_OF(blocks); i++)
		assert_true(page_owners_touch_huge(
			&owners, (struct touch){.page = blocks[i] * PAGE_BLOCK}, 3));
	assert_int_equal(owners.bytes / getpagesize(), 8 * PAGE_BLOCK);
}

int main(void)
{
#define WITH_PAGES(test) cmocka_unit_test_setup_teardown(test, map_pages, unmap_pages)
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(peaks_are_of_one_moment_within_a_run_and_summed_across_runs),
		cmocka_unit_test(a_log_keeps_few_rows_but_always_the_peak),
		cmocka_unit_test(an_unread_touch_takes_only_a_stack_that_is_near),
		WITH_PAGES(pages_that_are_touched_again_change_hands),
		WITH_PAGES(a_peak_that_passes_after_the_reading_keeps_its_touches),
		WITH_PAGES(pages_that_were_only_read_take_no_room),
		WITH_PAGES(pages_that_are_moved_keep_their_owner),
		cmocka_unit_test(huge_pages_between_two_touches_are_theirs),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
