/* Threads that wait for a lock, asleep or spinning. */
#include "analysis/findings/finding.h"
#include "base/text/figure.h"

static struct error *describe(struct findings *findings, const struct places *places,
			      const struct place *place, struct finding *finding)
{
	(void)places;
	finding->kind = FINDING_LOCK;
	bool is_openmp = findings->time->kinds.of_stack[place->stack] == TIME_OPENMP_LOCK;
	const struct wait_site *site = finding_wait(
		findings, place, 1U << PROFILE_OBJECT_LOCK | 1U << PROFILE_OBJECT_RWLOCK);
	const char *name = site && !is_openmp ? site->name : NULL;
	struct figure holder = {""};
	if (site && site->holder_ns > site->blocked_ns / 4 * 3)
		holder = figure_format("; mostly thread %u holds it", site->holder_tid);
	finding->text = FINDING_TEXT(findings, "threads wait here for %s%s, for %s in all%s",
				     is_openmp ? "a critical section or a lock of OpenMP"
				     : name    ? "the lock "
					       : "a lock",
				     name ?: "", figure_ns(place->weight).text, holder.text);
	finding->advice =
		is_openmp
			? "Do less inside it, or use a reduction or a private copy for each thread."
			: "Hold the lock for less time, or split it into several.";
	finding->options = "--tree";
	return NULL;
}

static struct error *describe_global(struct findings *findings, const struct places *places,
				     const struct place *place, struct finding *finding)
{
	(void)places;
	finding->kind = FINDING_LOCK;
	finding->text =
		FINDING_TEXT(findings, "threads wait here for Python's global lock, for %s in all",
			     figure_ns(place->weight).text);
	finding->advice = "Only one thread runs Python code at a time: use processes, a library "
			  "that releases the lock, or a free-threaded Python.";
	finding->options = "--tree";
	return NULL;
}

struct error *find_locks(struct findings *findings)
{
	TRY(findings_add_kinds(findings, TIME_BIT(TIME_INTERPRETER_LOCK), describe_global));
	return findings_add_kinds(findings, TIME_BIT(TIME_LOCK) | TIME_BIT(TIME_OPENMP_LOCK),
				  describe);
}
