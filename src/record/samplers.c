#include "record/samplers.h"

#include <inttypes.h>

#include "base/clock.h"
#include "record/perf/copy_sampler.h"
#include "record/perf/safe_period.h"

enum { SMALL_COPY = 30 << 10 };

struct samplers {
	struct recorder *recorder;
	uint64_t period_ns;
	struct copy_sampler *copy;
};

DEFINE_AUTO(samplers_free, struct samplers)

void samplers_free(struct samplers *samplers)
{
	if (!samplers)
		return;
	copy_sampler_free(samplers->copy);
	free(samplers);
}

struct error *samplers_new(const struct record_options *options, struct recorder *recorder,
			   int epoll_fd, struct samplers **out)
{
	AUTO(samplers_free) struct samplers *samplers = calloc(1, sizeof(*samplers));
	if (!samplers)
		return error_no_memory();
	samplers->recorder = recorder;
	samplers->period_ns = safe_period(options->period_ns);
	if (samplers->period_ns != options->period_ns)
		TRY(recorder_note(recorder, "rate-lowered", "",
				  "the rate was lowered to %" PRIu64
				  " Hz, the most that is safe here",
				  NS_PER_SECOND / samplers->period_ns));
	struct copy_options copy = {.period_ns = samplers->period_ns, .starts_at_exec = true};
	TRY(copy_sampler_new(&copy, &samplers->copy));
	TRY(copy_sampler_watch(samplers->copy, epoll_fd));
	if (copy_sampler_copy_bytes(samplers->copy) < SMALL_COPY)
		TRY(recorder_note(
			recorder, "small-rings", "raise 'ulimit -l'",
			"locked memory was short, so the rings were shrunk and held %u bytes of each stack",
			copy_sampler_copy_bytes(samplers->copy)));
	*out = TAKE(samplers);
	return NULL;
}

struct error *samplers_follow_launch(struct samplers *samplers, uint32_t pid)
{
	return copy_sampler_attach(samplers->copy, pid);
}

static struct error *take(void *context, const struct raw_event *event)
{
	return recorder_take(((struct samplers *)context)->recorder, event);
}

struct error *samplers_work(struct samplers *samplers)
{
	return copy_sampler_drain(samplers->copy, (struct raw_sink){take, samplers});
}

void samplers_pause(struct samplers *samplers, bool paused)
{
	copy_sampler_pause(samplers->copy, paused);
}

uint64_t samplers_counted_ns(const struct samplers *samplers)
{
	return copy_sampler_counted_ns(samplers->copy);
}

struct error *samplers_finish(struct samplers *samplers)
{
	TRY(samplers_work(samplers));
	return copy_sampler_finish(samplers->copy, (struct raw_sink){take, samplers});
}

struct error *samplers_describe(const struct samplers *samplers, struct profile *profile)
{
	profile->events.items[0].period = samplers->period_ns;
	TRY(profile_intern_string(profile,
				  copy_sampler_sees_kernel(samplers->copy) ? "all" : "user",
				  &profile->events.items[0].domain));
	return profile_intern_string(profile, "copy", &profile->runs.items[0].sampler);
}
