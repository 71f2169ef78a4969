#include "sampling/memory/page_check.h"

#include <fcntl.h>

#include "base/clock.h"
#include "base/containers/sort.h"

enum { LEAST_SOUGHT = 1 << 20, MOST_MOVES = 8 };

static const uint64_t half_life_ns = NS_PER_SECOND;

struct check {
	int pagemap_fd;
	uint64_t page_size;
	bool may_share, has_failed;
	struct page_owners owners; // what it has found
	uint64_t file_bytes;	   // of those
	touch_list lost;	   // whose pages are gone
	uint64_t lost_bytes;
	resident_areas areas;
};

static void check_fini(struct check *check)
{
	close_at(&check->pagemap_fd);
	page_owners_fini(&check->owners);
	vec_fini(&check->lost);
	vec_fini(&check->areas);
}

static void read_block(struct check *check, uint64_t number, uint8_t kinds[static PAGE_BLOCK])
{
	check->has_failed =
		check->has_failed || !resident_block_read(check->pagemap_fd, number, kinds);
	// Memory that was only ever read is the kernel's one page of zeros, and takes no room.
	for (size_t i = 0; i < PAGE_BLOCK; i++)
		if (check->has_failed || (kinds[i] == PAGE_SHARED && !check->may_share))
			kinds[i] = PAGE_ABSENT;
}

/* Gives each page of one kind to the nearest touch of that kind, and returns their bytes. */
static uint64_t share_out(const struct check *check, struct page_block *block, const uint8_t *kinds,
			  enum page_kind kind)
{
	struct touch *at[PAGE_BLOCK];
	memset(at, 0, sizeof(at));
	block_each(touch, block)
		if (kinds[touch->page % PAGE_BLOCK] == kind)
			at[touch->page % PAGE_BLOCK] = touch;
	uint64_t bytes = 0;
	for (size_t own = 0, page = 0, next; own < PAGE_BLOCK; own = next) {
		for (next = own + 1; next < PAGE_BLOCK && !at[next];)
			next++;
		size_t end = next < PAGE_BLOCK ? (own + next + 1) / 2 : PAGE_BLOCK;
		for (; at[own] && page < end; page++) {
			at[own]->bytes += kinds[page] == kind ? check->page_size : 0;
			bytes += kinds[page] == kind ? check->page_size : 0;
		}
	}
	return bytes;
}

static struct error *weigh_block(struct check *check, const struct page_block *old)
{
	uint8_t kinds[PAGE_BLOCK];
	read_block(check, old->number, kinds);
	struct page_block block = {.number = old->number, .is_huge = old->is_huge};
	block_each(touch, old) {
		bool is_there = kinds[touch->page % PAGE_BLOCK] != PAGE_ABSENT;
		if (!is_there && !vec_push(&check->lost, *touch))
			return error_no_memory();
		if (is_there && !old->is_borrowed) {
			block.touches[block.count] = *touch;
			block.touches[block.count++].bytes = 0;
		}
	}
	share_out(check, &block, kinds, PAGE_OWN);
	share_out(check, &block, kinds, PAGE_SHARED);
	check->file_bytes += share_out(check, &block, kinds, PAGE_FILE);
	return vec_push(&check->owners.blocks, block) ? NULL : error_no_memory();
}

static bool area_has(const struct check *check, const struct resident_area *area, uint64_t page)
{
	return page >= area->start / check->page_size && page < area->end / check->page_size;
}

/* Makes a touch stand for all that an area has in a block. */
static struct touch stretch_over(struct check *check, const struct resident_area *area,
				 uint64_t number, struct touch touch, uint64_t *file_bytes)
{
	uint8_t kinds[PAGE_BLOCK];
	read_block(check, number, kinds);
	touch.bytes = *file_bytes = 0;
	for (size_t i = 0; i < PAGE_BLOCK; i++) {
		if (kinds[i] == PAGE_ABSENT || !area_has(check, area, number * PAGE_BLOCK + i))
			continue;
		touch.page = number * PAGE_BLOCK + i;
		touch.bytes += check->page_size;
		*file_bytes += kinds[i] == PAGE_FILE ? check->page_size : 0;
	}
	return touch;
}

/* Lends a touch to the blocks from `first` to before `end`, while the area has *room. */
static struct error *lend(struct check *check, const struct resident_area *area,
			  struct touch lender, uint64_t first, uint64_t end, uint64_t *room)
{
	uint64_t block_size = PAGE_BLOCK * check->page_size, file_bytes;
	end = MIN(end, howmany(area->end, block_size));
	for (uint64_t number = MAX(first, area->start / block_size); number < end; number++) {
		if (page_owners_find(&check->owners, number))
			continue;
		struct touch touch = stretch_over(check, area, number, lender, &file_bytes);
		if (touch.bytes < (area->is_file ? 1 : block_size) || touch.bytes > *room)
			continue;
		struct page_block *block = page_owners_put(&check->owners, touch);
		if (!block)
			return error_no_memory();
		block->is_borrowed = true;
		block->is_huge = !area->is_file;
		check->file_bytes += file_bytes;
		*room -= touch.bytes;
	}
	return NULL;
}

/* The first of the sorted blocks that is not below the area. */
static uint32_t first_block_of(const struct check *check, uint32_t sorted,
			       const struct resident_area *area)
{
	uint32_t low = 0, high = sorted;
	while (low < high) {
		uint32_t middle = low + (high - low) / 2;
		if (check->owners.blocks.items[middle].number <
		    area->start / check->page_size / PAGE_BLOCK)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

/* Lists an area's touches, block by block. */
static bool list_touches(const struct check *check, uint32_t sorted,
			 const struct resident_area *area, touch_list *out)
{
	for (uint32_t i = first_block_of(check, sorted, area); i < sorted; i++) {
		const struct page_block *block = &check->owners.blocks.items[i];
		if (block->number * PAGE_BLOCK * check->page_size >= area->end)
			break;
		block_each(touch, block)
			if (touch->bytes && area_has(check, area, touch->page) &&
			    !vec_push(out, *touch))
				return false;
	}
	return true;
}

static bool has_any(const struct check *check, const struct resident_area *area,
		    const touch_list *touches)
{
	vec_each(touch, touches)
		if (area_has(check, area, touch->page))
			return true;
	return false;
}

/* Huge pages can take the place of small ones with hardly a touch to show it. So where memory has
 * been touched again, the oldest touches of small pages are lost if the area has too few of those.
 */
static struct error *drop_overlaid(struct check *check, const struct resident_area *area)
{
	// The kernel also joins small pages by itself, but slowly.
	enum { JOINED_A_SECOND = 2 << 20, JOINED_AT_ONCE = 16 << 20 };
	SCOPED(vec_fini) touch_list touches = {0};
	if (!list_touches(check, check->owners.blocks.count, area, &touches) ||
	    !sort_by_key(touches.items, touches.count, sizeof(*touches.items)))
		return error_no_memory();
	uint64_t small = 0, room = area->bytes - MIN(area->bytes, area->huge_bytes);
	vec_each(touch, &touches)
		if (!page_owners_find(&check->owners, touch->page / PAGE_BLOCK)->is_huge)
			small += touch->bytes;
	if (!small ||
	    small < room + JOINED_AT_ONCE +
			    (clock_now() - touches.items->time) / NS_PER_SECOND * JOINED_A_SECOND)
		return NULL;
	vec_each(oldest, &touches) {
		struct page_block *block =
			page_owners_find(&check->owners, oldest->page / PAGE_BLOCK);
		if (small <= room || block->is_huge)
			continue;
		block_each(touch, block) {
			small -= MIN(small, touch->bytes);
			if (!vec_push(&check->lost, *touch))
				return error_no_memory();
		}
		block->count = 0;
	}
	return NULL;
}

/* Leaves in the area's `bytes` what could have been moved there. */
static struct error *fill_area(struct check *check, uint32_t sorted, struct resident_area *area)
{
	SCOPED(vec_fini) touch_list touches = {0};
	if (!list_touches(check, sorted, area, &touches))
		return error_no_memory();
	vec_each(touch, &touches)
		area->bytes -= MIN(area->bytes, touch->bytes);
	uint64_t allowed = area->is_file ? area->bytes : MIN(area->bytes, area->huge_bytes);
	uint64_t room = allowed;
	for (uint32_t i = 0; room && i < touches.count; i++) {
		uint64_t own = touches.items[i].page / PAGE_BLOCK;
		uint64_t first = own - MIN(own, TOUCH_PERIOD), end = own + TOUCH_PERIOD + 1;
		if (i + 1 < touches.count)
			end = MIN(end, (own + touches.items[i + 1].page / PAGE_BLOCK) / 2 + 1);
		if (i)
			first = MAX(first, (touches.items[i - 1].page / PAGE_BLOCK + own) / 2 + 1);
		TRY(lend(check, area, touches.items[i], first, end, &room));
	}
	area->bytes -= allowed - room;
	// A few huge pages can come without a touch or a fault to speak of, as moved ones do.
	if (area->is_file || (area->huge_bytes && !touches.count))
		area->bytes = 0;
	return NULL;
}

/* Gives blocks without a touch to the lost ones, in their order, until *done is `moved`. */
static struct error *move_into(struct check *check, const struct resident_area *area,
			       uint64_t moved, uint64_t *done)
{
	uint64_t block_size = PAGE_BLOCK * check->page_size, passed = 0, file_bytes;
	const struct touch *lost = check->lost.items;
	for (uint64_t number = area->start / block_size;
	     number * block_size < area->end && *done < moved; number++) {
		if (page_owners_find(&check->owners, number))
			continue;
		double wanted = (double)*done / (double)moved * (double)check->lost_bytes;
		for (; lost < vec_last(&check->lost) && (double)(passed + lost->bytes) <= wanted;
		     lost++)
			passed += lost->bytes;
		struct touch touch = stretch_over(check, area, number, *lost, &file_bytes);
		if (touch.bytes && !page_owners_put(&check->owners, touch))
			return error_no_memory();
		*done += touch.bytes;
	}
	return NULL;
}

static uint64_t distance(uint64_t a, uint64_t b)
{
	return MAX(a, b) - MIN(a, b);
}

/* No record tells of mremap. If much more is lost than `moved`, some was freed, and we cannot say
 * which. */
static struct error *follow_moves(struct check *check, const touch_list *replaced, uint64_t moved)
{
	enum { SPARSEST = 64 }; // a reservation of terabytes is not to be searched
	vec_each(touch, &check->lost)
		check->lost_bytes += touch->bytes;
	// Other memory may have come to the old place already.
	if (check->lost_bytes < moved - moved / 8)
		vec_each(touch, replaced) {
			if (!vec_push(&check->lost, *touch))
				return error_no_memory();
			check->lost_bytes += touch->bytes;
		}
	if (moved < LEAST_SOUGHT || distance(moved, check->lost_bytes) > moved / 4)
		return NULL;
	if (!sort_by_key(check->lost.items, check->lost.count, sizeof(*check->lost.items)))
		return error_no_memory();
	uint64_t done = 0;
	for (int move = 0; move < MOST_MOVES && done + LEAST_SOUGHT < moved; move++) {
		struct resident_area *best = NULL;
		vec_each(area, &check->areas)
			if (area->bytes >= LEAST_SOUGHT &&
			    area->bytes > (area->end - area->start) / SPARSEST &&
			    (!best || distance(area->bytes, moved - done) <
					      distance(best->bytes, moved - done)))
				best = area;
		if (!best)
			break;
		TRY(move_into(check, best, moved, &done));
		best->bytes = 0;
	}
	return NULL;
}

static struct page_account account_for(const struct check *check, struct resident_size size,
				       uint64_t faults)
{
	uint64_t rest = size.now - MIN(size.now, check->owners.bytes);
	return (struct page_account){
		.rest = rest,
		.file_rest = MIN(rest, size.file - MIN(size.file, check->file_bytes)),
		.faults = faults,
		.is_known = true,
		.may_share = check->may_share};
}

static uint64_t excess(uint64_t a, uint64_t b)
{
	return a - MIN(a, b);
}

/* In the faults since the last check that no touch stands for. */
static uint64_t unsampled_bytes(const struct check *check, const struct page_account *before,
				uint64_t faults)
{
	return excess(faults, before->faults + before->touches * TOUCH_PERIOD) * check->page_size;
}

/* The anonymous bytes that have come since the last check, with neither a touch nor a fault. */
static uint64_t count_moved(const struct check *check, const struct page_account *before,
			    const struct page_account *now)
{
	uint64_t old = before->rest - before->file_rest + before->owed +
		       unsampled_bytes(check, before, now->faults);
	return before->is_known ? excess(now->rest - now->file_rest, old) : 0;
}

static uint64_t bytes_since(const struct page_owners *owners, uint64_t time)
{
	uint64_t bytes = 0;
	vec_each(block, &owners->blocks)
		block_each(touch, block)
			bytes += touch->time > time ? touch->bytes : 0;
	return bytes;
}

static struct error *seek_rest(struct check *check, uint32_t tid, const touch_list *replaced,
			       struct resident_size *size)
{
	if (!resident_areas_read(tid, &check->areas))
		return error_no_memory();
	// A large munmap takes a while, in which its pages are counted but no longer mapped.
	uint64_t mapped = 0;
	vec_each(area, &check->areas)
		mapped += area->bytes;
	size->now = MIN(size->now, mapped);
	vec_each(area, &check->areas)
		if (area->huge_bytes && has_any(check, area, replaced))
			TRY(drop_overlaid(check, area));
	if (!page_owners_tidy(&check->owners))
		return error_no_memory();
	uint32_t sorted = check->owners.blocks.count;
	vec_each(area, &check->areas)
		TRY(fill_area(check, sorted, area));
	return NULL;
}

static uint64_t slack(uint64_t size)
{
	return MAX(LEAST_SOUGHT, size / 64);
}

/* Since the reading. `mapped` is what the check found of its size: see seek_rest. */
static bool has_passed_peak(struct resident_size reading, uint64_t mapped,
			    struct resident_size latest)
{
	return latest.peak > reading.peak && (mapped + slack(reading.now) < reading.now ||
					      latest.now + slack(latest.peak) < latest.peak);
}

struct error *page_check(uint32_t pid, struct resident_size reading, uint64_t time,
			 struct page_owners *owners, struct page_account *account,
			 bool *is_readable)
{
	uint32_t tid = resident_reader_of(pid);
	SCOPED(check_fini)
	struct check check = {.pagemap_fd = procfs_open(tid, "pagemap", O_RDONLY),
			      .page_size = getpagesize(),
			      .may_share = account->may_share};
	struct procfs_stat before, after;
	struct resident_size size = reading, latest;
	*is_readable = false;
	if (check.pagemap_fd < 0 || !procfs_stat_of(tid, &before))
		return NULL;
	vec_each(block, &owners->blocks)
		TRY(weigh_block(&check, block));
	if (!page_owners_tidy(&check.owners))
		return error_no_memory();
	uint64_t faults = before.minor_faults + before.major_faults;
	if (account_for(&check, size, faults).rest > slack(size.now) ||
	    (owners->has_huge_pages && owners->replaced.count)) {
		TRY(seek_rest(&check, tid, &owners->replaced, &size));
		struct page_account so_far = account_for(&check, size, faults);
		TRY(follow_moves(&check, &owners->replaced, count_moved(&check, account, &so_far)));
	}
	// An exit or an exec meanwhile would pass for memory that was freed.
	*is_readable = !check.has_failed && resident_size_read(tid, &latest) &&
		       procfs_stat_of(tid, &after) && !after.is_exiting &&
		       after.layout == before.layout;
	if (!*is_readable || has_passed_peak(reading, size.now, latest))
		return NULL;
	struct page_account found = account_for(&check, size, faults);
	// The faults were counted, and the pages read, after the size was. Several checks in a row
	// can be out like that, so what the rest could have been is forgotten only slowly.
	uint64_t could_be = account->rest - account->file_rest + account->owed +
			    unsampled_bytes(&check, account, faults);
	uint64_t halvings = account->time ? time / half_life_ns - account->time / half_life_ns : 0;
	found.time = time;
	found.owed = excess(could_be, found.rest - found.file_rest) >> MIN(halvings, 63);
	found.owed = MAX(found.owed,
			 MAX(excess(latest.now, size.now), bytes_since(&check.owners, time)));
	*account = found;
	check.owners.has_huge_pages = owners->has_huge_pages;
	memcpy(check.owners.latest_huge, owners->latest_huge, sizeof(owners->latest_huge));
	struct page_owners old = *owners;
	*owners = check.owners;
	check.owners = old;
	return NULL;
}
