#include "sampling/session.h"

#include <errno.h>
#include <sys/epoll.h>

#include "base/clock.h"
#include "base/log.h"
#include "os/job/job_output.h"
#include "os/own_process.h"
#include "os/resource_errors.h"
#include "sampling/leftover_children.h"
#include "sampling/ptrace/tracer_thread.h"
#include "sampling/run_account.h"
#include "sampling/sampler_support.h"
#include "sampling/samplers.h"

#define NEVER UINT64_MAX

static const uint64_t review_interval_ns = 100 * NS_PER_MS;

struct session {
	struct record_options options;
	struct signal_relay relay;
	struct launch launch;
	struct output_file output;
	struct profile *profile;
	struct profile_writer *writer;
	struct recorder *recorder;
	struct screen screen;
	struct samplers *samplers;
	struct leftover_children leftovers;
	int epoll_fd;

	uint64_t flush_at, review_at, resume_at, end_at;
	bool is_paused, is_over, was_asked_to_end;
	bool is_partial; // the samples do not span exactly the launched program's life
};

void session_free(struct session *session)
{
	if (!session)
		return;
	launch_cancel(&session->launch);
	samplers_free(session->samplers);
	screen_fini(&session->screen);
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
	if (session->epoll_fd < 0 ||
	    epoll_ctl(session->epoll_fd, EPOLL_CTL_ADD, session->relay.fd, &wanted) != 0)
		return error_system(errno, "epoll");
	return NULL;
}

static struct error *open_output(struct session *session)
{
	const struct record_options *options = &session->options;
	struct procfs_stat first = {0};
	vec_each(pid, &options->pids)
		TRY(process_access_check(*pid));
	if (options->pids.count)
		procfs_stat_of(options->pids.items[0], &first);
	return job_output_open(&session->output, options->job, options->output,
			       options->command ? options->command[0] : first.name);
}

struct error *session_new(const struct record_options *options, struct session **out)
{
	AUTO(session_free) struct session *session = calloc(1, sizeof(*session));
	if (!session)
		return error_no_memory();
	session->options = *options;
	session->options.paused |= options->delay_ns != 0;
	session->epoll_fd = session->relay.fd = session->relay.witness_fd = -1;
	own_process_fill_closed_streams();
	// Before signals are blocked, since opening a named pipe waits for its reader.
	TRY(open_output(session));
	TRY(signal_relay_open(&session->relay));
	if (options->command)
		TRY(launch_prepare(&session->launch, options->command, &session->relay));
	own_process_prepare_to_record();
	own_process_give_up_streams();
	TRY(watch_signals(session));
	TRY(profile_new(&session->profile));
	TRY(run_account_begin(session->profile, options));
	TRY(recorder_new(session->profile, options->symbols, &session->recorder));
	TRY(screen_init(&session->screen, session->recorder, &session->options));
	TRY(samplers_new(&session->screen, &session->launch, session->epoll_fd,
			 &session->samplers));
	*out = TAKE(session);
	return NULL;
}

struct error *session_start(struct session *session, int *status)
{
	const struct record_options *options = &session->options;
	uint64_t now = session->profile->runs.items[0].start_time = clock_now();
	session->resume_at = options->delay_ns ? now + options->delay_ns : NEVER;
	session->end_at =
		options->duration_ns ? now + options->delay_ns + options->duration_ns : NEVER;
	session->is_paused = options->paused;
	session->is_partial = options->paused || !options->command;
	struct error *err = options->command ? launch_release(&session->launch) : NULL;
	*status = err ? launch_exit_status(&session->launch) : 0;
	return err;
}

static struct error *set_paused(struct session *session, bool paused)
{
	log_at(LOG_STEPS, paused ? "paused" : "sampling");
	session->is_paused = paused;
	session->is_partial = true;
	session->resume_at = NEVER;
	session->screen.awaits_wishes = false;
	return samplers_pause(session->samplers, paused);
}

static struct error *take_signal(struct session *session, const struct relayed_signal *signal)
{
	if (signal->number == SIGCHLD || signal->number == SIGNAL_FROM_DESCRIPTOR) {
		samplers_take_signal(session->samplers, signal);
		if (signal->number == SIGCHLD && launch_is_running(&session->launch) &&
		    launch_poll(&session->launch))
			session->review_at = 0;
		return NULL;
	}
	log_at(LOG_STEPS, "got signal %d", signal->number);
	if (signal->number == SIGUSR1 && (signal->is_for_us || !session->launch.pid))
		return set_paused(session, !session->is_paused);
	launch_pass_on(&session->launch, signal);
	if (signal_asks_to_end(signal->number)) {
		session->was_asked_to_end = true;
		// SIGKILL may follow.
		session->flush_at = session->review_at = 0;
	}
	return NULL;
}

static struct error *flush(struct session *session)
{
	struct profile_run *run = &session->profile->runs.items[0];
	uint64_t now = clock_now();
	run->duration_ns = now - run->start_time;
	session->flush_at = now + session->options.flush_ns;
	const struct resource_error *exhausted = resource_errors_latest();
	if (exhausted)
		TRY(recorder_note(session->recorder, exhausted->reason, exhausted->advice, "%s",
				  exhausted->text));
	return recorder_flush(session->recorder);
}

/* The record of an exit can be lost, so /proc has the last word. */
static bool any_process_lives(struct session *session)
{
	id_table_each(struct task_process, process, &recorder_tasks(session->recorder)->processes)
		if (procfs_is_alive(process->pid))
			return true;
	return false;
}

static struct error *review(struct session *session, uint64_t now)
{
	session->review_at = now + review_interval_ns;
	// A stop that began while it was traced brings no SIGCHLD of its own.
	if (session->launch.pid && !launch_poll(&session->launch))
		return NULL;
	// A process that has just ended may have left a child that we have yet to hear of.
	bool has_just_ended = session->launch.pid && !session->leftovers.since;
	if (has_just_ended || !any_process_lives(session))
		TRY(samplers_catch_up(session->samplers));
	bool any_lives = any_process_lives(session);
	session->is_partial |= any_lives;
	session->is_over = !any_lives || session->was_asked_to_end ||
			   (session->launch.pid &&
			    leftover_children_are_idle(&session->leftovers, session->launch.name,
						       samplers_counted_ns(session->samplers)));
	return NULL;
}

/* A process can end the pause of --paused or --delay, but only for itself. */
static struct error *follow_resume(struct session *session)
{
	bool is_asked = session->screen.has_resumed && session->is_paused;
	session->screen.has_resumed = false;
	if (!is_asked || session->screen.awaits_wishes)
		return NULL;
	session->screen.awaits_wishes = true;
	return samplers_pause(session->samplers, false);
}

static struct error *keep_schedule(struct session *session)
{
	uint64_t now = clock_now();
	if (now >= session->resume_at)
		TRY(set_paused(session, false));
	TRY(follow_resume(session));
	if (now >= session->review_at)
		TRY(review(session, now));
	if (now >= session->end_at)
		session->is_over = session->is_partial = true;
	if (now < session->flush_at || session->is_over)
		return NULL;
	TRY(samplers_catch_up(session->samplers));
	return flush(session);
}

static int sleep_ms(const struct session *session)
{
	uint64_t now = clock_now();
	uint64_t until = MIN(MIN(session->flush_at, session->review_at),
			     MIN(session->resume_at, session->end_at));
	uint64_t length_ns = MIN(until - MIN(now, until), samplers_patience_ns(session->samplers));
	return (int)howmany(length_ns, NS_PER_MS);
}

static struct error *sleep_and_work(struct session *session)
{
	struct epoll_event ready[16];
	struct relayed_signal signal;
	int count = epoll_wait(session->epoll_fd, ready, COUNT_OF(ready), sleep_ms(session));
	for (int i = 0; i < count; i++)
		if (ready[i].data.fd == session->relay.fd &&
		    signal_relay_next(&session->relay, &signal))
			TRY(take_signal(session, &signal));
	TRY(samplers_work(session->samplers));
	return keep_schedule(session);
}

static struct error *serve_as_tracer(void *context)
{
	struct session *session = context;
	struct error *err = NULL;
	while (!err && !session->is_over && !session->launch.stop_signal &&
	       !samplers_want_new_tracer(session->samplers))
		err = sleep_and_work(session);
	error_keep_first(&err, samplers_settle(session->samplers));
	return err;
}

static struct error *record(struct session *session)
{
	TRY(output_file_begin(&session->output));
	TRY(profile_writer_new(session->profile, session->output.fd, session->output.path,
			       &session->writer));
	recorder_write_to(session->recorder, session->writer);
	TRY(samplers_start(session->samplers));
	if (!session->launch.pid && !session->options.duration_ns)
		log_at(LOG_NOTICE, "recording; Ctrl-C ends it, and the program runs on");
	while (!session->is_over) {
		TRY(tracer_thread_run(serve_as_tracer, session));
		launch_follow_stop(&session->launch, &session->relay);
	}
	TRY(samplers_finish(session->samplers));
	uint64_t counted_ns = samplers_counted_ns(session->samplers);
	uint64_t dropped_ns = MIN(session->screen.dropped_ns, counted_ns);
	TRY(run_account_close(session->profile, session->recorder, &session->launch,
			      counted_ns - dropped_ns, !session->is_partial && !dropped_ns,
			      samplers_are_polling(session->samplers)));
	return flush(session);
}

struct error *session_record(struct session *session, struct session_result *out)
{
	struct error *err = record(session);
	samplers_free(TAKE(session->samplers));
	if (err) {
		// The fault need not have been the file's, and a pipe's reader is waiting for its
		// end.
		error_free(session->writer ? flush(session) : NULL);
		error_free(output_file_close(&session->output));
		return err;
	}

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
	return session->launch.pid ? launch_wait(&session->launch, &session->relay) : 0;
}
