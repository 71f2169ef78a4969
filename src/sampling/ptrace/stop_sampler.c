#include "sampling/ptrace/stop_sampler.h"

#include <errno.h>
#include <poll.h>
#include <sys/epoll.h>
#include <sys/socket.h>
#include <sys/sysinfo.h>

#include "base/clock.h"
#include "recorder/proc_scan.h"
#include "sampling/live_stack.h"
#include "sampling/ptrace/protocol.h"
#include "sampling/ptrace/stop_time.h"
#include "sampling/ptrace/tracee.h"
#include "sampling/ptrace/tracer.h"

enum {
	// Of a thread's time: what stops may take when we chose them, and when the user did.
	AUTO_STOP_PERCENT = 6,
	CHOSEN_STOP_PERCENT = 40,
	MOST_REQUESTS = 64, // a tick, so that their replies fit the socket
	PARTING_MS = 200,
	SPARED_PERIODS = 10,
};

// The kernel's part of a stop: an interrupt and the context switches.
static const uint64_t switching_ns = 35 * NS_PER_US;

// A thread's samples may lag so far behind its clock, since later ones can make up for it.
static const uint64_t least_spared_ns = 50 * NS_PER_MS;

static const uint64_t retry_ns = 100 * NS_PER_MS, longest_reply_ns = 2 * NS_PER_SECOND;

// Starting and ending the smallest program takes about three times the first.
static const uint64_t glance_period_ns = 150 * NS_PER_US, glancing_ns = 20 * NS_PER_MS;

/* A tracer that is still finishing a call is left to it, and a helper stays for its program. */
static void part_with_tracer(struct stop_sampler *sampler)
{
	shutdown(sampler->tracer_fd, SHUT_WR);
	if (sampler->tracer_pid > 0)
		poll(&(struct pollfd){.fd = sampler->tracer_fd}, 1, PARTING_MS);
	close_at(&sampler->tracer_fd);
}

static void stop_free(struct sampler *base)
{
	struct stop_sampler *sampler = (struct stop_sampler *)base;
	part_with_tracer(sampler);
	ticker_close(&sampler->ticker);
	ticker_close(&sampler->glances);
	task_poller_fini(&sampler->poller);
	id_map_fini(&sampler->leak_checkers.by_module_id);
	free(sampler);
}

static struct error *tracer_is_gone(void)
{
	return error_new(ERROR_OTHER, "the process that traces for Sonde, stack-tracer, has ended");
}

static struct error *ask(const struct stop_sampler *sampler, struct tracer_request request)
{
	return send(sampler->tracer_fd, &request, sizeof(request), MSG_NOSIGNAL) > 0
		       ? NULL
		       : tracer_is_gone();
}

/* LeakSanitizer checks from a child with no exit signal, which must find no other tracer on any
 * thread. Blocked threads stay traced for a while after their leader has been sampled. */
static bool could_break_leak_check(struct stop_sampler *sampler, const struct polled_thread *thread)
{
	if (thread->tid == thread->pid && thread->stat.exit_signal == 0)
		return true;
	const struct address_space *space =
		recorder_address_space(sampler->host->recorder, thread->pid);
	if (!space || !leak_checkers_in(&sampler->leak_checkers, space))
		return false;
	SCOPED(vec_fini) pid_list children = {0};
	bool is_unsure = !procfs_list_children(thread->pid, &children);
	struct procfs_stat stat;
	vec_each(child, &children)
		if (procfs_stat_of(*child, &stat) && stat.exit_signal == 0)
			return true;
	return is_unsure || (thread->tid == thread->pid && thread->stat.thread_count > 1);
}

/* The tracer will stop them too, and must know how much of their time-outs is left. */
static struct error *tell_of_waits(struct stop_sampler *sampler, uint32_t pid)
{
	id_table_each(struct polled_thread, thread, &sampler->poller.threads) {
		if (thread->pid != pid || thread->is_running ||
		    thread->sampling.told_runs == thread->sched.runs)
			continue;
		thread->sampling.told_runs = thread->sched.runs;
		TRY(ask(sampler, (struct tracer_request){.kind = REQUEST_WAITING,
							 .pid = pid,
							 .tid = thread->tid,
							 .since = thread->ran_at,
							 .runs = thread->sched.runs}));
	}
	return NULL;
}

static struct error *request_stop(struct stop_sampler *sampler, struct polled_thread *thread)
{
	if (thread->stat.is_32bit || could_break_leak_check(sampler, thread))
		return stop_time_skip(sampler, thread,
				      thread->stat.is_32bit ? SKIP_32_BIT : SKIP_LEAK_CHECKER);
	if (thread->tid == thread->pid && thread->stat.thread_count > 1)
		TRY(tell_of_waits(sampler, thread->pid));
	thread->sampling.requested_at = clock_now();
	return ask(sampler, (struct tracer_request){
				    .kind = REQUEST_STOP, .pid = thread->pid, .tid = thread->tid});
}

static struct error *poll_tasks(struct stop_sampler *sampler, bool thoroughly)
{
	uint64_t before_ns = sampler->poller.counted_ns;
	TRY(task_poller_tick(&sampler->poller, thoroughly));
	if (sampler->is_paused)
		sampler->paused_ns += sampler->poller.counted_ns - before_ns;
	return NULL;
}

/* One that has not had a CPU since our last visit would never get anywhere if we came again. */
static bool is_due(const struct polled_thread *thread, uint64_t now)
{
	const struct thread_sampling *own = &thread->sampling;
	return thread->is_running && !own->requested_at && now >= own->next_visit_at &&
	       thread->sched.cpu_ns >= own->spared_until_cpu_ns &&
	       schedstat_has_run(&own->sched_at_visit, &thread->sched);
}

static struct error *tick(struct stop_sampler *sampler)
{
	TRY(poll_tasks(sampler, false));
	uint64_t now = clock_now();
	unsigned running_count = 0, request_count = 0;
	id_table_each(struct polled_thread, thread, &sampler->poller.threads) {
		running_count += thread->is_running;
		if (now - thread->sampling.requested_at > longest_reply_ns)
			thread->sampling.requested_at = 0;
		if (sampler->is_paused)
			stop_weight_of_rest(thread, now);
		TRY(stop_time_send_runnable(sampler, thread, sampler->host->period_ns));
	}
	sampler->running_count = MIN(running_count, sampler->cpu_count);
	if (sampler->is_paused)
		return NULL;
	// Leaders first: the others have to stop for them anyway, and so stop only once.
	for (int leaders = 1; leaders >= 0; leaders--)
		id_table_each(struct polled_thread, thread, &sampler->poller.threads)
			if ((thread->tid == thread->pid) == leaders && is_due(thread, now) &&
			    request_count++ < MOST_REQUESTS)
				TRY(request_stop(sampler, thread));
	return NULL;
}

/* A call such as fallocate undoes its work when it is interrupted, and would never end if each
 * restart were stopped as soon. */
static void spare_restarted_call(struct polled_thread *thread, const struct stopped_thread *stopped,
				 uint64_t period_ns)
{
	struct thread_sampling *own = &thread->sampling;
	bool has_worked_in_vain = stopped->syscall >= 0 && stopped->syscall_result == -EINTR;
	own->spared_ns = has_worked_in_vain ? MAX(2 * own->spared_ns, period_ns / 8) : 0;
	own->spared_until_cpu_ns = thread->sched.cpu_ns + own->spared_ns;
}

static struct error *keep_pace(struct stop_sampler *sampler, struct polled_thread *thread,
			       uint64_t handling_ns)
{
	struct thread_sampling *own = &thread->sampling;
	uint64_t now = clock_now(), wanted_ns = sampler->host->period_ns;
	// All the others have stood still for as long as it took to get at their leader.
	bool stops_others = thread->tid == thread->pid && thread->stat.thread_count > 1;
	rate_limit_observe(&own->rate_limit,
			   stops_others ? now - own->requested_at : handling_ns + switching_ns);
	// We are one thread, and must have time left for all that run.
	uint64_t period_ns =
		MAX(wanted_ns,
		    MAX(rate_limit_period(&own->rate_limit, sampler->percent),
			2 * own->rate_limit.cost_ns * (stops_others ? 1 : sampler->running_count)));
	// The tick that follows comes half a period after this, on average.
	own->next_visit_at = now + period_ns - wanted_ns / 2;
	return period_ns > 2 * wanted_ns ? rate_limit_note_slowed(sampler->host->recorder) : NULL;
}

static struct error *take_sample(struct stop_sampler *sampler, struct polled_thread *thread,
				 const struct tracer_reply *reply)
{
	const struct sampler_host *host = sampler->host;
	uint64_t runs_before = thread->sched.runs, now = clock_now();
	struct live_stack stack;
	if (sampler->is_paused || !task_poller_count(&sampler->poller, thread))
		return NULL;
	TRY(live_stack_read(host, thread->pid, thread->tid, &reply->thread, &stack));
	if (clock_now() >= reply->held_until)
		return NULL;
	struct raw_sample *sample = &stack.event.sample;
	bool is_in_call = reply->thread.syscall >= 0;
	bool is_in_kernel = is_in_call || reply->thread.has_faulted;
	enum stop_place place = is_in_kernel ? STOP_IN_KERNEL : STOP_IN_USER_CODE;
	if (is_in_call && thread->sched.runs != runs_before && !reply->is_finishing_call)
		place = STOP_MAYBE_WAKING;
	sample->weight = stop_weight_of_sample(thread, place, host->period_ns, now);
	sample->cpu = thread->stat.cpu;
	sample->state = is_in_kernel ? PROFILE_STATE_SYSTEM : PROFILE_STATE_RUNNING;
	if (reply->thread.has_faulted)
		sample->syscall = PROFILE_PAGE_FAULT;
	*(is_in_call ? &sampler->system_ns : &sampler->user_ns) += sample->weight;
	spare_restarted_call(thread, &reply->thread, host->period_ns);
	if (reply->is_finishing_call)
		TRY(saved_sample_set(&thread->sampling.in_call, &stack.event));
	return sample->weight ? host->sink.take(host->sink.context, &stack.event) : NULL;
}

static struct error *take_stop(struct stop_sampler *sampler, struct polled_thread *thread,
			       const struct tracer_reply *reply)
{
	uint64_t began_ns = clock_read(CLOCK_THREAD_CPUTIME_ID);
	thread->sampling.in_call.event.tid = 0;
	thread->sampling.is_skipped = false;
	TRY(take_sample(sampler, thread, reply));
	thread->sampling.running_since = clock_now();
	return keep_pace(sampler, thread, clock_read(CLOCK_THREAD_CPUTIME_ID) - began_ns);
}

static struct error *take_refusal(struct stop_sampler *sampler, struct polled_thread *thread,
				  enum reply_kind kind)
{
	struct thread_sampling *own = &thread->sampling;
	uint64_t now = clock_now();
	if (kind == REPLY_SAME_CALL && own->in_call.event.tid && !sampler->is_paused) {
		uint64_t weight = stop_weight_of_rest(thread, now);
		return weight ? saved_sample_send(&own->in_call, now, weight, sampler->host->sink)
			      : NULL;
	}
	bool is_lasting = false;
	if (kind == REPLY_NOT_ALLOWED)
		TRY(skipped_time_note_refusal(sampler->host->recorder, thread->tid,
					      sampler->tracer_pid, &is_lasting));
	if (is_lasting) {
		own->next_visit_at = now + retry_ns;
		return stop_time_skip(sampler, thread, SKIP_NOT_ALLOWED);
	}
	if (kind == REPLY_UNSAFE_CHILDREN || kind == REPLY_UNSAFE_WAIT)
		TRY(stop_time_skip(sampler, thread,
				   kind == REPLY_UNSAFE_WAIT ? SKIP_WAIT : SKIP_CHILDREN));
	return keep_pace(sampler, thread, 0);
}

static struct error *take_reply(struct stop_sampler *sampler, const struct tracer_reply *reply)
{
	// So that the stack meets the mappings of its moment.
	TRY(sampler->host->catch_up(sampler->host->sink.context));
	struct polled_thread *thread = id_table_get(&sampler->poller.threads, reply->tid);
	if (thread && thread->sampling.requested_at) {
		TRY(reply->kind == REPLY_STOPPED ? take_stop(sampler, thread, reply)
						 : take_refusal(sampler, thread, reply->kind));
		thread->sampling.requested_at = 0;
	}
	return reply->kind == REPLY_STOPPED
		       ? ask(sampler,
			     (struct tracer_request){.kind = REQUEST_RELEASE, .tid = reply->tid})
		       : NULL;
}

static struct error *stop_work(struct sampler *base)
{
	struct stop_sampler *sampler = (struct stop_sampler *)base;
	struct tracer_reply reply;
	ssize_t size;
	while ((size = recv(sampler->tracer_fd, &reply, sizeof(reply), MSG_DONTWAIT)) ==
	       sizeof(reply))
		TRY(take_reply(sampler, &reply));
	if (size >= 0 || errno != EAGAIN)
		return tracer_is_gone();

	// While processes come and go within a tick, we look for them in between.
	ticker_run(&sampler->glances,
		   !sampler->is_paused &&
			   clock_now() - sampler->poller.brief_life_at < glancing_ns);
	if (ticker_is_due(&sampler->glances))
		TRY(task_poller_find_new(&sampler->poller));
	return ticker_is_due(&sampler->ticker) ? tick(sampler) : NULL;
}

static struct error *stop_follow(struct sampler *base, uint32_t pid, uint32_t tid)
{
	return task_poller_follow(&((struct stop_sampler *)base)->poller, pid, tid);
}

static struct error *stop_observe(struct sampler *base, const struct raw_event *event)
{
	const struct task_poller *poller = &((struct stop_sampler *)base)->poller;
	struct polled_thread *known = id_table_get(&poller->threads, event->tid);
	if (poller->sink.take)
		return NULL;
	if (known && event->kind == RAW_EXIT) {
		TRY(stop_time_settle(base, known));
		known->sampling.has_exited = true;
	}
	bool is_new = event->kind == RAW_FORK ||
		      (event->kind == RAW_EXEC && (!known || known->sampling.has_exited));
	return is_new ? stop_follow(base, event->pid, event->tid) : NULL;
}

static bool stop_takes(const struct sampler *base, uint32_t tid)
{
	const struct polled_thread *thread =
		id_table_get(&((const struct stop_sampler *)base)->poller.threads, tid);
	return thread && !thread->sampling.is_skipped;
}

static uint64_t stop_stopped_until(const struct sampler *base, uint32_t tid)
{
	const struct polled_thread *thread =
		id_table_get(&((const struct stop_sampler *)base)->poller.threads, tid);
	if (!thread)
		return 0;
	return thread->sampling.requested_at ? NEVER : thread->sampling.next_visit_at;
}

static struct error *trace_from_start(const struct stop_sampler *sampler, uint32_t pid)
{
	struct tracer_request request = {.kind = REQUEST_FIRST_STOP, .pid = pid, .tid = pid};
	struct tracer_reply reply;
	TRY(ask(sampler, request));
	if (TEMP_FAILURE_RETRY(recv(sampler->tracer_fd, &reply, sizeof(reply), 0)) != sizeof(reply))
		return tracer_is_gone();
	if (reply.kind != REPLY_STOPPED)
		return error_new(ERROR_OTHER, "the program cannot be traced");
	request.kind = REQUEST_RELEASE;
	return ask(sampler, request);
}

static struct error *stop_start(struct sampler *base)
{
	const struct sampler_host *host = ((struct stop_sampler *)base)->host;
	uint32_t pid = host->launch->pid;
	if (tracee_must_stay_traced())
		TRY(trace_from_start((struct stop_sampler *)base, pid));
	if (!pid || !host->maps)
		return NULL;
	TRY(proc_scan_announce_thread(pid, pid, host->sink));
	return stop_follow(base, pid, pid);
}

static struct error *stop_flush(struct sampler *base)
{
	struct stop_sampler *sampler = (struct stop_sampler *)base;
	TRY(poll_tasks(sampler, true));
	id_table_each(struct polled_thread, thread, &sampler->poller.threads)
		TRY(stop_time_send_missed(
			sampler, thread,
			MAX(SPARED_PERIODS * sampler->host->period_ns, least_spared_ns)));
	return NULL;
}

static struct error *stop_pause(struct sampler *base, bool paused)
{
	struct stop_sampler *sampler = (struct stop_sampler *)base;
	TRY(poll_tasks(sampler, true));
	id_table_each(struct polled_thread, thread, &sampler->poller.threads)
		TRY(stop_time_settle(sampler, thread));
	sampler->is_paused = paused;
	return NULL;
}

static struct error *stop_finish(struct sampler *base)
{
	const struct stop_sampler *sampler = (struct stop_sampler *)base;
	const struct sampler_host *host = sampler->host;
	TRY(skipped_time_add_notes(&sampler->skipped, 10 * host->period_ns, host->recorder));
	if (sampler->system_ns < sampler->user_ns / 10 + 10 * host->period_ns)
		return NULL;
	if (tracee_must_stay_traced())
		return recorder_note(
			host->recorder, "stops-in-calls", "perf_event needs no stops",
			"on AArch64 every system call is stopped twice, which adds to its time");
	return recorder_note(
		host->recorder, "stops-in-calls", "",
		"a stop takes microseconds to land, so system calls that follow each other closely are charged some of the time between them");
}

static void stop_add_time(const struct sampler *base, struct sampled_time *time)
{
	const struct stop_sampler *sampler = (const struct stop_sampler *)base;
	if (stop_sampler_is_alone(sampler))
		time->counted_ns += sampler->poller.counted_ns - sampler->paused_ns;
}

static struct error *set_up(struct stop_sampler *sampler)
{
	const struct sampler_host *host = sampler->host;
	struct launch *launch = host->launch;
	if (tracee_must_stay_traced() && !launch->pid)
		return error_new(
			ERROR_UNSUPPORTED,
			"on AArch64 the stop sampler could cut the system calls of a running "
			"process; start the program with sonde, or allow perf_event");
	if (launch->parent_helper_pid) {
		sampler->tracer_pid = launch->parent_helper_pid;
		sampler->tracer_fd = TAKE_FD(launch->parent_helper_fd);
	} else {
		TRY(tracer_start(&sampler->tracer_pid, &sampler->tracer_fd));
	}
	struct epoll_event wanted = {.events = EPOLLIN, .data.fd = -1};
	if (epoll_ctl(host->epoll_fd, EPOLL_CTL_ADD, sampler->tracer_fd, &wanted) != 0)
		return error_system(errno, "epoll");
	TRY(ticker_open(&sampler->ticker, host->period_ns, host->epoll_fd));
	TRY(ticker_open(&sampler->glances, glance_period_ns, host->epoll_fd));
	return launch->pid && host->maps ? task_finder_adopt_orphans(&sampler->poller.finder,
								     launch->parent_helper_pid)
					 : NULL;
}

struct error *stop_sampler_new(const struct sampler_host *host, struct sampler **out)
{
	static const struct sampler_ops ops = {
		.free = stop_free,
		.start = stop_start,
		.follow = stop_follow,
		.observe = stop_observe,
		.takes = stop_takes,
		.stopped_until = stop_stopped_until,
		.work = stop_work,
		.flush = stop_flush,
		.pause = stop_pause,
		.finish = stop_finish,
		.add_time = stop_add_time,
	};
	struct stop_sampler *sampler = malloc(sizeof(*sampler));
	if (!sampler)
		return error_no_memory();
	*sampler = (struct stop_sampler){
		.base = {&ops, NEVER},
		.host = host,
		.tracer_fd = -1,
		.ticker.fd = -1,
		.glances.fd = -1,
		.percent = host->options->sampler == SAMPLER_STOP ? CHOSEN_STOP_PERCENT
								  : AUTO_STOP_PERCENT,
		.cpu_count = get_nprocs(),
	};
	task_poller_init(&sampler->poller, host->recorder,
			 host->maps ? host->sink : (struct raw_sink){0});
	sampler->poller.thread_ends = stop_time_settle;
	sampler->poller.context = sampler;
	struct error *err = set_up(sampler);
	if (err)
		stop_free(&sampler->base);
	else
		*out = &sampler->base;
	return err;
}
