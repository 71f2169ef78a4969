#include "perfsuite/import.h"

#include <math.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/text/text.h"
#include "events/event.h"
#include "events/usage.h"
#include "perfsuite/import_frames.h"
#include "perfsuite/read.h"
#include "perfsuite/xml/tree.h"
#include "process/resolve.h"
#include "symbols/unknown_reason.h"

struct importer {
	struct profile *profile;
	struct frame_importer frames;
	struct id_map processes, threads, events;
};

static void importer_fini(struct importer *importer)
{
	frame_importer_fini(&importer->frames);
	id_map_fini(&importer->processes);
	id_map_fini(&importer->threads);
	id_map_fini(&importer->events);
	profile_free(importer->profile);
}

bool perfsuite_is(struct bytes file)
{
	return xml_begins_with(file, (const char *[]){"<hwpc", "<multihwpc", "<ps_hwpc", NULL});
}

static uint64_t nanoseconds(double seconds)
{
	return isnan(seconds) ? 0 : (uint64_t)(seconds * NS_PER_SECOND + 0.5);
}

/* The date has no zone. */
static uint64_t unix_ns_of(const char *date)
{
	struct tm parts = {0};
	return strptime(date ?: "", "%a %b %d %T %Y", &parts) && parts.tm_year >= 70
		       ? timegm(&parts) * NS_PER_SECOND
		       : 0;
}

static struct error *add_process(struct importer *importer, const struct ps_report *report,
				 uint32_t *out)
{
	struct profile *profile = importer->profile;
	const struct ps_run *from = &report->run;
	struct profile_process process = {.run = profile->runs.count,
					  .pid = from->pid == NO_INDEX ? 0 : from->pid,
					  .rank = from->rank};
	TRY(profile_intern_string(profile, from->host, &process.host));
	uint64_t key = (uint64_t)process.host << 32 | from->pid;
	*out = id_map_get(&importer->processes, key);
	if (*out != NO_INDEX && process.pid && profile->processes.items[*out].rank == from->rank)
		return NULL;

	struct profile_run run = {.start_unix_ns = unix_ns_of(from->date),
				  .flags = PROFILE_RUN_FINISHED};
	TRY(profile_intern_string(profile, from->command, &run.command));
	TRY(profile_intern_string(profile, "PerfSuite", &run.recorder));
	process.name = process.command_line = run.command;
	*out = profile->processes.count;
	return vec_push(&profile->runs, run) && vec_push(&profile->processes, process) &&
			       id_map_set(&importer->processes, key, *out)
		       ? NULL
		       : error_no_memory();
}

static struct error *add_thread(struct importer *importer, const struct ps_report *report,
				uint32_t *out)
{
	struct profile *profile = importer->profile;
	const struct ps_run *from = &report->run;
	struct profile_thread thread = {0};
	TRY(add_process(importer, report, &thread.process));
	uint64_t key = (uint64_t)thread.process << 32 | from->thread;
	if ((*out = id_map_get(&importer->threads, key)) != NO_INDEX)
		return NULL;

	const struct profile_process *process = &profile->processes.items[thread.process];
	struct profile_run *run = &profile->runs.items[process->run];
	run->duration_ns = MAX(run->duration_ns, nanoseconds(from->wall_seconds));
	run->user_ns += nanoseconds(from->user_seconds);
	run->system_ns += nanoseconds(from->system_seconds);
	// Samples of the wall clock do not say which of them were CPU time.
	if (!isnan(from->user_seconds) && !text_equal(report->event ?: "", "ITIMER_REAL"))
		run->flags |= PROFILE_RUN_CPU_TIME;
	thread.tid = from->thread == NO_INDEX ? process->pid : from->thread;
	thread.name = process->name;
	*out = profile->threads.count;
	return vec_push(&profile->threads, thread) && id_map_set(&importer->threads, key, *out)
		       ? NULL
		       : error_no_memory();
}

static struct error *add_event(struct importer *importer, const struct ps_report *report,
			       const char *name, uint64_t period, uint32_t *out)
{
	struct profile *profile = importer->profile;
	bool is_time = (report->kind != PS_COUNTS && ps_report_is_timer(report)) ||
		       event_names_match(name, "task-clock") ||
		       event_names_match(name, "cpu-clock");
	struct profile_event event = {
		.period = period, .unit = is_time ? PROFILE_UNIT_NANOSECONDS : PROFILE_UNIT_EVENTS};
	if (usage_kind_of(name) != USAGE_KINDS)
		event.unit = usage_names[usage_kind_of(name)].unit;
	// A clock that is counted runs on in the kernel.
	bool spans_domains = !period && event.unit == PROFILE_UNIT_NANOSECONDS;
	TRY(profile_intern_string(profile, name, &event.name));
	TRY(profile_intern_string(profile, spans_domains ? "all" : report->domain, &event.domain));
	uint64_t key = (uint64_t)event.name << 32 | event.domain;
	if ((*out = id_map_get(&importer->events, key)) != NO_INDEX)
		return NULL;
	if ((*out = profile->events.count) == UINT16_MAX)
		return error_new(ERROR_LIMIT, "%s: more than %d events", report->source,
				 UINT16_MAX);
	return vec_push(&profile->events, event) && id_map_set(&importer->events, key, *out)
		       ? NULL
		       : error_no_memory();
}

static struct error *add_count(struct importer *importer, const struct ps_report *report,
			       uint32_t thread, const struct ps_event *event)
{
	struct profile *profile = importer->profile;
	uint32_t process = profile->threads.items[thread].process;
	struct profile_count count = {.value = event->count,
				      .run = profile->processes.items[process].run,
				      .process = process,
				      .thread = thread};
	TRY(add_event(importer, report, event->name, 0, &count.event));
	TRY(profile_intern_string(profile, event->unavailable, &count.unavailable));
	return vec_push(&profile->counts, count) ? NULL : error_no_memory();
}

static struct error *add_time(struct importer *importer, const struct ps_report *report,
			      uint32_t thread, enum usage_kind kind, double seconds)
{
	struct ps_event event = {.name = usage_names[kind].name, .count = nanoseconds(seconds)};
	return isnan(seconds) ? NULL : add_count(importer, report, thread, &event);
}

static struct error *add_counts(struct importer *importer, const struct ps_report *report,
				uint32_t thread)
{
	const struct ps_run *run = &report->run;
	vec_each(event, &report->counts)
		TRY(add_count(importer, report, thread, event));
	TRY(add_time(importer, report, thread, USAGE_WALL_TIME, run->wall_seconds));
	return add_time(importer, report, thread, USAGE_CPU_TIME,
			run->user_seconds + run->system_seconds);
}

static struct error *add_total(struct profile *profile, struct profile_activity activity,
			       uint32_t frame, uint64_t samples, uint64_t period)
{
	TRY(profile_intern_stack(profile, STACK_CUT_NOT_RECORDED, &frame, 1, &activity.stack));
	return profile_add_total(profile,
				 &(struct profile_total){activity, samples, samples * period});
}

static struct error *add_samples(struct importer *importer, struct ps_report *report,
				 uint32_t thread)
{
	uint64_t period = MAX(report->period, 1) * (ps_report_is_timer(report) ? NS_PER_US : 1);
	uint32_t event, frame;
	TRY(add_event(importer, report, report->event, period, &event));
	TRY(frame_importer_add(&importer->frames, report));
	struct profile_activity activity = {.thread = thread, .event = event};
	uint64_t strays = report->total_samples;
	vec_each(sample, &report->samples) {
		TRY(add_total(importer->profile, activity, sample->frame, sample->count, period));
		strays -= sample->count;
	}
	if (!strays)
		return NULL;
	TRY(frame_importer_add_stray(&importer->frames, &frame));
	return add_total(importer->profile, activity, frame, strays, period);
}

static void number_ranks(struct profile *profile)
{
	vec_each(process, &profile->processes)
		if (process->rank != NO_INDEX || profile->processes.count == 1)
			return;
	vec_each(process, &profile->processes) {
		process->rank = process->run;
		profile->runs.items[process->run].job_size = profile->processes.count;
	}
}

static struct error *import_reports(struct importer *importer, struct ps_document *document,
				    bool only_raw)
{
	TRY(profile_new(&importer->profile));
	importer->frames.profile = importer->profile;
	vec_each(report, &document->reports) {
		uint32_t thread;
		if (only_raw && report->kind != PS_RAW)
			continue;
		TRY(add_thread(importer, report, &thread));
		TRY(report->kind == PS_COUNTS ? add_counts(importer, report, thread)
					      : add_samples(importer, report, thread));
	}
	number_ranks(importer->profile);
	return NULL;
}

struct error *perfsuite_import(struct bytes file, const char *path, struct profile **out)
{
	SCOPED(ps_document_fini) struct ps_document document = {0};
	SCOPED(importer_fini) struct importer importer = {0};
	TRY(ps_document_read(&document, file, path));
	TRY(import_reports(&importer, &document, false));
	*out = TAKE(importer.profile);
	return NULL;
}

void ps_sample_name(struct ps_sample *sample, const struct profile *profile, uint32_t frame)
{
	uint32_t row = profile->frames.items[frame].location;
	const struct profile_location *location = &profile->locations.items[row];
	const struct profile_function *function = profile_function_at(profile, row);
	bool is_named = function->name && !(function->flags & PROFILE_FUNCTION_UNNAMED);
	sample->function = is_named ? profile_text(profile, function->name) : PS_UNKNOWN;
	sample->file = location->file ? profile_text(profile, location->file) : PS_UNKNOWN;
	sample->line = location->line;
}

static void log_with_advice(enum log_level level, const char *subject, const char *text,
			    const char *advice)
{
	log_at(level, "%s%s%s%s%s", subject, *subject ? " " : "", text, *advice ? "; " : "",
	       advice);
}

static void log_warnings(const struct profile *profile)
{
	vec_each(note, &profile->notes)
		log_with_advice(LOG_NOTICE, "", profile_text(profile, note->text),
				profile_text(profile, note->advice));
	vec_each(module, &profile->modules) {
		const char *reason = profile_text(profile, module->symbol_reason);
		if (*reason)
			log_with_advice(unknown_is_missing_file(reason) ? LOG_NOTICE : LOG_STEPS,
					profile_text(profile, module->path),
					profile_text(profile, module->symbol_detail),
					profile_text(profile, module->symbol_advice));
	}
}

static struct error *take_names(struct ps_document *document, struct ps_report *report,
				const struct profile *profile)
{
	vec_each(sample, &report->samples)
		ps_sample_name(sample, profile, sample->frame);
	ps_report_join_lines(report);
	vec_each(sample, &report->samples)
		if (!(sample->file = arena_strdup(&document->text, sample->file)) ||
		    !(sample->function = arena_strdup(&document->text, sample->function)))
			return error_no_memory();
	return NULL;
}

struct error *ps_document_map(struct ps_document *document, const char *executable,
			      const struct symbol_settings *settings)
{
	SCOPED(importer_fini) struct importer importer = {.frames.executable = executable};
	TRY(import_reports(&importer, document, true));
	// Unless asked, what this machine happens to hold must not change a companion's names.
	struct resolve_options options = {
		.settings = settings, .again = executable || settings->mapper != MAPPER_BUILTIN};
	TRY(resolve_profile(importer.profile, &options));
	log_warnings(importer.profile);
	vec_each(report, &document->reports)
		if (report->kind == PS_RAW)
			TRY(take_names(document, report, importer.profile));
	return NULL;
}
