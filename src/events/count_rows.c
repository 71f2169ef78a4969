#include "events/count_rows.h"

#include <sys/utsname.h>

#include "base/clock.h"
#include "base/text/text.h"
#include "events/machine.h"
#include "os/job/own_job.h"
#include "profile/writer.h"

struct error *count_rows_add_fact(struct profile *profile, const char *key, const char *value)
{
	return profile_add_fact(profile, profile->runs.count - 1, key, value);
}

static struct error *add_constants(struct profile *profile)
{
	for (const struct machine_constant *constant = machine_constants; constant->name;
	     constant++) {
		char text[32];
		double value = constant->read();
		// A whole number reads the same in any locale.
		snprintf(text, sizeof(text), "%.0f", value);
		if (value > 0)
			TRY(count_rows_add_fact(profile, constant->name, text));
	}
	return NULL;
}

struct error *count_rows_begin_run(struct profile *profile, const char *command, uint32_t pid,
				   const char *name)
{
	struct launcher_job job = own_job_find();
	struct utsname system = {0};
	uname(&system);
	struct profile_run run = {.start_time = clock_now(),
				  .start_unix_ns = clock_read(CLOCK_REALTIME),
				  .flags = PROFILE_RUN_FINISHED,
				  .job_size = job.size};
	struct profile_process process = {.start_time = run.start_time,
					  .run = profile->runs.count,
					  .pid = pid,
					  .rank = job.rank};
	TRY(profile_intern_string(profile, command, &run.command));
	TRY(profile_intern_string(profile, "sonde " SONDE_VERSION, &run.recorder));
	TRY(profile_intern_string(profile, system.machine, &run.arch));
	TRY(profile_intern_string(profile, job.id, &run.job));
	TRY(profile_intern_string(profile, name, &process.name));
	TRY(profile_intern_string(profile, system.nodename, &process.host));
	process.command_line = run.command;
	if (!vec_push(&profile->runs, run) || !vec_push(&profile->processes, process))
		return error_no_memory();
	return process.run ? NULL : add_constants(profile);
}

struct error *count_rows_add_process(struct profile *profile, uint32_t parent, uint32_t pid,
				     uint64_t start_time)
{
	struct profile_process process = profile->processes.items[parent];
	process.parent_pid = process.pid;
	process.pid = pid;
	process.start_time = start_time;
	process.command_line = 0;
	return vec_push(&profile->processes, process) ? NULL : error_no_memory();
}

static bool has_event(const struct profile *profile, const struct profile_event *event)
{
	vec_each(known, &profile->events)
		if (known->name == event->name && known->domain == event->domain)
			return true;
	return false;
}

/* One event can be in two groups. Joining profiles would add up rows of one name. */
static struct error *add_event(struct profile *profile, const char *name, enum event_domain domain,
			       enum profile_unit unit)
{
	struct profile_event event = {.unit = unit};
	TRY(profile_intern_string(profile, event_domain_names[domain], &event.domain));
	TRY(profile_intern_string(profile, name, &event.name));
	for (unsigned copy = 2; has_event(profile, &event); copy++) {
		AUTO(free) char *numbered = text_format("%s#%u", name, copy);
		TRY(numbered ? profile_intern_string(profile, numbered, &event.name)
			     : error_no_memory());
	}
	return vec_push(&profile->events, event) ? NULL : error_no_memory();
}

struct error *count_rows_add_events(struct profile *profile, const struct event_list *events,
				    const struct counters *counters)
{
	for (uint32_t i = 0; i < events->events.count; i++)
		TRY(add_event(profile, events->events.items[i].name, counters_domain(counters, i),
			      events->events.items[i].unit));
	for (enum usage_kind kind = 0; kind < USAGE_KINDS; kind++)
		TRY(add_event(profile, usage_names[kind].name, EVENT_DOMAIN_ALL,
			      usage_names[kind].unit));
	return NULL;
}

struct error *count_rows_add(struct profile *profile, uint32_t thread, uint32_t event,
			     struct reading reading, const char *unavailable)
{
	struct profile_count count = {
		.value = reading.value,
		.enabled_ns = reading.enabled_ns,
		.running_ns = reading.running_ns,
		.run = profile->runs.count - 1,
		.event = event,
		.process = thread == NO_INDEX ? NO_INDEX : profile->threads.items[thread].process,
		.thread = thread,
	};
	TRY(profile_intern_string(profile, unavailable, &count.unavailable));
	return vec_push(&profile->counts, count) ? NULL : error_no_memory();
}

struct error *count_rows_add_note(struct profile *profile, const char *reason, const char *format,
				  ...)
{
	AUTO(free) char *text = TEXT_FORMAT_ARGUMENTS(format);
	return text ? profile_add_note(profile, profile->runs.count - 1, reason, text, NULL)
		    : error_no_memory();
}

struct error *count_rows_add_metrics(struct profile *profile, const struct metric_table *table)
{
	vec_each(metric, &table->metrics) {
		if (metric->is_built_in)
			continue;
		AUTO(free)
		char *line = text_format("%s[%s]=%s#%s", metric->name, metric->unit,
					 metric->formula, metric->description);
		TRY(line ? count_rows_add_fact(profile, FACT_METRIC, line) : error_no_memory());
	}
	return NULL;
}

struct error *count_rows_read_metrics(const struct profile *profile, struct metric_table *table)
{
	// Every rank of a job has the same lines.
	AUTO(free) bool *seen = calloc(profile->strings.count, sizeof(bool));
	if (!seen)
		return error_no_memory();
	vec_each(fact, &profile->facts) {
		if (seen[fact->value] || !text_equal(profile_text(profile, fact->key), FACT_METRIC))
			continue;
		seen[fact->value] = true;
		const char *line = profile_text(profile, fact->value);
		TRY(metric_table_parse(table, (struct bytes){(const uint8_t *)line, strlen(line)},
				       "the profile's metrics"));
	}
	return NULL;
}

struct error *count_rows_save(struct profile *profile, int fd, const char *name)
{
	AUTO(profile_writer_free) struct profile_writer *writer = NULL;
	TRY(profile_writer_new(profile, fd, name, &writer));
	return profile_writer_flush(writer);
}

bool profile_is_counts(const struct profile *profile)
{
	vec_each(event, &profile->events)
		if (event->period)
			return false;
	return profile->counts.count && !profile->stacks.count;
}
