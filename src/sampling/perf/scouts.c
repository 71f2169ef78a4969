#include "sampling/perf/scouts.h"

#include "base/macros.h"

// A miss takes a few microseconds from the program, and is paid for by a hundred times as long.
static const uint64_t miss_debt_ns = 400 * NS_PER_US, longest_debt_ns = 400 * NS_PER_MS;

/* They come back when a flood has ended, since huge pages may be next: at once a few times after
 * the latest huge page, and from then on only after a rest. */
enum { FREE_RETURNS = 3, LOOK_AT_ONE_IN = 16 };
static const uint64_t calm_ns = 2 * NS_PER_MS, room_ns = 100 * NS_PER_MS, rest_ns = NS_PER_SECOND;

static bool may_return(struct scouts *scouts, uint64_t now)
{
	if (scouts->returns == FREE_RETURNS && now < scouts->on_until + rest_ns)
		return false;
	scouts->returns = MIN(scouts->returns + 1, FREE_RETURNS);
	scouts->paid_at = now + longest_debt_ns - room_ns;
	return true;
}

void scouts_count_touch(struct scouts *scouts, bool is_huge)
{
	scouts->small_touches += !is_huge;
	scouts->returns = is_huge ? 0 : scouts->returns;
}

bool scouts_judge(struct scouts *scouts, uint64_t misses, uint64_t now)
{
	scouts->paid_at = MAX(scouts->paid_at, now) + (misses - scouts->misses) * miss_debt_ns;
	scouts->misses = misses;
	bool were_off = scouts->are_off;
	if (!were_off) {
		scouts->are_off = scouts->paid_at > now + longest_debt_ns;
		scouts->on_until = now;
	} else if (now < scouts->judged_at + calm_ns) {
		return false;
	} else if (scouts->small_touches * calm_ns <= now - scouts->judged_at) {
		scouts->are_off = !may_return(scouts, now);
	}
	scouts->small_touches = 0;
	scouts->judged_at = now;
	return scouts->are_off != were_off;
}

uint64_t scouts_wake_at(const struct scouts *scouts)
{
	if (scouts->are_off && scouts->returns == FREE_RETURNS)
		return scouts->judged_at + rest_ns;
	uint64_t off_ns = scouts->judged_at - scouts->on_until;
	return scouts->are_off ? scouts->judged_at + MAX(calm_ns, off_ns / LOOK_AT_ONE_IN)
			       : UINT64_MAX;
}
