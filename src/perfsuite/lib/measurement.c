#include "perfsuite/lib/measurement.h"

#include <errno.h>
#include <sys/resource.h>

#include "base/text/text.h"
#include "perfsuite/export.h"
#include "perfsuite/output.h"

struct error *measurement_new(const struct ps_config *config, struct self_sampler *sampler,
			      struct measurement **out)
{
	AUTO(free) struct measurement *measurement = malloc(sizeof(*measurement));
	if (!measurement)
		return error_no_memory();
	*measurement = (struct measurement){.config = config, .sampler = sampler, .tid = gettid()};
	if (!sampler)
		TRY(counters_open(&config->events, COUNT_THIS_THREAD, 0, &measurement->counters));
	*out = TAKE(measurement);
	return NULL;
}

void measurement_free(struct measurement *measurement)
{
	counters_free(measurement->counters);
	free(measurement);
}

static uint64_t nanoseconds(struct timeval time)
{
	return time.tv_sec * NS_PER_SECOND + time.tv_usec * NS_PER_US;
}

static struct error *read_now(const struct measurement *measurement, struct interval_sums *out)
{
	// Asking for the thread's clock brings the kernel's account up to date.
	clock_read(CLOCK_THREAD_CPUTIME_ID);
	struct rusage usage = {0};
	getrusage(RUSAGE_THREAD, &usage);
	out->ns[WALL_CLOCK] = clock_now();
	out->ns[USER_CLOCK] = nanoseconds(usage.ru_utime);
	out->ns[SYSTEM_CLOCK] = nanoseconds(usage.ru_stime);
	if (measurement->counters && !counters_read(measurement->counters, out->readings))
		return error_system(errno, "reading the counters");
	return NULL;
}

/* Brings the sum of a running measurement up to now. */
static struct error *advance(struct measurement *measurement)
{
	struct interval_sums now = {0}, *before = &measurement->at_resume;
	TRY(read_now(measurement, &now));
	for (size_t i = 0; i < CLOCKS; i++)
		measurement->sum.ns[i] += now.ns[i] - before->ns[i];
	for (uint32_t i = 0; i < measurement->config->names.count; i++)
		reading_add_between(&measurement->sum.readings[i], before->readings[i],
				    now.readings[i]);
	*before = now;
	return NULL;
}

struct error *measurement_resume(struct measurement *measurement)
{
	if (measurement->sampler)
		TRY(self_sampler_switch_on(measurement->sampler));
	TRY(read_now(measurement, &measurement->at_resume));
	measurement->state = RUNNING;
	return NULL;
}

struct error *measurement_suspend(struct measurement *measurement)
{
	TRY(advance(measurement));
	if (measurement->sampler)
		self_sampler_switch_off(measurement->sampler);
	measurement->state = SUSPENDED;
	return NULL;
}

void measurement_clear(struct measurement *measurement)
{
	measurement->sum = (struct interval_sums){0};
	measurement->began = time(NULL);
	if (measurement->sampler)
		self_sampler_forget(measurement->sampler);
}

struct error *measurement_read(struct measurement *measurement, long long *values)
{
	if (measurement->state == RUNNING)
		TRY(advance(measurement));
	for (uint32_t i = 0; i < measurement->config->names.count; i++) {
		double value = reading_scaled(measurement->sum.readings[i]);
		bool is_known = !counters_unavailable(measurement->counters, i) && !isnan(value);
		values[i] = is_known ? (long long)value : -1;
	}
	return NULL;
}

struct saving {
	const struct measurement *measurement;
	const char *prefix;
	bool is_one_of_many;
};

/* The document has one report. `profile` is NULL if that is of counts. */
static struct error *save(const struct saving *saving, struct ps_document *document,
			  struct profile *profile)
{
	const struct measurement *measurement = saving->measurement;
	struct ps_report *report = document->reports.items;
	report->generator = PS_GENERATOR;
	report->run.command = program_invocation_short_name;
	report->run.pid = getpid();
	report->run.thread = saving->is_one_of_many ? measurement->number : NO_INDEX;
	report->run.wall_seconds = (double)measurement->sum.ns[WALL_CLOCK] / NS_PER_SECOND;
	report->run.user_seconds = (double)measurement->sum.ns[USER_CLOCK] / NS_PER_SECOND;
	report->run.system_seconds = (double)measurement->sum.ns[SYSTEM_CLOCK] / NS_PER_SECOND;

	// TAU changes the annotation before each file.
	struct ps_settings settings = {.prefix = saving->prefix};
	TRY(ps_settings_complete(&settings));
	TRY(ps_describe_here(document, &settings, measurement->began));
	AUTO(free)
	char *stem = ps_file_stem(settings.prefix ?: "", &report->run, saving->is_one_of_many);
	AUTO(free) char *companion = NULL;
	if (!stem)
		return error_no_memory();
	if (!profile)
		return ps_save_report(report, &settings, stem);
	profile->runs.items[0].duration_ns = measurement->sum.ns[WALL_CLOCK];
	TRY(ps_create_companion(stem, true, &companion));
	report->companion = text_base_name(companion);
	struct error *err = ps_fill_companion(companion, profile, measurement->tid)
				    ?: ps_save_report(report, &settings, stem);
	// The program may try again, and must then get the same names.
	if (err)
		unlink(companion);
	return err;
}

static struct error *save_profile(void *context, struct profile *profile)
{
	const struct saving *saving = context;
	SCOPED(ps_document_fini) struct ps_document document = {0};
	struct ps_sampling sampling =
		ps_sampling_as_configured(saving->measurement->config, profile);
	struct ps_scope scope = {.children = true, .tid = saving->measurement->tid};
	TRY(ps_reports_of_samples(profile, scope, &sampling, &document));
	return save(saving, &document, profile);
}

static struct error *save_counts(const struct saving *saving)
{
	const struct measurement *measurement = saving->measurement;
	const struct ps_config *config = measurement->config;
	SCOPED(ps_document_fini) struct ps_document document = {0};
	struct ps_report *report = ps_document_add_report(&document, PS_COUNTS);
	if (!report)
		return error_no_memory();
	report->class = config->class;
	report->domain = event_domain_names[config->domain];
	for (uint32_t i = 0; i < config->names.count; i++)
		if (!ps_report_add_count(report, config->names.items[i],
					 &config->events.events.items[i],
					 measurement->sum.readings[i],
					 counters_unavailable(measurement->counters, i)))
			return error_no_memory();
	return save(saving, &document, NULL);
}

struct error *measurement_save(const struct measurement *measurement, const char *prefix,
			       bool is_one_of_many)
{
	struct saving saving = {measurement, prefix && *prefix ? prefix : NULL, is_one_of_many};
	return measurement->sampler ? self_sampler_lend(measurement->sampler, save_profile, &saving)
				    : save_counts(&saving);
}
