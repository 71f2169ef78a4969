#include "sampling/perf/perf_stream.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>

#include "base/clock.h"
#include "base/log.h"
#include "events/machine.h"
#include "sampling/perf/standby_reader.h"

// Of the program's time: what live reads may take when we chose them, and when the user did.
enum { AUTO_READ_PERCENT = 1, CHOSEN_READ_PERCENT = 20 };

enum {
	CROWD = 16, // threads for each CPU
	STANDBY_INTERVAL_MS = 40,
};

// What the rings are sized for when an event has a fixed period, and so an unknown rate.
static const uint64_t presumed_period_ns = 100 * NS_PER_US;

struct perf_stream {
	int epoll_fd;
	int stop_fd; // the other end of the readers'
	bool may_preempt, is_on_cpus;
	struct ring_set rings;
	struct perf_events events;
	struct call_sites sites;
	struct reader_context context;
	struct event_merge merge;
	struct standby_reader standby;
	cpu_set_t own_cpus[MACHINE_MOST_CPUS / CPU_SETSIZE];
};

void perf_stream_free(struct perf_stream *stream)
{
	if (!stream)
		return;
	close_at(&stream->stop_fd);
	standby_reader_join(&stream->standby);
	event_merge_fini(&stream->merge);
	call_sites_fini(&stream->sites);
	perf_events_fini(&stream->events);
	ring_set_fini(&stream->rings);
	close_at(&stream->context.wake_fd);
	close_at(&stream->context.stop_fd);
	free(stream);
}

/* The time between two samples of any event. */
static uint64_t joint_period_ns(const struct perf_options *options)
{
	uint64_t period_ns = MAX(options->period_ns / options->event_count, 1);
	if (options->wants_touches)
		period_ns = MIN(period_ns, presumed_period_ns);
	for (uint32_t i = 0; i < options->event_count; i++)
		if (options->event_period && !event_is_clock(&options->events[i]))
			return event_is_clock(options->events) ? MIN(period_ns, presumed_period_ns)
							       : presumed_period_ns;
	return period_ns;
}

static struct error *watch(const struct perf_stream *stream, int fd, uint32_t flags)
{
	struct epoll_event wanted = {.events = EPOLLIN | flags, .data.fd = -1};
	return epoll_ctl(stream->epoll_fd, EPOLL_CTL_ADD, fd, &wanted) == 0
		       ? NULL
		       : error_system(errno, "watching the perf_event rings");
}

static struct error *add_reader(struct perf_stream *stream, struct cpu_rings *rings)
{
	if (!vec_reserve(&stream->merge.readers, 1))
		return error_no_memory();
	TRY(cpu_reader_new(&stream->context, rings,
			   &stream->merge.readers.items[stream->merge.readers.count]));
	if (stream->merge.readers.count++)
		vec_last(&stream->merge.readers)[-1]->next = *vec_last(&stream->merge.readers);
	return watch(stream, rings->samples.fd, 0) ?: watch(stream, rings->tracking.fd, 0);
}

struct error *perf_stream_new(const struct perf_options *options, struct recorder *recorder,
			      int epoll_fd, struct perf_stream **out)
{
	AUTO(perf_stream_free) struct perf_stream *stream = calloc(1, sizeof(*stream));
	if (!stream)
		return error_no_memory();
	int ends[2] = {-1, -1};
	bool has_pipe = pipe2(ends, O_CLOEXEC) == 0;
	stream->stop_fd = ends[1];
	stream->epoll_fd = epoll_fd;
	stream->is_on_cpus = options->is_on_cpus;
	stream->may_preempt = options->sampler != SAMPLER_COPY;
	stream->context = (struct reader_context){
		.recorder = recorder,
		.events = &stream->events,
		.sites = &stream->sites,
		.wake_fd = eventfd(0, EFD_CLOEXEC),
		.stop_fd = ends[0],
		.read_percent =
			options->sampler == SAMPLER_AUTO ? AUTO_READ_PERCENT : CHOSEN_READ_PERCENT,
		.reports_cuts = stream->may_preempt,
	};
	if (stream->context.wake_fd < 0 || !has_pipe)
		return error_system(errno, "setting up readers");
	// By its edges, so that it never has to be read.
	TRY(watch(stream, stream->context.wake_fd, EPOLLET));
	sched_getaffinity(0, sizeof(stream->own_cpus), stream->own_cpus);
	TRY(ring_set_open(&stream->rings, joint_period_ns(options), options->neighbours,
			  options->is_in_program || options->is_on_cpus));
	TRY(perf_events_init(&stream->events, options, &stream->rings));
	for (uint32_t i = 0; i < stream->rings.open_count; i++)
		TRY(add_reader(stream, stream->rings.open[i]));
	if (options->sampler == SAMPLER_PREEMPT)
		perf_stream_preempt(stream, true);
	*out = TAKE(stream);
	return NULL;
}

struct error *perf_stream_attach(struct perf_stream *stream, uint32_t tid)
{
	return perf_events_attach(&stream->events, tid);
}

struct error *perf_stream_attach_to_cpus(struct perf_stream *stream, int cgroup_fd)
{
	return perf_events_attach_to_cpus(&stream->events, cgroup_fd);
}

struct error *perf_stream_deliver(struct perf_stream *stream, struct queued_sink sink)
{
	return event_merge_deliver(&stream->merge, clock_now(), sink);
}

/* A reader is pinned only while it has to preempt or probe. Otherwise it is better off on an idle
 * CPU, where it takes nothing from the program and no real-time thread can starve it. */
static void place_reader(struct perf_stream *stream, struct cpu_reader *reader)
{
	cpu_reader_set_cpus(reader,
			    stream->events.is_preempting || reader->is_probing ? NULL
									       : stream->own_cpus,
			    sizeof(stream->own_cpus));
}

static void start_reader(struct perf_stream *stream, struct cpu_reader *reader)
{
	if (reader->has_thread || reader->lacks_thread || !cpu_reader_start(reader))
		return;
	log_at(LOG_STEPS, "CPU %d gets a reader", reader->rings->cpu);
	epoll_ctl(stream->epoll_fd, EPOLL_CTL_DEL, reader->rings->samples.fd, NULL);
	place_reader(stream, reader);
}

void perf_stream_start_readers(struct perf_stream *stream)
{
	uint64_t enough_bytes =
		stream->events.is_preempting ? 1 : stream->rings.plan.watermark_bytes;
	// Once a crowd is running it is too late, since we might not get a CPU to start it on.
	bool may_be_crowded = recorder_thread_count(stream->context.recorder) >
			      CROWD * stream->merge.readers.count;
	if (may_be_crowded && !stream->standby.was_tried)
		standby_reader_start(&stream->standby, stream->merge.readers.items[0],
				     STANDBY_INTERVAL_MS);
	vec_each(reader, &stream->merge.readers)
		if ((*reader)->bytes_seen >= enough_bytes || stream->is_on_cpus)
			start_reader(stream, *reader);
}

void perf_stream_pause(struct perf_stream *stream, bool paused)
{
	stream->events.is_paused = paused;
	perf_events_apply_state(&stream->events);
}

void perf_stream_preempt(struct perf_stream *stream, bool preempts)
{
	stream->events.is_preempting = preempts;
	stream->context.reports_cuts = stream->may_preempt && !preempts;
	vec_each(reader, &stream->merge.readers)
		place_reader(stream, *reader);
	perf_events_apply_state(&stream->events);
}

void perf_stream_judge_scouts(struct perf_stream *stream, struct scouts *scouts, uint64_t now)
{
	uint64_t misses = 0;
	vec_each(reader, &stream->merge.readers)
		misses += (*reader)->scout_misses;
	// A thread that was born during the change may have missed it.
	bool has_strays = scouts->are_off && misses > scouts->misses;
	if (scouts_judge(scouts, misses, now) || has_strays)
		perf_events_set_scouts(&stream->events, scouts->are_off);
}

const struct perf_events *perf_stream_events(const struct perf_stream *stream)
{
	return &stream->events;
}

int perf_stream_probe(struct perf_stream *stream, int cpu, struct probe_pace pace)
{
	vec_each(each, &stream->merge.readers) {
		struct cpu_reader *reader = *each;
		if (reader->rings->cpu != cpu)
			continue;
		start_reader(stream, reader);
		if (reader->is_probing != !!pace.interval_ns) {
			reader->is_probing = pace.interval_ns;
			place_reader(stream, reader);
		}
		return reader->has_thread ? cpu_reader_probe(reader, pace) : EAGAIN;
	}
	return 0;
}

struct call_sites *perf_stream_call_sites(struct perf_stream *stream)
{
	return &stream->sites;
}

/* A thread that has been let onto other CPUs will soon be on more than the one that it tripped. */
static struct error *add_allowed_cpus(const struct perf_stream *stream, bool *wanted)
{
	SCOPED(vec_fini) task_list threads = {0};
	if (!recorder_list_threads(stream->context.recorder, &threads))
		return error_no_memory();
	vec_each(thread, &threads) {
		cpu_set_t allowed[COUNT_OF(stream->own_cpus)] = {0};
		sched_getaffinity((pid_t)thread->tid, sizeof(allowed), allowed);
		for (uint32_t i = 0; i < stream->rings.cpus.count; i++)
			wanted[i] |= CPU_ISSET_S(stream->rings.cpus.items[i].cpu, sizeof(allowed),
						 allowed);
	}
	return NULL;
}

static struct error *add_cpu(struct perf_stream *stream, uint32_t index)
{
	struct cpu_rings *rings = &stream->rings.cpus.items[index];
	AUTO(error_free) struct error *refusal = ring_set_add(&stream->rings, rings);
	log_at(LOG_STEPS, "the program may now run on CPU %d; its rings: %s", rings->cpu,
	       refusal ? refusal->message : "granted");
	TRY(perf_events_connect(&stream->events, index));
	if (!refusal)
		return add_reader(stream, rings);
	return recorder_note(stream->context.recorder, "cpus-missed",
			     "start Sonde on all the CPUs that the program will use",
			     "the program moved to CPU %d, where it could not be sampled: %s",
			     rings->cpu, refusal->message);
}

struct error *perf_stream_follow_to_new_cpus(struct perf_stream *stream, bool *has_spread)
{
	uint32_t count = stream->rings.cpus.count;
	AUTO(free) bool *wanted = calloc(count, sizeof(*wanted));
	if (!wanted)
		return error_no_memory();
	perf_events_find_trips(&stream->events, wanted);
	*has_spread = memchr(wanted, true, count);
	if (*has_spread)
		TRY(add_allowed_cpus(stream, wanted));
	for (uint32_t i = 0; i < count; i++)
		if (wanted[i] && !stream->rings.cpus.items[i].samples.control)
			TRY(add_cpu(stream, i));
	return NULL;
}

struct perf_totals perf_stream_totals(const struct perf_stream *stream)
{
	return perf_events_read_totals(&stream->events);
}

const struct ring_set *perf_stream_rings(const struct perf_stream *stream)
{
	return &stream->rings;
}
