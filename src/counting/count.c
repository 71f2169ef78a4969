#include "counting/count.h"

#include <errno.h>
#include <sys/epoll.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/text/text.h"
#include "counting/attached.h"
#include "counting/thread_log.h"
#include "counting/totals.h"
#include "os/launcher.h"
#include "os/own_process.h"
#include "os/resource_errors.h"
#include "os/run_facts.h"

enum { LOOK_EVERY_MS = 50 };

struct counting {
	const struct count_options *options;
	struct profile *profile;
	struct signal_relay relay;
	int epoll_fd;
	struct rlimit files; // as we inherited it
	bool was_asked_to_end;
};

static void counting_fini(struct counting *counting)
{
	profile_free(counting->profile);
	signal_relay_close(&counting->relay);
	close_at(&counting->epoll_fd);
}

/* Returns early for a signal, which it passes on, or for a ring that is filling. */
static void sleep_until_woken(struct counting *counting, struct launch *launch, int milliseconds)
{
	struct epoll_event ready;
	launch_follow_stop(launch, &counting->relay);
	epoll_wait(counting->epoll_fd, &ready, 1, milliseconds);
	for (struct relayed_signal signal; signal_relay_next(&counting->relay, &signal);) {
		if (signal.number != SIGCHLD)
			launch_pass_on(launch, &signal);
		counting->was_asked_to_end |= signal_asks_to_end(signal.number);
	}
}

static struct error *begin_run(struct counting *counting, uint32_t pid, uint32_t repeat)
{
	const struct count_options *options = counting->options;
	SCOPED(buffer_fini) struct buffer line = {0};
	const char *command = run_facts_command(options->command, &options->pids, &line);
	if (!command)
		return error_no_memory();
	TRY(count_rows_begin_run(counting->profile, command, pid,
				 options->command ? text_base_name(options->command[0]) : ""));
	char number[16];
	snprintf(number, sizeof(number), "%u", repeat);
	return count_rows_add_fact(counting->profile, FACT_REPEAT, number);
}

/* One run of the command. The counters are our own, idle, and the command inherits them. */
struct repeat {
	uint32_t number;
	struct thread_log *log;
	struct counters *counters; // if there is no log
	struct error *why_no_log;
	struct launch launch;
	uint64_t start_time, end_time;
};

static void repeat_fini(struct repeat *repeat)
{
	launch_fini(&repeat->launch);
	thread_log_free(repeat->log);
	error_free(repeat->why_no_log);
	counters_free(repeat->counters);
}

static struct error *store_repeat(struct counting *counting, struct repeat *repeat)
{
	struct profile *profile = counting->profile;
	const struct event_list *events = counting->options->events;
	struct reading readings[EVENT_LIST_MAX];
	const struct counters *counters =
		repeat->log ? thread_log_counters(repeat->log) : repeat->counters;
	if (repeat->log ? !thread_log_read_totals(repeat->log, readings)
			: !counters_read(repeat->counters, readings))
		return error_system(errno, "reading the counters");
	if (!repeat->number)
		TRY(count_rows_add_events(profile, events, counters));
	TRY(begin_run(counting, repeat->launch.pid, repeat->number));
	struct profile_run *run = vec_last(&profile->runs);
	run->start_unix_ns -= run->start_time - repeat->start_time;
	run->start_time = vec_last(&profile->processes)->start_time = repeat->start_time;
	run_facts_store_ending(run, &repeat->launch);

	const struct rusage *used = &repeat->launch.usage;
	const uint64_t usage[USAGE_KINDS] = {
		[USAGE_WALL_TIME] = repeat->end_time - repeat->start_time,
		[USAGE_CPU_TIME] = run->user_ns + run->system_ns,
		[USAGE_USER_TIME] = run->user_ns,
		[USAGE_SYSTEM_TIME] = run->system_ns,
		[USAGE_PEAK_MEMORY] = (uint64_t)used->ru_maxrss << 10,
		[USAGE_MINOR_FAULTS] = used->ru_minflt,
		[USAGE_MAJOR_FAULTS] = used->ru_majflt,
		[USAGE_VOLUNTARY_SWITCHES] = used->ru_nvcsw,
		[USAGE_INVOLUNTARY_SWITCHES] = used->ru_nivcsw,
	};
	TRY(totals_store(profile, events, counters, readings, usage));
	if (repeat->why_no_log)
		return count_rows_add_note(profile, "no-threads",
					   "threads were not counted apart: %s",
					   repeat->why_no_log->message);
	return repeat->log ? thread_log_store(repeat->log, profile) : NULL;
}

/* Counting threads apart may need more descriptors than the command is to be allowed. */
static void limit_files(const struct counting *counting, bool is_for_command)
{
	rlim_t most = counting->files.rlim_max;
	setrlimit(RLIMIT_NOFILE, is_for_command ? &counting->files : &(struct rlimit){most, most});
}

/* A few low descriptors are kept free for what we open under the command's limit. */
static struct error *open_thread_log(struct counting *counting, struct thread_log **out)
{
	int kept_free[8];
	for (size_t i = 0; i < COUNT_OF(kept_free); i++)
		kept_free[i] = dup(counting->epoll_fd);
	limit_files(counting, false);
	struct error *err = thread_log_new(counting->options->events, counting->epoll_fd, out);
	for (size_t i = 0; i < COUNT_OF(kept_free); i++)
		close_at(&kept_free[i]);
	return err;
}

static struct error *run_repeat(struct counting *counting, struct repeat *repeat)
{
	const struct count_options *options = counting->options;
	if (options->per_thread)
		repeat->why_no_log = open_thread_log(counting, &repeat->log);
	if (!repeat->log)
		TRY(counters_open(options->events, COUNT_NEXT_EXEC, 0, &repeat->counters));
	limit_files(counting, true);
	TRY(launch_prepare(&repeat->launch, options->command, &counting->relay, NULL));
	limit_files(counting, false);
	if (repeat->log)
		TRY(thread_log_follow(repeat->log, repeat->launch.pid));
	if (repeat->number + 1 >= options->repeats)
		own_process_give_up_streams();
	repeat->start_time = clock_now();
	TRY(launch_release(&repeat->launch));
	struct error *err = NULL;
	while (!launch_poll(&repeat->launch)) {
		if (repeat->log)
			error_keep_first(&err, thread_log_drain(repeat->log));
		sleep_until_woken(counting, &repeat->launch,
				  repeat->log ? LOOK_EVERY_MS
					      : launch_patience_ms(&repeat->launch));
	}
	repeat->end_time = clock_now();
	return err;
}

static struct error *count_command(struct counting *counting, struct launch_ending *ending)
{
	for (uint32_t number = 0; number < MAX(counting->options->repeats, 1); number++) {
		SCOPED(repeat_fini) struct repeat repeat = {.number = number};
		struct error *err = run_repeat(counting, &repeat);
		if (repeat.launch.has_ended && !ending->status)
			*ending = launch_ending(&repeat.launch);
		TRY(err);
		sleep_until_woken(counting, &repeat.launch, 0);
		bool was_cut = counting->was_asked_to_end || launch_ending(&repeat.launch).signal;
		bool has_crashed = !counting->was_asked_to_end &&
				   !signal_asks_to_end(launch_ending(&repeat.launch).signal);
		if (was_cut && number)
			return count_rows_add_note(
				counting->profile, has_crashed ? "repeat-crashed" : "repeats-ended",
				"a signal ended run %u, which is left out", number + 1);
		TRY(store_repeat(counting, &repeat));
		if (was_cut)
			break;
	}
	return NULL;
}

static struct error *count_processes(struct counting *counting)
{
	const struct count_options *options = counting->options;
	own_process_prepare_to_record();
	TRY(begin_run(counting, options->pids.items[0], 0));
	AUTO(attached_free) struct attached *attached = NULL;
	TRY(attached_new(options, counting->profile, &attached));
	log_at(LOG_STEPS, "attached");
	uint64_t now = vec_last(&counting->profile->runs)->start_time = clock_now();
	uint64_t end = options->duration_ns ? now + options->duration_ns : UINT64_MAX;
	uint64_t pause_ns = LOOK_EVERY_MS * NS_PER_MS;
	for (bool any_lives = true; any_lives && now < end && !counting->was_asked_to_end;) {
		sleep_until_woken(counting, &(struct launch){0},
				  (int)(MIN(pause_ns, end - now) / NS_PER_MS + 1));
		uint64_t before = clock_now();
		TRY(attached_look(attached, &any_lives));
		now = clock_now();
		// Looking at thousands of threads takes a while.
		pause_ns = MAX(LOOK_EVERY_MS * NS_PER_MS, 20 * (now - before));
	}
	return attached_store(attached);
}

struct error *count_program(const struct count_options *options, struct profile **out,
			    struct launch_ending *ending)
{
	*ending = (struct launch_ending){0};
	own_process_fill_closed_streams();
	SCOPED(counting_fini) struct counting counting = {.options = options, .epoll_fd = -1};
	getrlimit(RLIMIT_NOFILE, &counting.files);
	TRY(signal_relay_open(&counting.relay));
	counting.epoll_fd = epoll_create1(EPOLL_CLOEXEC);
	if (counting.epoll_fd < 0 || epoll_ctl(counting.epoll_fd, EPOLL_CTL_ADD, counting.relay.fd,
					       &(struct epoll_event){.events = EPOLLIN}) != 0)
		return error_system(errno, "epoll");
	TRY(profile_new(&counting.profile));
	TRY(options->command ? count_command(&counting, ending) : count_processes(&counting));
	const struct resource_error *exhausted = resource_errors_latest();
	if (exhausted)
		TRY(count_rows_add_note(counting.profile, exhausted->reason, "%s",
					exhausted->text));
	*out = TAKE(counting.profile);
	return NULL;
}
