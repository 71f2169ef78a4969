#include "sampling/session.h"

#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <sys/epoll.h>
#include <sys/stat.h>

#include "base/clock.h"
#include "base/log.h"
#include "os/own_process.h"
#include "os/resource_errors.h"
#include "sampling/leftover_children.h"
#include "sampling/permissions.h"
#include "sampling/recording_file.h"
#include "sampling/run_totals.h"
#include "sampling/sampler_set.h"

static const uint64_t review_interval_ns = 100 * NS_PER_MS;

struct session {
	struct record_options options;
	struct signal_relay relay;
	struct launch launch;
	struct rotating_files rotation;
	struct recording_file *file, *previous; // the second is being finished, or NULL
	struct recorder *recorder;
	struct sampler_set *samplers;
	struct leftover_children leftovers;
	int epoll_fd;

	uint64_t flush_at, review_at, resume_at, rotate_at, end_at;
	uint64_t stored_cpu_ns; // in earlier files
	uint32_t lasting_notes; // the first so many hold for all files
	bool is_paused, awaits_resume, is_over, was_asked_to_end;
	bool is_partial; // the samples do not span exactly the launched program's life
};

void session_free(struct session *session)
{
	if (!session)
		return;
	launch_fini(&session->launch);
	sampler_set_free(session->samplers);
	recording_file_free(session->previous);
	recorder_free(session->recorder);
	recording_file_free(session->file);
	rotating_files_fini(&session->rotation);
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

static struct error *open_file(struct session *session, const char *name,
			       struct recording_file **out)
{
	struct rotating_files *rotation =
		session->rotation.place.folder ? &session->rotation : NULL;
	return recording_file_new(&session->options, name, rotation, out);
}

static struct error *open_output(struct session *session)
{
	const struct record_options *options = &session->options;
	vec_each(pid, &options->pids)
		TRY(process_access_check(*pid));
	if (options->is_whole_system)
		TRY(permission_for_whole_system());
	struct procfs_stat first;
	const char *name = record_options_subject(options, &first);
	session->rotation.most_kept = options->kept_files;
	if (options->rotate_ns && !options->take_part)
		TRY(job_output_place(options->job, options->output, name,
				     &session->rotation.place));
	return open_file(session, name, &session->file);
}

struct error *session_new(const struct record_options *options, struct session **out)
{
	TRY(permission_for_recording());
	AUTO(session_free) struct session *session = calloc(1, sizeof(*session));
	if (!session)
		return error_no_memory();
	session->options = *options;
	session->options.paused |= options->delay_ns != 0;
	session->epoll_fd = session->relay.fd = session->relay.witness_fd = -1;
	own_process_fill_closed_streams();
	mode_t own_mask = umask(0), mask = own_mask | permission_umask(options);
	umask(mask);
	// Before signals are blocked, since opening a named pipe waits for its reader.
	TRY(open_output(session));
	TRY(signal_relay_open(&session->relay));
	umask(own_mask);
	if (options->command)
		TRY(launch_prepare(&session->launch, options->command, &session->relay,
				   sampler_set_parent_helper(options)));
	umask(mask);
	own_process_prepare_to_record();
	own_process_give_up_streams();
	TRY(watch_signals(session));
	struct profile *profile = session->file->profile;
	TRY(run_totals_begin(profile, options));
	struct recorder_options recording = {.symbols = options->symbols,
					     .heeds_program = !options->is_whole_system,
					     .has_touches = options->memory,
					     .job = options->job,
					     .ranks = options->ranks};
	TRY(recorder_new(&recording, &session->recorder));
	TRY(recorder_write_to(session->recorder, profile, NULL));
	TRY(sampler_set_new(&session->options, session->recorder, profile, &session->launch,
			    session->epoll_fd, &session->samplers));
	*out = TAKE(session);
	return NULL;
}

struct error *session_start(struct session *session, int *status)
{
	const struct record_options *options = &session->options;
	struct profile_run *run = &session->file->profile->runs.items[0];
	uint64_t now = run->start_time = clock_now();
	run->start_unix_ns = clock_read(CLOCK_REALTIME);
	session->rotate_at = options->rotate_ns ? now + options->rotate_ns : NEVER;
	session->resume_at = options->delay_ns ? now + options->delay_ns : NEVER;
	session->end_at =
		options->duration_ns ? now + options->delay_ns + options->duration_ns : NEVER;
	session->is_paused = options->paused;
	session->is_partial = options->paused || !options->command || options->rotate_ns;
	struct error *err = options->command ? launch_release(&session->launch) : NULL;
	*status = err ? launch_ending(&session->launch).status : 0;
	return err;
}

static struct error *set_paused(struct session *session, bool paused)
{
	log_at(LOG_STEPS, paused ? "paused" : "sampling");
	session->is_paused = paused;
	session->is_partial = true;
	session->resume_at = NEVER;
	recorder_await_resume(session->recorder, session->awaits_resume = false);
	return sampler_set_pause(session->samplers, paused);
}

static struct error *take_signal(struct session *session, const struct relayed_signal *signal)
{
	if (signal->number == SIGNAL_FROM_DESCRIPTOR) {
		sampler_set_take_signal(session->samplers);
		return NULL;
	}
	if (signal->number == SIGCHLD) {
		if (launch_is_running(&session->launch) && launch_poll(&session->launch))
			session->review_at = 0;
		return NULL;
	}
	log_at(LOG_STEPS, "got signal %d", signal->number);
	if (signal_is_pause(signal) || (signal->number == SIGUSR1 && !session->launch.pid))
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
	struct profile_run *run = &session->file->profile->runs.items[0];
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
	SCOPED(vec_fini) pid_list processes = {0};
	bool is_unsure = !recorder_list_processes(session->recorder, &processes);
	vec_each(pid, &processes)
		if (procfs_is_alive(*pid))
			return true;
	return is_unsure;
}

static struct error *review(struct session *session, uint64_t now)
{
	session->review_at = now + review_interval_ns;
	if (session->launch.pid && !launch_poll(&session->launch)) {
		// Each time that we wake is taken from a program on our core.
		if (launch_patience_ms(&session->launch) < 0)
			session->review_at = NEVER;
		return NULL;
	}
	if (session->options.is_whole_system) {
		session->is_over = session->launch.pid || session->was_asked_to_end;
		session->review_at = NEVER;
		return NULL;
	}
	// A process that has just ended may have left a child that we have yet to hear of.
	bool has_just_ended = session->launch.pid && !session->leftovers.since;
	if (has_just_ended || !any_process_lives(session))
		TRY(sampler_set_flush(session->samplers));
	bool any_lives = any_process_lives(session);
	session->is_partial |= any_lives;
	session->is_over =
		!any_lives || session->was_asked_to_end ||
		(session->launch.pid &&
		 leftover_children_are_idle(&session->leftovers, session->launch.name,
					    sampler_set_time(session->samplers).counted_ns));
	return NULL;
}

/* A process can end the pause of --paused or --delay, but only for itself. */
static struct error *follow_resume(struct session *session)
{
	if (!recorder_take_resume_request(session->recorder) || !session->is_paused ||
	    session->awaits_resume)
		return NULL;
	recorder_await_resume(session->recorder, session->awaits_resume = true);
	return sampler_set_pause(session->samplers, false);
}

/* Once the samplers have sent their last for it. */
static struct error *end_file(struct session *session, bool is_last)
{
	struct profile *profile = session->file->profile;
	TRY(recorder_flush(session->recorder));
	struct sampled_time time = sampler_set_time(session->samplers);
	uint64_t filtered_ns = MIN(recorder_filtered_ns(session->recorder), time.counted_ns);
	// Each thread has begun a period, whose samples will be in the next file.
	uint64_t begun_ns = is_last ? 0
				    : 2 * profile->events.items[0].period *
					      recorder_thread_count(session->recorder);
	time.counted_ns =
		clock_excess(time.counted_ns, filtered_ns + session->stored_cpu_ns + begun_ns);
	TRY(run_totals_finish(profile, session->recorder, &session->launch, time,
			      !session->is_partial && !filtered_ns));
	session->stored_cpu_ns += profile->runs.items[0].user_ns + profile->runs.items[0].system_ns;
	return flush(session);
}

static struct error *wait_for_previous(struct session *session)
{
	AUTO(recording_file_free) struct recording_file *previous = TAKE(session->previous);
	return previous ? recording_file_wait(previous) : NULL;
}

static struct error *rotate(struct session *session, uint64_t now)
{
	// The present file grows until the last is done.
	if (session->previous && !session->previous->is_finished) {
		session->rotate_at = now + review_interval_ns;
		return NULL;
	}
	TRY(wait_for_previous(session));
	TRY(sampler_set_flush(session->samplers));
	TRY(sampler_set_leave_profile(session->samplers));
	TRY(end_file(session, false));
	AUTO(recording_file_free) struct recording_file *next = NULL;
	TRY(open_file(session, NULL, &next));
	TRY(run_totals_continue(next->profile, session->file->profile, session->lasting_notes));
	TRY(recording_file_end(session->file, session->recorder));
	TRY(recorder_forget_ended(session->recorder, now));
	session->previous = session->file;
	session->file = TAKE(next);
	struct error *err = recording_file_begin(session->file, session->recorder);
	recording_file_finish(session->previous, false);
	TRY(err);
	TRY(sampler_set_enter_profile(session->samplers, session->file->profile));
	uint64_t interval_ns = session->options.rotate_ns;
	session->rotate_at += (now - session->rotate_at) / interval_ns * interval_ns + interval_ns;
	return flush(session);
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
	if (now >= session->rotate_at && !session->is_over)
		return rotate(session, now);
	if (now < session->flush_at || session->is_over)
		return NULL;
	TRY(sampler_set_flush(session->samplers));
	TRY(flush(session));
	log_at(LOG_STEPS, "a flush took %" PRIu64 " us", (clock_now() - now) / NS_PER_US);
	return NULL;
}

static int sleep_ms(const struct session *session)
{
	uint64_t now = clock_now();
	uint64_t until = MIN(MIN(session->flush_at, session->review_at),
			     MIN(session->resume_at, session->end_at));
	until = MIN(MIN(until, session->rotate_at), sampler_set_wake_at(session->samplers));
	return (int)MIN(howmany(until - MIN(now, until), NS_PER_MS), INT_MAX);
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
	TRY(sampler_set_work(session->samplers));
	return keep_schedule(session);
}

static struct error *record(struct session *session)
{
	const struct record_options *options = &session->options;
	TRY(recording_file_begin(session->file, session->recorder));
	TRY(sampler_set_start(session->samplers, NULL));
	session->lasting_notes = session->file->profile->notes.count;
	if (!session->launch.pid && !options->duration_ns && !options->take_part)
		log_at(LOG_NOTICE, "recording; Ctrl-C ends it%s",
		       options->is_whole_system ? "" : ", and the program runs on");
	while (!session->is_over) {
		TRY(sleep_and_work(session));
		launch_follow_stop(&session->launch, &session->relay);
	}
	TRY(sampler_set_finish(session->samplers));
	return end_file(session, true);
}

struct error *session_record(struct session *session, struct session_result *out)
{
	struct error *err = record(session);
	sampler_set_free(TAKE(session->samplers));
	struct recording_file *file = session->file;
	if (err) {
		// The fault need not have been the file's, and a pipe's reader is waiting for its
		// end.
		error_free(file->writer ? flush(session) : NULL);
		error_free(output_file_close(&file->output));
		error_free(wait_for_previous(session));
		return err;
	}
	AUTO(error_free) struct error *earlier_failure = wait_for_previous(session);
	TRY(recording_file_end(file, session->recorder));
	recording_file_finish(file, true);
	TRY(recording_file_wait(file) ?: TAKE(earlier_failure));
	*out = (struct session_result){.profile = file->profile,
				       .path = session->rotation.place.folder ?: file->output.path,
				       .file_size = profile_writer_size(file->writer),
				       .file_count = session->rotation.opened_count};
	return NULL;
}

struct launch_ending session_wait(struct session *session)
{
	if (session->launch.pid)
		launch_wait(&session->launch, &session->relay);
	return launch_ending(&session->launch);
}
