#include "perfsuite/lib/self_sampler.h"

#include <errno.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>

#include "base/clock.h"
#include "perfsuite/lib/record_options.h"
#include "sampling/perf/perf_stream.h"
#include "sampling/perf/sample_cost.h"
#include "sampling/permissions.h"
#include "sampling/run_totals.h"
#include "sampling/sampled_events.h"

enum { LONGEST_SLEEP_MS = 100 };

struct switched_on {
	uint32_t tid;
	uint64_t since;
};

struct self_sampler {
	const struct ps_config *config;
	uint32_t pid;
	pthread_t drainer;
	sem_t is_set_up;
	int epoll_fd, end_fd;

	pthread_mutex_t lock; // of all below
	struct symbol_settings symbols;
	struct profile *profile;
	struct recorder *recorder;
	struct sampled_events events;
	struct perf_stream *stream;
	VEC(struct switched_on) threads;
	struct error *failure; // the first; nothing is recorded after it
};

static struct switched_on *find_thread(const struct self_sampler *sampler, uint32_t tid)
{
	vec_each(thread, &sampler->threads)
		if (thread->tid == tid)
			return thread;
	return NULL;
}

static struct error *take(struct self_sampler *sampler, const struct raw_event *event)
{
	// Child processes inherit the events.
	if (event->pid != sampler->pid && event->kind != RAW_LOST)
		return NULL;
	const struct switched_on *thread = find_thread(sampler, event->tid);
	if (event->kind == RAW_SAMPLE && (!thread || event->time < thread->since))
		return NULL;
	return recorder_take(sampler->recorder, event);
}

static struct error *take_queued(void *sampler, struct queued_event *queued)
{
	return take(sampler, &queued->event);
}

static void drain(struct self_sampler *sampler)
{
	if (!sampler->failure)
		sampler->failure = perf_stream_deliver(sampler->stream,
						       (struct queued_sink){take_queued, sampler});
}

/* A thread that a followed one has started is followed already. */
static struct error *follow(struct self_sampler *sampler, uint32_t tid)
{
	if (!recorder_has_thread(sampler->recorder, tid))
		drain(sampler);
	if (recorder_has_thread(sampler->recorder, tid))
		return NULL;
	struct procfs_stat stat = {0};
	procfs_stat_of(tid, &stat);
	TRY(perf_stream_attach(sampler->stream, tid));
	perf_stream_pause(sampler->stream, !sampler->threads.count);
	return take(sampler, &(struct raw_event){.kind = RAW_RENAME,
						 .pid = sampler->pid,
						 .tid = tid,
						 .time = clock_now(),
						 .name = stat.name});
}

static struct error *follow_process(struct self_sampler *sampler)
{
	SCOPED(vec_fini) pid_list threads = {0};
	SCOPED(buffer_fini) struct buffer maps = {0};
	if (!procfs_list_threads(sampler->pid, &threads))
		return error_no_memory();
	vec_each(tid, &threads)
		if (*tid != (uint32_t)gettid())
			TRY(follow(sampler, *tid));
	char *text = (char *)procfs_read(gettid(), "maps", &maps);
	if (!text)
		return error_new(ERROR_UNSUPPORTED, "profiling needs /proc");
	struct raw_event event = {
		.kind = RAW_MAP, .pid = sampler->pid, .tid = sampler->pid, .time = clock_now()};
	for (bool is_executable; procfs_next_map(&text, &event.map, &is_executable);)
		if (is_executable)
			TRY(take(sampler, &event));
	return NULL;
}

static struct error *begin_profile(struct self_sampler *sampler,
				   const struct record_options *options)
{
	TRY(profile_new(&sampler->profile));
	struct profile *profile = sampler->profile;
	TRY(run_totals_begin(profile, options));
	profile->runs.items[0].flags |= PROFILE_RUN_FINISHED;
	TRY(profile_intern_string(profile, "copy", &profile->runs.items[0].sampler));
	// A library has no business in the user's cache.
	sampler->symbols.no_cache = true;
	TRY(recorder_new(&(struct recorder_options){.symbols = &sampler->symbols},
			 &sampler->recorder));
	TRY(recorder_write_to(sampler->recorder, profile, NULL));
	TRY(sampled_events_choose(&sampler->events, options, sampler->recorder));
	return sampled_events_describe(&sampler->events, options->period_ns, options->event_period,
				       profile);
}

/* On our own thread: the rings hang up when the thread that made them exits. */
static struct error *set_up(struct self_sampler *sampler)
{
	sampler->end_fd = eventfd(0, EFD_CLOEXEC);
	sampler->epoll_fd = epoll_create1(EPOLL_CLOEXEC);
	TRY(permission_for_recording());
	struct epoll_event wanted = {.events = EPOLLIN, .data.fd = sampler->end_fd};
	if (epoll_ctl(sampler->epoll_fd, EPOLL_CTL_ADD, sampler->end_fd, &wanted) != 0)
		return error_system(errno, "epoll");
	struct record_options options = ps_config_record_options(sampler->config);
	options.command = (char *[]){program_invocation_name, NULL};
	options.period_ns = sample_cost_safe_period(options.period_ns, false);
	TRY(begin_profile(sampler, &options));
	struct perf_options perf = {
		.events = sampler->events.list,
		.event_count = 1,
		.sampler = SAMPLER_COPY,
		.period_ns = options.period_ns,
		.event_period = options.event_period,
		.starts_paused = true,
		.is_in_program = true,
	};
	TRY(perf_stream_new(&perf, sampler->recorder, sampler->epoll_fd, &sampler->stream));
	return follow_process(sampler);
}

static bool sleep_and_drain(struct self_sampler *sampler)
{
	struct epoll_event ready = {.data.fd = -1};
	int count = epoll_wait(sampler->epoll_fd, &ready, 1, LONGEST_SLEEP_MS);
	if ((count < 0 && errno != EINTR) || ready.data.fd == sampler->end_fd)
		return false;
	pthread_mutex_lock(&sampler->lock);
	drain(sampler);
	// A program may end by letting all its threads exit, and ours must not keep it alive.
	bool goes_on = !sampler->failure && recorder_thread_count(sampler->recorder);
	pthread_mutex_unlock(&sampler->lock);
	return goes_on;
}

static void *run_drainer(void *context)
{
	struct self_sampler *sampler = context;
	pthread_setname_np(pthread_self(), "pshwpc");
	error_keep_first(&sampler->failure, set_up(sampler));
	bool goes_on = !sampler->failure;
	sem_post(&sampler->is_set_up);
	while (goes_on)
		goes_on = sleep_and_drain(sampler);
	return NULL;
}

/* Threads inherit the mask, and none of ours may take a signal that is meant for the program. */
static sigset_t block_signals(void)
{
	sigset_t all, before;
	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &before);
	return before;
}

static void restore_signals(const sigset_t *before)
{
	pthread_sigmask(SIG_SETMASK, before, NULL);
}

#define WITH_SIGNALS_BLOCKED \
	SCOPED(restore_signals) __attribute__((unused)) sigset_t mask = block_signals()

static struct error *copy_failure(const struct self_sampler *sampler)
{
	const struct error *failure = sampler->failure;
	return failure ? error_new(failure->code, "%s", failure->message) : NULL;
}

struct error *self_sampler_new(const struct ps_config *config, struct self_sampler **out)
{
	if (config->is_wall)
		return error_new(ERROR_UNSUPPORTED,
				 "%s: ITIMER_REAL needs a profiler outside the program; use psrun",
				 config->path);
	struct self_sampler *sampler = calloc(1, sizeof(*sampler));
	if (!sampler)
		return error_no_memory();
	*sampler = (struct self_sampler){
		.config = config, .pid = getpid(), .lock = PTHREAD_MUTEX_INITIALIZER};
	sem_init(&sampler->is_set_up, 0, 0);
	WITH_SIGNALS_BLOCKED;
	int errnum = pthread_create(&sampler->drainer, NULL, run_drainer, sampler);
	if (errnum) {
		free(sampler);
		return error_system(errnum, "starting a thread");
	}
	TEMP_FAILURE_RETRY(sem_wait(&sampler->is_set_up));
	pthread_mutex_lock(&sampler->lock);
	struct error *err = copy_failure(sampler);
	pthread_mutex_unlock(&sampler->lock);
	if (err)
		self_sampler_free(sampler);
	else
		*out = sampler;
	return err;
}

void self_sampler_free(struct self_sampler *sampler)
{
	if (!sampler)
		return;
	eventfd_write(sampler->end_fd, 1);
	pthread_join(sampler->drainer, NULL);
	perf_stream_free(sampler->stream);
	recorder_free(sampler->recorder);
	profile_free(sampler->profile);
	vec_fini(&sampler->threads);
	error_free(sampler->failure);
	close_at(&sampler->epoll_fd);
	close_at(&sampler->end_fd);
	free(sampler);
}

struct error *self_sampler_switch_on(struct self_sampler *sampler)
{
	pthread_mutex_lock(&sampler->lock);
	struct error *err = copy_failure(sampler) ?: follow(sampler, gettid());
	if (!err && !vec_push(&sampler->threads, (struct switched_on){gettid(), clock_now()}))
		err = error_no_memory();
	if (!err && sampler->threads.count == 1)
		perf_stream_pause(sampler->stream, false);
	pthread_mutex_unlock(&sampler->lock);
	return err;
}

void self_sampler_switch_off(struct self_sampler *sampler)
{
	pthread_mutex_lock(&sampler->lock);
	struct switched_on *thread = find_thread(sampler, gettid());
	if (thread && sampler->threads.count == 1)
		perf_stream_pause(sampler->stream, true);
	drain(sampler);
	if (thread)
		*thread = sampler->threads.items[--sampler->threads.count];
	pthread_mutex_unlock(&sampler->lock);
}

void self_sampler_forget(struct self_sampler *sampler)
{
	uint32_t tid = gettid();
	pthread_mutex_lock(&sampler->lock);
	drain(sampler);
	vec_each(total, &sampler->profile->totals)
		if (sampler->profile->threads.items[total->activity.thread].tid == tid)
			total->samples = total->weight = 0;
	pthread_mutex_unlock(&sampler->lock);
}

struct error *self_sampler_lend(struct self_sampler *sampler,
				struct error *(*use)(void *context, struct profile *profile),
				void *context)
{
	WITH_SIGNALS_BLOCKED;
	pthread_mutex_lock(&sampler->lock);
	drain(sampler);
	struct error *err = copy_failure(sampler) ?: recorder_resolve(sampler->recorder);
	if (!err)
		err = use(context, sampler->profile);
	pthread_mutex_unlock(&sampler->lock);
	return err;
}
