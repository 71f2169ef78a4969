#include "analysis/parallel/job_notes.h"

#include <signal.h>

#include "base/text/buffer_text.h"
#include "base/text/figure.h"
#include "base/text/number_list.h"
#include "base/text/text.h"
#include "events/count_rows.h"
#include "os/job/own_job.h"

enum {
	MAX_RANGES_NAMED = 20,
	MAX_JOB_SIZE = 1 << 22,
	MAX_LIST_WORK = 1 << 25, // a list of recorded ranks is read once for each rank
};

typedef VEC(uint32_t) rank_list;

static int compare_ranks(const void *left, const void *right)
{
	return COMPARE(*(const uint32_t *)left, *(const uint32_t *)right);
}

/* "rank 3" or "ranks 0-2, 7", from ranks in order. */
static void put_ranks(struct buffer *text, const rank_list *ranks)
{
	const uint32_t *at = ranks->items, *end = at + ranks->count;
	buffer_put_text(text, *at == end[-1] ? "rank " : "ranks ");
	for (int named = 0; at < end && named < MAX_RANGES_NAMED; named++, at++) {
		uint32_t first = *at;
		while (at + 1 < end && at[1] <= at[0] + 1)
			at++;
		buffer_put_text(text, named ? ", " : "");
		buffer_put_decimal(text, first);
		if (*at != first) {
			buffer_put_u8(text, '-');
			buffer_put_decimal(text, *at);
		}
	}
	if (at < end) {
		buffer_put_text(text, " and ");
		buffer_put_decimal(text, end - at);
		buffer_put_text(text, " more");
	}
}

static struct error *note_ranks(struct profile *profile, const rank_list *ranks, const char *reason,
				const char *what, const char *advice)
{
	if (!ranks->count)
		return NULL;
	SCOPED(buffer_fini) struct buffer text = {0};
	buffer_put_text(&text, what);
	put_ranks(&text, ranks);
	if (!buffer_text(&text))
		return error_no_memory();
	return profile_add_note(profile, 0, reason, buffer_text(&text), advice);
}

/* A launcher sends these to the other ranks once one has died. */
static bool ends_jobs(uint32_t signal)
{
	return signal == SIGTERM || signal == SIGKILL || signal == SIGINT || signal == SIGHUP;
}

/* The cause comes first. The clocks of hosts differ, so a crash counts for more than the time. */
static int compare_killed(const void *left, const void *right)
{
	const struct killed_run *a = left, *b = right;
	if (ends_jobs(a->signal) != ends_jobs(b->signal))
		return ends_jobs(a->signal) - ends_jobs(b->signal);
	return COMPARE(a->end, b->end) ?: COMPARE(a->rank, b->rank);
}

struct error *job_find_killed(const struct profile *profile, killed_runs *out)
{
	if (!vec_resize(out, profile->runs.count))
		return error_no_memory();
	for (uint32_t i = 0; i < out->count; i++) {
		const struct profile_run *run = &profile->runs.items[i];
		out->items[i] = (struct killed_run){.end = run->start_unix_ns + run->duration_ns,
						    .signal = run->signal,
						    .rank = NO_INDEX};
	}
	for (uint32_t i = profile->processes.count; out->items && i--;)
		out->items[profile->processes.items[i].run].rank = profile->processes.items[i].rank;
	uint32_t kept = 0;
	vec_each(run, out)
		if (run->signal)
			out->items[kept++] = *run;
	out->count = kept;
	vec_sort(out, compare_killed);
	return NULL;
}

static struct error *note_killed(struct profile *profile, const rank_list *ranks)
{
	if (!ranks->count)
		return NULL;
	SCOPED(vec_fini) killed_runs killed = {0};
	TRY(job_find_killed(profile, &killed));
	SCOPED(buffer_fini) struct buffer text = {0};
	buffer_put_text(&text, "killed by a signal: ");
	put_ranks(&text, ranks);
	const struct killed_run *first = killed.items;
	if (first && first->rank != NO_INDEX) {
		const char *name = sigabbrev_np((int)first->signal);
		buffer_put_text(&text, "; it began with signal ");
		buffer_put_decimal(&text, first->signal);
		if (name) {
			buffer_put_text(&text, " (SIG");
			buffer_put_text(&text, name);
			buffer_put_u8(&text, ')');
		}
		buffer_put_text(&text, " in rank ");
		buffer_put_decimal(&text, first->rank);
	}
	if (!buffer_text(&text))
		return error_no_memory();
	return profile_add_note(profile, 0, "killed-ranks", buffer_text(&text),
				"all up to then is used");
}

struct rank_lists {
	uint32_t *rank_of_run; // that of its first process, which is NO_INDEX for a launcher
	rank_list present, unfinished, killed, repeated, missing;
	bool has_other_unfinished;
};

static void rank_lists_fini(struct rank_lists *lists)
{
	free(lists->rank_of_run);
	vec_fini(&lists->present);
	vec_fini(&lists->unfinished);
	vec_fini(&lists->killed);
	vec_fini(&lists->repeated);
	vec_fini(&lists->missing);
}

static struct error *count_runs(struct rank_lists *lists, const struct profile *profile)
{
	uint32_t *ranks = lists->rank_of_run =
		malloc((profile->runs.count + 1ULL) * sizeof(*ranks));
	if (!ranks)
		return error_no_memory();
	memset(ranks, 0xff, profile->runs.count * sizeof(*ranks));
	for (uint32_t i = profile->processes.count; i--;)
		ranks[profile->processes.items[i].run] = profile->processes.items[i].rank;
	vec_each(fact, &profile->facts) // the later rounds of a repeated count are no other ranks
		if (text_equal(profile_text(profile, fact->key), FACT_REPEAT) &&
		    !text_equal(profile_text(profile, fact->value), "0"))
			ranks[fact->run] = NO_INDEX;
	bool stored = true;
	for (uint32_t i = 0; i < profile->runs.count; i++) {
		bool finished = profile->runs.items[i].flags & PROFILE_RUN_FINISHED;
		if (ranks[i] == NO_INDEX) {
			lists->has_other_unfinished |= !finished;
			continue;
		}
		stored = stored && vec_push(&lists->present, ranks[i]) &&
			 (finished || vec_push(&lists->unfinished, ranks[i])) &&
			 (!profile->runs.items[i].signal || vec_push(&lists->killed, ranks[i]));
	}
	vec_sort(&lists->present, compare_ranks);
	vec_sort(&lists->unfinished, compare_ranks);
	vec_sort(&lists->killed, compare_ranks);
	for (uint32_t i = 1; i < lists->present.count; i++)
		if (lists->present.items[i] == lists->present.items[i - 1])
			stored = stored && vec_push(&lists->repeated, lists->present.items[i]);
	return stored ? NULL : error_no_memory();
}

static const char *find_fact(const struct profile *profile, const char *key)
{
	vec_each(fact, &profile->facts)
		if (text_equal(profile_text(profile, fact->key), key))
			return profile_text(profile, fact->value);
	return NULL;
}

static struct error *find_missing(struct rank_lists *lists, const struct profile *profile)
{
	uint32_t size = 0;
	vec_each(run, &profile->runs)
		size = MAX(size, MIN(run->job_size, MAX_JOB_SIZE));
	// A launcher that tells no size still numbers its ranks from 0.
	if (!size && lists->present.count)
		size = MIN(*vec_last(&lists->present), MAX_JOB_SIZE);
	AUTO(free) bool *seen = calloc(size + 1ULL, sizeof(bool));
	if (!seen)
		return error_no_memory();
	vec_each(process, &profile->processes)
		seen[MIN(process->rank, size)] = true;
	const char *wanted = find_fact(profile, FACT_RECORDED_RANKS);
	if (wanted && (uint64_t)size * strlen(wanted) > MAX_LIST_WORK)
		return NULL;
	for (uint32_t rank = 0; rank < size; rank++)
		if (!seen[rank] && (!wanted || number_list_has(wanted, rank)) &&
		    !vec_push(&lists->missing, rank))
			return error_no_memory();
	return NULL;
}

static struct error *note_missing_parts(struct profile *profile)
{
	uint64_t missing_ns = 0;
	vec_each(run, &profile->runs)
		missing_ns = MAX(missing_ns, run->missing_ns);
	if (!missing_ns)
		return NULL;
	AUTO(free)
	char *text = text_format("the files for %s of this rotating recording are missing",
				 figure_ns(missing_ns).text);
	return text ? profile_add_note(profile, 0, "missing-files", text,
				       "the figures are those of the others")
		    : error_no_memory();
}

struct error *job_add_notes(struct profile *profile, bool is_whole_job)
{
	SCOPED(rank_lists_fini) struct rank_lists lists = {0};
	TRY(count_runs(&lists, profile));
	if (is_whole_job || find_fact(profile, FACT_WHOLE_JOB))
		TRY(find_missing(&lists, profile));
	TRY(note_missing_parts(profile));
	if (lists.has_other_unfinished)
		TRY(profile_add_note(
			profile, 0, "unfinished",
			"the recording is unfinished: its recorder was killed or still runs",
			"all up to its last flush is used"));
	TRY(note_ranks(profile, &lists.unfinished, "unfinished",
		       "unfinished, as when killed or still running: ",
		       "all up to the last flush is used"));
	TRY(note_killed(profile, &lists.killed));
	TRY(note_ranks(profile, &lists.repeated, "repeated-ranks",
		       "recorded more than once: ", "the recordings are added up"));
	return note_ranks(profile, &lists.missing, "missing-ranks",
			  "missing: ", "the figures are those of the other ranks");
}

static bool makes_incomplete(const char *reason)
{
	return text_equal(reason, "unfinished") || text_equal(reason, "killed-ranks") ||
	       text_equal(reason, "repeated-ranks") || text_equal(reason, "missing-ranks") ||
	       text_equal(reason, "missing-files") || text_equal(reason, "repeat-crashed");
}

struct error *job_why_incomplete(const struct profile *profile, char **out)
{
	SCOPED(buffer_fini) struct buffer text = {0};
	uint32_t signal = profile->runs.count == 1 ? profile->runs.items[0].signal : 0;
	// SIGINT and SIGTERM are how a server's run is meant to end.
	if (signal && signal != SIGINT && signal != SIGTERM) {
		buffer_put_text(&text, "the program was killed by signal ");
		buffer_put_decimal(&text, signal);
	}
	vec_each(note, &profile->notes) {
		if (!makes_incomplete(profile_text(profile, note->reason)))
			continue;
		buffer_put_text(&text, text.size ? "; " : "");
		buffer_put_text(&text, profile_text(profile, note->text));
	}
	if (!buffer_text(&text))
		return error_no_memory();
	*out = text.size ? (char *)TAKE(text.data) : NULL;
	return NULL;
}
