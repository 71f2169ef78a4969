#include "record/session.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/epoll.h>

#include "base/clock.h"
#include "base/log.h"
#include "record/output_file.h"
#include "record/own_process.h"
#include "record/run_account.h"
#include "record/samplers.h"

// How long processes that the program left behind may be idle before we leave them.
static const uint64_t stragglers_idle_ns = 2 * NS_PER_SECOND;

enum { LONGEST_SLEEP_MS = 100 };

struct session {
	struct record_options options;
	struct signal_relay relay;
	struct launch launch;
	struct output_file output;
	struct profile *profile;
	struct profile_writer *writer;
	struct recorder *recorder;
	struct samplers *samplers;
	int epoll_fd;

	uint64_t flush_at;
	bool is_over, was_asked_to_end;
	bool is_partial; // the samples do not span exactly the launched program's life
	struct {
		uint64_t since, active_at, counted_ns;
		bool are_announced;
	} stragglers;
};

void session_free(struct session *session)
{
	if (!session)
		return;
	launch_cancel(&session->launch);
	samplers_free(session->samplers);
	recorder_free(session->recorder);
	profile_writer_free(session->writer);
	profile_free(session->profile);
	output_file_fini(&session->output);
	signal_relay_close(&session->relay);
	close_at(&session->epoll_fd);
	free(session);
}

static struct error *watch_signals(struct session *session)
{
	struct epoll_event wanted = {.events = EPOLLIN, .data.fd = session->relay.fd};
	session->epoll_fd = epoll_create1(EPOLL_CLOEXEC);
	if (epoll_ctl(session->epoll_fd, EPOLL_CTL_ADD, session->relay.fd, &wanted) != 0)
		return error_system(errno, "epoll");
	return NULL;
}

struct error *session_new(const struct record_options *options, struct session **out)
{
	AUTO(session_free) struct session *session = calloc(1, sizeof(*session));
	if (!session)
		return error_no_memory();
	session->options = *options;
	session->epoll_fd = -1;
	own_process_fill_closed_streams();
	TRY(signal_relay_open(&session->relay));
	TRY(launch_prepare(&session->launch, options->command, &session->relay));
	own_process_prepare_to_record();

	TRY(output_file_open(&session->output, options->output, options->command[0]));
	own_process_give_up_streams();
	TRY(watch_signals(session));
	TRY(profile_new(&session->profile));
	TRY(run_account_begin(session->profile, options));
	TRY(recorder_new(session->profile, options->symbols, &session->recorder));
	TRY(samplers_new(&session->options, session->recorder, session->epoll_fd,
			 &session->samplers));
	TRY(samplers_follow_launch(session->samplers, session->launch.pid));
	TRY(samplers_describe(session->samplers, session->profile));
	*out = TAKE(session);
	return NULL;
}

struct error *session_start(struct session *session, int *status)
{
	session->profile->runs.items[0].start_time = clock_now();
	struct error *err = launch_release(&session->launch);
	*status = err ? launch_exit_status(&session->launch) : 0;
	return err;
}

static bool program_runs(const struct session *session)
{
	return session->launch.pid && !session->launch.has_ended;
}

static void pass_on(struct session *session, const struct relayed_signal *signal)
{
	pid_t pid = session->launch.pid;
	if (program_runs(session) && (signal->is_for_us || getpgid(pid) != getpgrp()))
		kill(pid, signal->number);
	if (signal_is_job_stop(signal->number))
		signal_relay_suspend(signal->number);
	// The SIGCONT that woke us may have been for us alone too.
	if (signal_is_job_stop(signal->number) && program_runs(session) && signal->is_for_us)
		kill(pid, SIGCONT);
}

static bool asks_to_end(int number)
{
	return number == SIGINT || number == SIGTERM || number == SIGHUP || number == SIGQUIT;
}

static void take_signals(struct session *session)
{
	for (struct relayed_signal signal; signal_relay_next(&session->relay, &signal);) {
		if (signal.number == SIGCHLD) {
			launch_poll(&session->launch);
			continue;
		}
		log_at(LOG_STEPS, "got signal %d", signal.number);
		pass_on(session, &signal);
		// SIGKILL may follow.
		session->flush_at = 0;
		if (asks_to_end(signal.number)) {
			session->was_asked_to_end = true;
		}
	}
}

static struct error *flush(struct session *session)
{
	struct profile_run *run = &session->profile->runs.items[0];
	uint64_t now = clock_now();
	run->duration_ns = now - run->start_time;
	session->flush_at = now + session->options.flush_ns;
	return recorder_flush(session->recorder);
}

/* The record of an exit can be lost. */
static uint32_t count_live_processes(struct session *session)
{
	struct tasks *tasks = recorder_tasks(session->recorder);
	id_table_each(struct task_process, process, &tasks->processes)
		if (procfs_is_alive(process->pid))
			return tasks->processes.entries.count;
	return 0;
}

/* What the program leaves running is recorded while it works, but a daemon must not hold us. */
static bool stragglers_are_done(struct session *session, uint64_t now)
{
	uint32_t count = count_live_processes(session);
	if (!count)
		return true;
	session->is_partial = true;
	uint64_t counted_ns = samplers_counted_ns(session->samplers);
	if (!session->stragglers.since)
		session->stragglers.since = session->stragglers.active_at = now;
	if (counted_ns > session->stragglers.counted_ns + 20 * NS_PER_MS) {
		session->stragglers.counted_ns = counted_ns;
		session->stragglers.active_at = now;
	}
	if (!session->stragglers.are_announced &&
	    now - session->stragglers.since > NS_PER_SECOND / 2) {
		session->stragglers.are_announced = true;
		log_at(LOG_NOTICE,
		       "%s has ended and left %u running; recording until they end or idle, or Ctrl-C",
		       session->launch.name, count);
	}
	return session->was_asked_to_end ||
	       now - session->stragglers.active_at > stragglers_idle_ns;
}

static struct error *sleep_and_work(struct session *session)
{
	struct epoll_event ready[16];
	uint64_t now = clock_now(),
		 until_flush = session->flush_at > now ? session->flush_at - now : 0;
	int count = epoll_wait(session->epoll_fd, ready, COUNT_OF(ready),
			       MIN(until_flush / NS_PER_MS + 1, LONGEST_SLEEP_MS));
	for (int i = 0; i < count; i++)
		if (ready[i].data.fd == session->relay.fd)
			take_signals(session);
	TRY(samplers_work(session->samplers));

	now = clock_now();
	session->is_over = !program_runs(session) && stragglers_are_done(session, now);
	return now >= session->flush_at && !session->is_over ? flush(session) : NULL;
}

static struct error *record(struct session *session)
{
	TRY(output_file_begin(&session->output));
	TRY(profile_writer_new(session->profile, session->output.fd, session->output.path,
			       &session->writer));
	recorder_write_to(session->recorder, session->writer);
	while (!session->is_over)
		TRY(sleep_and_work(session));
	TRY(samplers_finish(session->samplers));
	TRY(run_account_close(session->profile, session->recorder, &session->launch,
			      samplers_counted_ns(session->samplers), !session->is_partial));
	return flush(session);
}

struct error *session_record(struct session *session, struct session_result *out)
{
	struct error *err = record(session);
	samplers_free(TAKE(session->samplers));
	TRY(err);

	log_at(LOG_STEPS, "looking up %u addresses", session->profile->frames.count);
	TRY(recorder_resolve(session->recorder));
	session->profile->runs.items[0].flags |= PROFILE_RUN_FINISHED;
	TRY(profile_writer_flush(session->writer));
	*out = (struct session_result){session->profile, session->output.path,
				       profile_writer_size(session->writer)};
	return output_file_close(&session->output);
}

int session_wait(struct session *session)
{
	while (session->launch.pid && !launch_poll(&session->launch)) {
		poll(&(struct pollfd){session->relay.fd, POLLIN}, 1, -1);
		take_signals(session);
	}
	return launch_exit_status(&session->launch);
}
