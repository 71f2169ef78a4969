#include "sampling/team_leaders.h"

#include "base/clock.h"
#include "base/containers/hash.h"
#include "sampling/sleeper.h"

static const uint64_t interval_ns = 8 * NS_PER_MS;

struct leader_sampler {
	struct sampler base;
	const struct sampler_host *host;
	uint64_t due_at;
};

static struct error *look_at(const struct sampler_host *host, struct task_id leader)
{
	SCOPED(sleeper_close) struct sleeper sleeper = sleeper_named(leader.pid, leader.tid);
	struct live_stack stack;
	enum sleeper_state state;
	TRY(sleeper_read(host, &sleeper, &stack, &state));
	if (state != SLEEPER_READ)
		return NULL;
	stack.event.sample.weight = interval_ns;
	stack.event.sample.weight_kind = RAW_WEIGHT_NONE;
	return host->sink.take(host->sink.context, &stack.event);
}

/* It has no timer of its own while there is no leader: other work wakes the recorder. */
static struct error *leaders_work(struct sampler *base)
{
	struct leader_sampler *sampler = (struct leader_sampler *)base;
	uint64_t now = clock_now();
	if (now < sampler->due_at)
		return NULL;
	SCOPED(vec_fini) task_list leaders = {0};
	if (!recorder_list_team_leaders(sampler->host->recorder, now, &leaders))
		return error_no_memory();
	vec_each(leader, &leaders)
		TRY(look_at(sampler->host, *leader));
	// At random, so as not to fall into step with the program.
	sampler->due_at = leaders.count ? now + interval_ns / 2 + hash_u64(now) % interval_ns : 0;
	base->wake_at = sampler->due_at ?: NEVER;
	return NULL;
}

static void leaders_free(struct sampler *base)
{
	free(base);
}

struct error *team_leader_sampler_new(const struct sampler_host *host, struct sampler **out)
{
	static const struct sampler_ops ops = {.free = leaders_free, .work = leaders_work};
	struct leader_sampler *sampler = malloc(sizeof(*sampler));
	if (!sampler)
		return error_no_memory();
	*sampler = (struct leader_sampler){.base = {&ops, NEVER}, .host = host};
	*out = &sampler->base;
	return NULL;
}
