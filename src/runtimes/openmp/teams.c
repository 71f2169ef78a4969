#include "runtimes/openmp/teams.h"

#include "base/clock.h"

enum { MOST_PIECES = 256, FEWEST_KEPT = 128, MOST_OTHER_LEADERS = 16 };

static const uint64_t longest_window_ns = 1500 * NS_PER_MS, kept_ns = 2 * NS_PER_SECOND;
static const uint64_t shortest_piece_ns = NS_PER_MS, leading_ns = 500 * NS_PER_MS;

struct held_sample {
	struct profile_sample sample;
	uint8_t tag;
};

struct team_thread {
	uint32_t row, creator; // NO_INDEX if unknown
	uint64_t led_at;
	bool has_forked;
	sightings seen; // of one that has
	VEC(struct held_sample) held;
	struct worker_habits habits;
};

static void forget(struct teams *teams, struct team_thread *thread)
{
	id_table_remove(&teams->threads, thread->row);
	vec_fini(&thread->seen);
	vec_fini(&thread->held);
	free(thread);
}

void teams_fini(struct teams *teams)
{
	id_table_each(struct team_thread, thread, &teams->threads)
		forget(teams, thread);
	id_table_fini(&teams->threads);
	matching_fini(&teams->matching);
	region_stacks_fini(&teams->stacks);
}

static struct team_thread *thread_of(struct teams *teams, uint32_t row)
{
	struct team_thread *thread = id_table_get(&teams->threads, row);
	if (!thread && (thread = id_table_add(&teams->threads, row, sizeof(*thread))))
		*thread = (struct team_thread){.row = row, .creator = NO_INDEX};
	return thread;
}

struct error *teams_add_thread(struct teams *teams, uint32_t thread, uint32_t creator,
			       uint64_t time)
{
	struct team_thread *parent = thread_of(teams, creator), *child = thread_of(teams, thread);
	if (!parent || !child)
		return error_no_memory();
	parent->led_at = time;
	child->creator = creator;
	return NULL;
}

bool teams_is_leading(const struct teams *teams, uint32_t thread, uint64_t time)
{
	const struct team_thread *leader = id_table_get(&teams->threads, thread);
	return leader && leader->led_at && time < leader->led_at + leading_ns;
}

static struct sighting sighting_of(const struct teams *teams, const struct profile_sample *sample)
{
	const struct profile_event *event =
		&teams->stacks.profile->events.items[sample->activity.event];
	bool is_timed = event->unit == PROFILE_UNIT_NANOSECONDS;
	return (struct sighting){.time = sample->time,
				 .length_ns = is_timed ? sample->weight : shortest_piece_ns,
				 .stack = sample->activity.stack,
				 .joint = NO_INDEX};
}

/* They come nearly in order. */
static struct error *remember(struct team_thread *thread, struct sighting sighting)
{
	if (!vec_push(&thread->seen, sighting))
		return error_no_memory();
	struct sighting *at = vec_last(&thread->seen);
	for (; at > thread->seen.items && at[-1].time > sighting.time; at--)
		*at = at[-1];
	*at = sighting;
	return NULL;
}

static bool is_in_same_process(const struct teams *teams, uint32_t a, uint32_t b)
{
	const struct profile_thread *threads = teams->stacks.profile->threads.items;
	return threads[a].process == threads[b].process;
}

/* A runtime may lend a worker to another leader, and the creator of a thread that ran before the
 * recording is not known. */
static struct match match_with_others(struct teams *teams, struct team_thread *worker,
				      const struct sighting *sighting)
{
	struct match match = {NO_INDEX, NO_INDEX};
	unsigned tries = 0;
	id_table_each(struct team_thread, other, &teams->threads) {
		if (!other->has_forked || other == worker || other->row == worker->creator ||
		    !is_in_same_process(teams, other->row, worker->row))
			continue;
		match = matching_find(&teams->matching, &other->seen, sighting, &worker->habits);
		if (match.fork != NO_INDEX && other->row < worker->row)
			worker->creator = other->row;
		if (match.fork != NO_INDEX || ++tries == MOST_OTHER_LEADERS)
			return match;
	}
	return match;
}

static struct error *find_joint(struct teams *teams, struct team_thread *worker,
				struct sighting *sighting)
{
	const struct team_thread *creator = id_table_get(&teams->threads, worker->creator);
	struct match match = {NO_INDEX, NO_INDEX};
	if (creator)
		match = matching_find(&teams->matching, &creator->seen, sighting, &worker->habits);
	if (match.fork == NO_INDEX &&
	    (!creator || matching_body_of(&teams->matching, sighting->stack) != NO_INDEX))
		match = match_with_others(teams, worker, sighting);
	sighting->joint = NO_INDEX;
	return match.fork == NO_INDEX ? NULL
				      : region_stacks_joint(&teams->stacks, match.fork, match.joint,
							    &sighting->joint);
}

static struct error *write_under(struct teams *teams, struct held_sample held, uint32_t joint)
{
	uint32_t *stack = &held.sample.activity.stack;
	if (joint != NO_INDEX)
		TRY(region_stacks_graft(&teams->stacks, joint, *stack, stack));
	return teams->output.write(teams->output.context, &held.sample, held.tag);
}

/* One wait can begin at a region's barrier and go on in idleness, so it is placed piece by piece.
 */
static struct error *place_wait(struct teams *teams, struct team_thread *worker,
				struct held_sample held)
{
	uint64_t end = held.sample.time, start = end - MIN(end, held.sample.weight);
	uint64_t piece_ns = MAX(held.sample.weight / MOST_PIECES, shortest_piece_ns);
	struct sighting piece = sighting_of(teams, &held.sample);
	uint32_t joint = NO_INDEX;
	for (uint64_t at = start, written_until = start; at < end; at += piece.length_ns) {
		piece.length_ns = end - at < 2 * piece_ns ? end - at : piece_ns;
		piece.time = at + piece.length_ns / 2;
		TRY(find_joint(teams, worker, &piece));
		if (at > start && piece.joint != joint) {
			struct held_sample part = held;
			part.sample.time = at;
			part.sample.weight = at - written_until;
			held.sample.weight -= part.sample.weight;
			written_until = at;
			TRY(write_under(teams, part, joint));
		}
		joint = piece.joint;
	}
	return write_under(teams, held, joint);
}

static struct error *place(struct teams *teams, struct team_thread *worker, struct held_sample held)
{
	struct sighting sighting = sighting_of(teams, &held.sample);
	if (profile_state_is_wait(held.sample.activity.state))
		return place_wait(teams, worker, held);
	TRY(find_joint(teams, worker, &sighting));
	return write_under(teams, held, sighting.joint);
}

static struct error *settle_thread(struct teams *teams, struct team_thread *thread)
{
	// The workers of its nested regions will go under these.
	vec_each(sighting, &thread->seen) {
		const struct region_place *own = region_place_of(&teams->stacks, sighting->stack);
		if (own->root != NO_INDEX && own->fork != NO_INDEX && sighting->joint == NO_INDEX)
			TRY(find_joint(teams, thread, sighting));
	}
	vec_each(held, &thread->held)
		TRY(place(teams, thread, *held));
	thread->held.count = 0;
	return NULL;
}

static void drop_old_sightings(sightings *seen)
{
	uint32_t old = 0;
	while (old + FEWEST_KEPT < seen->count &&
	       seen->items[old].time + kept_ns < vec_last(seen)->time)
		old++;
	seen->count -= old;
	if (old)
		memmove(seen->items, seen->items + old, seen->count * sizeof(*seen->items));
}

static int by_row(const void *a, const void *b)
{
	return COMPARE(*(const uint32_t *)a, *(const uint32_t *)b);
}

struct error *teams_settle(struct teams *teams)
{
	SCOPED(vec_fini) VEC(uint32_t) rows = {0};
	uint64_t opened_at = teams->opened_at;
	teams->matching.stacks = &teams->stacks;
	teams->opened_at = 0;
	id_table_each(struct team_thread, thread, &teams->threads)
		if (!vec_push(&rows, thread->row) ||
		    (thread->has_forked && !matching_prepare(&teams->matching, &thread->seen)))
			return error_no_memory();
	// A creator comes before its workers.
	vec_sort(&rows, by_row);
	vec_each(row, &rows)
		TRY(settle_thread(teams, id_table_get(&teams->threads, *row)));
	id_table_each(struct team_thread, thread, &teams->threads) {
		uint64_t ended_at = teams->stacks.profile->threads.items[thread->row].end_time;
		if (ended_at && ended_at < opened_at)
			forget(teams, thread);
		else
			drop_old_sightings(&thread->seen);
	}
	return NULL;
}

struct error *teams_observe(struct teams *teams, const struct profile_sample *sample)
{
	TRY(region_stacks_update(&teams->stacks));
	bool has_fork = region_place_of(&teams->stacks, sample->activity.stack)->fork != NO_INDEX;
	struct team_thread *thread =
		has_fork ? thread_of(teams, sample->activity.thread)
			 : id_table_get(&teams->threads, sample->activity.thread);
	if (!thread)
		return has_fork ? error_no_memory() : NULL;
	thread->has_forked |= has_fork;
	thread->led_at = has_fork ? sample->time : thread->led_at;
	return thread->has_forked ? remember(thread, sighting_of(teams, sample)) : NULL;
}

struct error *teams_take(struct teams *teams, const struct profile_sample *sample, uint8_t tag)
{
	if (teams->opened_at && sample->time > teams->opened_at + longest_window_ns)
		TRY(teams_settle(teams));
	teams->opened_at = teams->opened_at ?: sample->time;
	// A wait is told of only when it ends, which is too late for the workers of its leader.
	bool is_wait = profile_state_is_wait(sample->activity.state);
	TRY(is_wait ? region_stacks_update(&teams->stacks) : teams_observe(teams, sample));
	if (region_place_of(&teams->stacks, sample->activity.stack)->root == NO_INDEX)
		return teams->output.write(teams->output.context, sample, tag);
	struct team_thread *worker = thread_of(teams, sample->activity.thread);
	if (!worker || !vec_push(&worker->held, (struct held_sample){*sample, tag}))
		return error_no_memory();
	struct team_thread *creator = id_table_get(&teams->threads, worker->creator);
	if (creator && !is_wait)
		creator->led_at = sample->time;
	return NULL;
}
