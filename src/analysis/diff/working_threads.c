#include "analysis/diff/working_threads.h"

#include <assert.h>

#include "analysis/parallel/parallel_state.h"
#include "analysis/view_totals.h"
#include "base/containers/huge_pages.h"
#include "base/containers/id_map.h"
#include "base/text/text.h"
#include "runtimes/openmp/names.h"

enum {
	WORKS_FROM_ONE_IN = 20, // of the busiest thread's work
	POOL_FROM_ONE_IN = 10,	// of all the work, for smaller threads together
	PEER_FROM_ONE_IN = 4,	// of the largest of those
	JOINS_FROM_ONE_IN = 10, // of a worker's work, in the same functions
	LASTS_FROM_ONE_IN = 50, // of the time in which any works
};

struct member {
	uint32_t thread, rank;
	uint64_t start, end;
	uint64_t work;	 // in code of the program's own
	uint64_t on_cpu; // or waiting for one
	uint64_t shared; // of a leader's work: what is in functions that its workers run too
	bool is_in_openmp;
};

/* The threads of one rank, or of a run without ranks, in the order of their start. */
struct team {
	struct member *first, *end;
};

enum module_role { MODULE_IS_OTHER, MODULE_IS_SYSTEM, MODULE_IS_BLAS };

struct counting {
	const struct view *view;
	struct parallel_states states;
	VEC(struct member) members;
	uint32_t *leader_of; // by thread that works: the first member of its team that does
	uint8_t *modules;    // enum module_role
	uint8_t *parts;
	bool has_blas, knows_shared_work;
};

static void counting_fini(struct counting *counting)
{
	parallel_states_fini(&counting->states);
	vec_fini(&counting->members);
	free(counting->leader_of);
	free(counting->modules);
}

static enum parallel_state state_of(const struct counting *counting, uint32_t stack)
{
	return counting->states.of_stack ? counting->states.of_stack[stack] : PARALLEL_COMPUTING;
}

/* Whether a stack has only one frame outside the system, which is in BLAS. Its pool spins there for
 * a while after it is loaded, even if it is never used. */
static bool is_in_blas_pool(const struct counting *counting, uint32_t row)
{
	const struct profile *profile = counting->view->profile;
	bool is_in_blas = false;
	for (struct profile_stack at = profile->stacks.items[row]; at.parent != NO_INDEX;
	     at = profile->stacks.items[at.parent]) {
		enum module_role role = counting->modules[profile->frames.items[at.frame].module];
		if (role == MODULE_IS_OTHER || (role == MODULE_IS_BLAS && is_in_blas))
			return false;
		is_in_blas |= role == MODULE_IS_BLAS;
	}
	return is_in_blas;
}

static struct error *classify_modules(struct counting *counting)
{
	const struct profile *profile = counting->view->profile;
	if (!(counting->modules = calloc(profile->modules.count + 1ULL, 1)))
		return error_no_memory();
	for (uint32_t i = 0; i < profile->modules.count; i++) {
		const char *name = profile_module_name(profile, i);
		if (module_is_system(name) || profile_module_is_state(profile, i))
			counting->modules[i] = MODULE_IS_SYSTEM;
		else if (strstr(name, "openblas"))
			counting->modules[i] = MODULE_IS_BLAS;
		counting->has_blas |= counting->modules[i] == MODULE_IS_BLAS;
	}
	return NULL;
}

/* Helpers spend their time in MPI's own code, in starting and ending, or in yielding. */
static bool is_work(const struct counting *counting, struct profile_activity activity)
{
	return (activity.state == PROFILE_STATE_RUNNING ||
		activity.state == PROFILE_STATE_SYSTEM) &&
	       state_of(counting, activity.stack) != PARALLEL_MPI &&
	       !(counting->has_blas && is_in_blas_pool(counting, activity.stack)) &&
	       !text_equal(profile_text(counting->view->profile, activity.syscall), "sched_yield");
}

static int compare_members(const void *left, const void *right)
{
	const struct member *a = left, *b = right;
	return COMPARE(a->rank, b->rank) ?: COMPARE(a->start, b->start) ?: COMPARE(a->thread, b->thread);
}

static struct error *list_members(struct counting *counting)
{
	const struct profile *profile = counting->view->profile;
	if (!vec_resize(&counting->members, profile->threads.count))
		return error_no_memory();
	for (uint32_t i = 0; i < profile->threads.count; i++) {
		const struct profile_thread *thread = &profile->threads.items[i];
		const struct profile_process *process = &profile->processes.items[thread->process];
		const struct profile_run *run = &profile->runs.items[process->run];
		uint64_t start = clock_since(thread->start_time, run->start_time);
		uint64_t end = thread->end_time ?: process->end_time;
		end = end ? clock_since(end, run->start_time) : run->duration_ns;
		counting->members.items[i] = (struct member){.thread = i,
							     .rank = process->rank,
							     .start = start,
							     .end = MAX(end, start + 1)};
	}
	view_each_total(total, counting->view) {
		struct member *member = &counting->members.items[total->activity.thread];
		member->work += is_work(counting, total->activity) ? total->weight : 0;
		member->on_cpu += total->weight - cost_of(total).blocked;
		member->is_in_openmp |=
			state_of(counting, total->activity.stack) == PARALLEL_OPENMP_WAIT &&
			total->activity.state == PROFILE_STATE_RUNNING;
	}
	vec_sort(&counting->members, compare_members);
	return NULL;
}

static bool team_next(const struct counting *counting, struct team *team)
{
	const struct member *end = counting->members.items + counting->members.count;
	team->first = team->end = team->end ?: counting->members.items;
	while (team->end < end && team->end->rank == team->first->rank)
		team->end++;
	return team->first < end;
}

/* The busiest thread works, whatever it does. */
static void choose_workers(struct counting *counting, struct team team)
{
	struct member *busiest = team.first, *leader = NULL;
	uint64_t all = 0, small = 0, largest_small = 0;
	for (struct member *at = team.first; at < team.end; at++) {
		all += at->work;
		if (at->work > busiest->work ||
		    (at->work == busiest->work && at->on_cpu > busiest->on_cpu))
			busiest = at;
	}
	uint64_t least = MAX(busiest->work / WORKS_FROM_ONE_IN, 1);
	for (const struct member *at = team.first; at < team.end; at++) {
		small += at->work < least ? at->work : 0;
		largest_small = MAX(largest_small, at->work < least ? at->work : 0);
	}
	if (small > all / POOL_FROM_ONE_IN)
		least = MAX(largest_small / PEER_FROM_ONE_IN, 1);
	for (struct member *at = team.first; at < team.end; at++) {
		if (at != busiest && at->work < least && !at->is_in_openmp)
			continue;
		counting->parts[at->thread] = THREAD_WORKS;
		leader = leader ?: at;
		counting->leader_of[at->thread] = leader - counting->members.items;
	}
}

struct function_work {
	uint32_t leader;
	uint64_t of_leader, of_others;
};

static struct error *sum_shared_work(struct counting *counting)
{
	const struct profile *profile = counting->view->profile;
	SCOPED(id_map_fini) struct id_map rows = {0};
	SCOPED(vec_fini) VEC(struct function_work) functions = {0};
	view_each_total(total, counting->view) {
		struct profile_activity at = total->activity;
		struct profile_stack stack = profile->stacks.items[at.stack];
		if (counting->parts[at.thread] != THREAD_WORKS || stack.parent == NO_INDEX ||
		    at.state != PROFILE_STATE_RUNNING)
			continue;
		uint32_t leader = counting->leader_of[at.thread];
		uint64_t key =
			(uint64_t)leader << 32 |
			profile_function_at(profile, profile->frames.items[stack.frame].location)
				->name;
		if (id_map_get(&rows, key) == NO_INDEX &&
		    !(id_map_set(&rows, key, functions.count) &&
		      vec_push(&functions, (struct function_work){.leader = leader})))
			return error_no_memory();
		assert(functions.items);
		struct function_work *function = &functions.items[id_map_get(&rows, key)];
		bool is_leader = counting->members.items[leader].thread == at.thread;
		*(is_leader ? &function->of_leader : &function->of_others) += total->weight;
	}
	vec_each(function, &functions)
		counting->members.items[function->leader].shared +=
			MIN(function->of_leader, function->of_others);
	return NULL;
}

/* A first thread often prepares the work, and then sleeps until the others have done it. It does
 * not if it has run while they did, or has run their code. */
static struct error *judge_leader(struct counting *counting, struct team team)
{
	const struct member *leader = NULL, *busiest = NULL;
	for (const struct member *at = team.first; at < team.end; at++) {
		if (counting->parts[at->thread] != THREAD_WORKS)
			continue;
		if (!leader)
			leader = at;
		else if (!busiest || at->on_cpu > busiest->on_cpu)
			busiest = at;
	}
	if (!busiest || leader->is_in_openmp || busiest->is_in_openmp)
		return NULL;
	const struct profile *profile = counting->view->profile;
	const struct profile_thread *thread = &profile->threads.items[leader->thread];
	uint64_t span = MAX(leader->end, busiest->end) - leader->start;
	if (thread->tid != profile->processes.items[thread->process].pid ||
	    (view_is_timed(counting->view) &&
	     leader->on_cpu + busiest->on_cpu > span + span / JOINS_FROM_ONE_IN))
		return NULL;
	if (!counting->knows_shared_work)
		TRY(sum_shared_work(counting));
	counting->knows_shared_work = true;
	if (leader->shared < MIN(leader->work / 2, busiest->work / JOINS_FROM_ONE_IN))
		counting->parts[leader->thread] = THREAD_LEADS;
	return NULL;
}

struct change {
	uint64_t time;
	int step;
};

static int compare_changes(const void *left, const void *right)
{
	const struct change *a = left, *b = right;
	return COMPARE(a->time, b->time) ?: COMPARE(a->step, b->step);
}

/* The most workers that live at once, other than for a moment. */
static struct error *count_team(const struct counting *counting, struct team team, uint32_t *out)
{
	SCOPED(vec_fini) VEC(struct change) changes = {0};
	for (const struct member *at = team.first; at < team.end; at++)
		if (counting->parts[at->thread] == THREAD_WORKS &&
		    !(vec_push(&changes, (struct change){at->start, 1}) &&
		      vec_push(&changes, (struct change){at->end, -1})))
			return error_no_memory();
	vec_sort(&changes, compare_changes);
	AUTO(free) uint64_t *time_with = calloc(changes.count / 2 + 1, sizeof(*time_with));
	if (!time_with)
		return error_no_memory();
	uint64_t all = 0;
	int64_t alive = 0;
	for (uint32_t i = 0; i + 1 < changes.count; i++) {
		alive += changes.items[i].step;
		uint64_t length = alive > 0 ? changes.items[i + 1].time - changes.items[i].time : 0;
		time_with[MAX(alive, 0)] += length;
		all += length;
	}
	*out = changes.count / 2;
	for (uint64_t time = time_with[*out]; *out > 1 && time <= all / LASTS_FROM_ONE_IN;)
		time += time_with[--*out];
	return NULL;
}

static bool is_kept(const struct counting *counting, struct team team)
{
	for (const struct member *at = team.first; at < team.end; at++)
		if (counting->view->kept_threads[at->thread])
			return true;
	return false;
}

struct error *working_threads_init(struct working_threads *working, const struct view *view)
{
	uint32_t threads = view->profile->threads.count;
	*working = (struct working_threads){.parts = calloc(threads + 1ULL, 1)};
	SCOPED(counting_fini)
	struct counting counting = {.view = view,
				    .leader_of = huge_pages_calloc(threads, sizeof(uint32_t)),
				    .parts = working->parts};
	if (!working->parts || !counting.leader_of)
		return error_no_memory();
	if (threads > 1)
		TRY(parallel_states_init(&counting.states, view));
	TRY(classify_modules(&counting));
	TRY(list_members(&counting));
	for (struct team team = {0}; team_next(&counting, &team);) {
		// What has no rank comes last, and is the launcher if there are any.
		bool is_rank = team.first->rank != NO_INDEX;
		if (!is_kept(&counting, team) || (!is_rank && working->ranks))
			continue;
		working->ranks += is_rank;
		choose_workers(&counting, team);
	}
	for (struct team team = {0}; team_next(&counting, &team);) {
		uint32_t count;
		TRY(judge_leader(&counting, team));
		TRY(count_team(&counting, team, &count));
		working->count += count;
	}
	return NULL;
}

void working_threads_fini(struct working_threads *working)
{
	free(TAKE(working->parts));
}
