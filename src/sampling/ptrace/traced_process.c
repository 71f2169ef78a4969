#include "sampling/ptrace/traced_process.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/stat.h>

#include "base/clock.h"
#include "os/procfs.h"

static const uint64_t longest_hold_ns = 100 * NS_PER_MS, // for the recorder to read a thread
	longest_stay_ns = 10 * NS_PER_MS,		 // of threads that wait for another to stop
	following_ns = 500 * NS_PER_MS, // of blocked threads, after the last sample
	handover_ns = 5 * NS_PER_MS, handover_look_ns = 50 * NS_PER_US;

struct traced_process *traced_process_get(struct tracer *tracer, uint32_t pid)
{
	struct traced_process *process = id_table_get(&tracer->processes, pid);
	if (!process && (process = id_table_add(&tracer->processes, pid, sizeof(*process))))
		*process = (struct traced_process){.tracer = tracer, .pid = pid};
	return process;
}

static bool send_reply(const struct tracer *tracer, struct tracer_reply reply)
{
	return send(tracer->control_fd, &reply, sizeof(reply), MSG_DONTWAIT | MSG_NOSIGNAL) > 0;
}

static void refuse(const struct traced_process *process, uint32_t tid, enum reply_kind kind)
{
	send_reply(process->tracer, (struct tracer_reply){.kind = kind, .tid = tid});
}

struct tracee *traced_process_add(struct traced_process *process, uint32_t tid)
{
	struct tracee *tracee = id_table_add(&process->tracer->tracees, tid, sizeof(*tracee));
	if (!tracee)
		return NULL;
	*tracee = (struct tracee){.tid = tid, .process = process};
	LIST_INSERT_HEAD(&process->tracees, tracee, siblings);
	process->tracee_count++;
	if (tid == process->pid)
		process->leader = tracee;
	return tracee;
}

void traced_process_remove(struct tracee *tracee)
{
	struct traced_process *process = tracee->process;
	if (tracee->is_wanted)
		refuse(process, tracee->tid, REPLY_NOT_NOW);
	if (tracee == process->leader)
		process->leader = NULL;
	LIST_REMOVE(tracee, siblings);
	process->tracee_count--;
	id_table_remove(&process->tracer->tracees, tracee->tid);
	free(tracee);
}

/* NULL with errno set. */
static struct tracee *attach(struct traced_process *process, uint32_t tid)
{
	struct tracer *tracer = process->tracer;
	struct tracee *tracee = traced_process_add(process, tid);
	if (!tracee)
		return NULL;
	tracer->seizing_pid = process->pid;
	bool is_seized = tracee_seize(tid);
	tracer->seizing_pid = 0;
	if (!is_seized) {
		int errnum = errno;
		traced_process_remove(tracee);
		errno = errnum;
		return NULL;
	}
	AUTO(free) struct tracer_request *wait = id_table_get(&tracer->waits, tid);
	if (wait) {
		tracee_interrupt_wait(tracee, process->pid, wait->since, wait->runs);
		id_table_remove(&tracer->waits, tid);
	} else {
		tracee_interrupt(tracee);
	}
	return tracee;
}

void traced_process_attach_for_sample(struct traced_process *process, uint32_t tid)
{
	struct tracee *tracee = attach(process, tid);
	if (tracee)
		tracee->is_wanted = true;
	else
		refuse(process, tid, errno == EPERM ? REPLY_NOT_ALLOWED : REPLY_NOT_NOW);
}

/* A SIGCHLD that has a handler is no signal that tracing lets through. */
static bool may_be_sent_ignored_sigchld(uint32_t pid, uint32_t tid)
{
	char children[2];
	AUTO(close) int fd = procfs_open_thread(pid, tid, "children");
	if (fd >= 0 && !procfs_reread(fd, children, sizeof(children)))
		return false;
	SCOPED(buffer_fini) struct buffer buffer = {0};
	const char *status = procfs_read(tid, "status", &buffer);
	uint64_t not_default = procfs_status_number(status, "SigCgt:", 16, 0) |
			       procfs_status_number(status, "SigIgn:", 16, 0);
	return status && !(not_default >> (SIGCHLD - 1) & 1);
}

/* Its folder of threads has a link for each, which spares listing them. */
static bool has_only_our_threads(const struct traced_process *process)
{
	char path[32];
	struct stat folder;
	snprintf(path, sizeof(path), "/proc/%u/task", process->pid);
	return stat(path, &folder) == 0 && folder.st_nlink == 2 + process->tracee_count + 1;
}

/* Stops the threads, other than the leader, that are not traced yet. Gives the reason if it cannot,
 * and otherwise REPLY_STOPPED. */
static enum reply_kind attach_others(struct traced_process *process)
{
	if (has_only_our_threads(process))
		return REPLY_STOPPED;
	SCOPED(vec_fini) pid_list threads = {0};
	if (!procfs_list_threads(process->pid, &threads) || !threads.count)
		return REPLY_NOT_NOW;
	vec_each(tid, &threads) {
		if (*tid == process->pid || id_table_get(&process->tracer->tracees, *tid))
			*tid = 0;
		else if (may_be_sent_ignored_sigchld(process->pid, *tid))
			return REPLY_UNSAFE_CHILDREN;
	}
	vec_each(tid, &threads)
		if (*tid && !attach(process, *tid) && errno != ESRCH)
			return REPLY_NOT_NOW;
	return REPLY_STOPPED;
}

/* REPLY_NOT_NOW while one has yet to stop, and so could still start a thread. */
static enum reply_kind check_others(const struct traced_process *process)
{
	const struct tracee *tracee;
	LIST_FOREACH(tracee, &process->tracees, siblings) {
		if (tracee->call.blind_restarts > 1)
			return REPLY_UNSAFE_WAIT;
		if (tracee->state == TRACEE_STOPPING)
			return REPLY_NOT_NOW;
	}
	return REPLY_STOPPED;
}

static void work_towards_leader(struct traced_process *process, uint64_t now)
{
	// Another thread has become the leader, by an exec.
	if (process->leader) {
		process->wants_leader = false;
		return refuse(process, process->pid, REPLY_NOT_NOW);
	}
	enum reply_kind verdict = check_others(process);
	if (verdict == REPLY_STOPPED) {
		verdict = attach_others(process);
		if (verdict == REPLY_STOPPED)
			verdict = check_others(process);
		else
			process->others_stay_until = 0;
	}
	if (verdict == REPLY_NOT_NOW && now < process->others_stay_until)
		return;
	process->wants_leader = false;
	if (verdict != REPLY_STOPPED)
		return refuse(process, process->pid, verdict);
	process->others_stay_until = now + longest_stay_ns;
	process->others_followed_until = now + following_ns;
	traced_process_attach_for_sample(process, process->pid);
}

void traced_process_request_stop(struct traced_process *process, uint32_t tid, uint64_t now)
{
	struct tracee *tracee = id_table_get(&process->tracer->tracees, tid);
	if (tracee && (tracee->call.state != CALL_LEFT_ALONE || tracee->exec.is_needed)) {
		refuse(process, tid, tracee->call.was_sampled ? REPLY_SAME_CALL : REPLY_NOT_NOW);
	} else if (tracee) {
		tracee->is_wanted = true;
		if (tracee->state == TRACEE_STOPPED)
			traced_process_offer(tracee, now);
		else if (tracee->state == TRACEE_FOLLOWED)
			tracee_interrupt(tracee);
	} else if (tracee_must_stay_traced()) {
		refuse(process, tid, REPLY_NOT_NOW);
	} else if (tid == process->pid) {
		process->wants_leader = true;
		process->others_stay_until = now + longest_stay_ns;
	} else if (may_be_sent_ignored_sigchld(process->pid, tid)) {
		refuse(process, tid, REPLY_UNSAFE_CHILDREN);
	} else {
		traced_process_attach_for_sample(process, tid);
	}
}

void traced_process_offer(struct tracee *tracee, uint64_t now)
{
	if (!tracee->is_wanted)
		return;
	tracee->is_wanted = false;
	if (!tracee->has_registers || tracee->is_job_stopped)
		return refuse(tracee->process, tracee->tid, REPLY_NOT_NOW);
	tracee->call.was_sampled = tracee->call.state == CALL_FINISHING;
	struct tracer_reply reply = {.kind = REPLY_STOPPED,
				     .tid = tracee->tid,
				     .thread = tracee->thread,
				     .held_until = now + longest_hold_ns,
				     .is_finishing_call = tracee->call.was_sampled};
	tracee->held_until = send_reply(tracee->process->tracer, reply) ? reply.held_until : 0;
}

/* Whether the leader has yet to take a signal that came while it was stopped. Another thread that
 * went on first would take it, and have its call cut. */
static bool leader_has_signal(uint32_t pid)
{
	SCOPED(buffer_fini) struct buffer buffer = {0};
	const char *status = procfs_read(pid, "status", &buffer);
	return procfs_status_number(status, "ShdPnd:", 16, 0) &
	       ~procfs_status_number(status, "SigBlk:", 16, 0);
}

/* What a process asks of all its threads but the leader, at one moment. */
struct follow_policy {
	uint64_t now;
	uint64_t stay_until;
	bool follows_all, follows_waits;
};

static struct follow_policy policy_for_others(const struct traced_process *process, uint64_t now)
{
	const struct tracee *leader = process->leader, *tracee;
	struct follow_policy policy = {
		.now = now,
		.follows_all = leader && !process->is_let_go,
		.follows_waits =
			now < process->others_followed_until && process->tracer->control_fd >= 0,
	};
	if (process->wants_leader || (leader && leader->is_wanted))
		policy.stay_until = process->others_stay_until;
	else if (leader && leader->state == TRACEE_STOPPED)
		policy.stay_until = leader->held_until;
	if (leader || policy.stay_until || now > process->leader_left_at + handover_ns)
		return policy;
	LIST_FOREACH(tracee, &process->tracees, siblings) {
		if (tracee->state == TRACEE_STOPPED) {
			policy.stay_until =
				leader_has_signal(process->pid) ? now + handover_look_ns : 0;
			break;
		}
	}
	return policy;
}

/* Until the recorder is gone, or the process needs to be without a tracer. */
static bool stays_traced(const struct tracee *tracee)
{
	struct traced_process *process = tracee->process;
	if (!tracee_must_stay_traced())
		return false;
	process->is_let_go |= tracee_starts_own_tracer(tracee) ||
			      (tracee->exec.has_begun && !tracee->exec.is_needed);
	return !process->is_let_go && process->tracer->control_fd >= 0;
}

/* Gives the time by which it must be looked at again. */
static uint64_t advance_tracee(struct tracee *tracee, const struct follow_policy *policy)
{
	uint64_t now = policy->now, deadline = tracee->call.deadline ?: UINT64_MAX;
	bool is_followed_wait = policy->follows_waits && tracee->call.state == CALL_RESTARTS;
	bool is_needed = stays_traced(tracee) || policy->follows_all || is_followed_wait ||
			 tracee_needs_tracer(tracee, now);
	if (tracee->state == TRACEE_STOPPED) {
		uint64_t until = MAX(policy->stay_until, tracee->held_until);
		if (now < until)
			return until;
		if (tracee->process->is_let_go && tracee_starts_own_tracer(tracee) &&
		    tracee->process->tracee_count > 1)
			return now + handover_look_ns;
		if (!is_needed) {
			tracee_detach(tracee);
			traced_process_remove(tracee);
			return UINT64_MAX;
		}
		tracee_follow(tracee);
	}
	// One that is being sent back to its wait gets there first.
	bool is_unneeded =
		!is_needed && (tracee->is_in_call || tracee->call.state == CALL_LEFT_ALONE);
	if (tracee->state == TRACEE_FOLLOWED &&
	    (is_unneeded || (now >= deadline && tracee->is_in_call)))
		tracee_interrupt(tracee);
	if (tracee->state != TRACEE_FOLLOWED)
		return UINT64_MAX;
	return MIN(now < deadline ? deadline : UINT64_MAX,
		   is_followed_wait ? tracee->process->others_followed_until : UINT64_MAX);
}

uint64_t traced_process_advance(struct traced_process *process, uint64_t now)
{
	if (process->wants_leader)
		work_towards_leader(process, now);
	uint64_t next = process->wants_leader ? process->others_stay_until : UINT64_MAX;
	if (process->leader) {
		uint64_t due = advance_tracee(process->leader, &(struct follow_policy){.now = now});
		next = MIN(next, due);
		process->leader_left_at = now;
	}
	struct follow_policy policy = policy_for_others(process, now);
	for (struct tracee *tracee = LIST_FIRST(&process->tracees), *after; tracee;
	     tracee = after) {
		after = LIST_NEXT(tracee, siblings);
		uint64_t due =
			tracee == process->leader ? UINT64_MAX : advance_tracee(tracee, &policy);
		next = MIN(next, due);
	}
	if (!process->tracee_count && !process->wants_leader) {
		id_table_remove(&process->tracer->processes, process->pid);
		free(process);
	}
	return next;
}
