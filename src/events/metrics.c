#include "events/metrics.h"

#include <ctype.h>
#include <limits.h>

#include "base/io/file.h"
#include "base/text/lines.h"
#include "base/text/suggest.h"
#include "events/formula.h"
#include "events/machine.h"
#include "events/usage.h"

enum { LARGEST_FILE = 1 << 20, LONGEST_LINE = 4096 };

// clang-format off
static const struct metric built_in[] = {
	{"utilisation", "CPUs", "cpu-time / wall-time", .description = "CPUs kept busy, on average"},
	{"ipc", "", "instructions / cycles", .description = "Instructions per cycle"},
	{"frequency", "GHz", "cycles / task-clock / 1e9", .description = "Counted cycles per second on a CPU"},
	{"mips", "MIPS", "instructions / wall-time / 1e6", .description = "Instructions per second"},
	{"mflops", "MFLOPS", "PAPI_FP_OPS / wall-time / 1e6", .description = "Floating-point operations per second"},
	{"flops-per-cycle", "", "PAPI_FP_OPS / cycles", .description = "Floating-point operations per cycle"},
	{"branch-miss-ratio", "", "branch-misses / branches", .description = "Branches that were mispredicted"},
	{"cache-miss-ratio", "", "cache-misses / cache-references",
	 .description = "Accesses that missed the cache of cache-references"},
	{"cache-miss-bandwidth", "MB/s", "cache-misses * cache-line-bytes / wall-time / 1e6",
	 .description = "Lines fetched for the misses of cache-misses"},
	{"l1d-miss-ratio", "", "L1-dcache-load-misses / L1-dcache-loads",
	 .description = "Loads that missed the level 1 data cache"},
	{"l1d-bandwidth", "MB/s", "PAPI_L1_DCM * cache-line-bytes / wall-time / 1e6",
	 .description = "Lines fetched into the level 1 data cache"},
	{"llc-miss-ratio", "", "LLC-load-misses / LLC-loads",
	 .description = "Loads that missed the last-level cache"},
	// On AMD, dTLB-loads are only those that missed the first level.
	{"dtlb-miss-ratio", "", "dTLB-load-misses / L1-dcache-loads",
	 .description = "Loads that missed the data TLB"},
	{"frontend-stall-ratio", "", "stalled-cycles-frontend / cycles",
	 .description = "Cycles without an instruction to issue"},
	{"backend-stall-ratio", "", "stalled-cycles-backend / cycles", .description = "Cycles stalled in execution"},
};
// clang-format on

void metric_table_fini(struct metric_table *table)
{
	vec_fini(&table->metrics);
	arena_fini(&table->text);
}

static struct error *put(struct metric_table *table, struct metric metric)
{
	vec_each(known, &table->metrics) {
		if (strcasecmp(known->name, metric.name) == 0) {
			*known = metric;
			return NULL;
		}
	}
	if (table->metrics.count >= METRICS_MAX)
		return error_new(ERROR_LIMIT, "more than %d metrics", METRICS_MAX);
	return vec_push(&table->metrics, metric) ? NULL : error_no_memory();
}

struct error *metric_table_add_built_in(struct metric_table *table)
{
	for (size_t i = 0; i < COUNT_OF(built_in); i++) {
		struct metric metric = built_in[i];
		metric.is_built_in = true;
		TRY(put(table, metric));
	}
	return NULL;
}

static bool names_an_event(const char *name)
{
	for (const struct machine_constant *constant = machine_constants; constant->name;
	     constant++)
		if (strcasecmp(constant->name, name) == 0)
			return false;
	return usage_kind_of(name) == USAGE_KINDS;
}

struct gathering {
	struct event_list *events; // NULL to check only the syntax
	enum event_domain domain;
	struct error *err;
};

static double gather_event(void *context, const char *name)
{
	struct gathering *gathering = context;
	if (!gathering->events || gathering->err || !names_an_event(name))
		return 1;
	enum event_domain domain = EVENT_DOMAIN_PERMITTED;
	char bare[FORMULA_MAX_NAME + 1] = "";
	memcpy(bare, name, event_name_split(name, &domain));
	vec_each(event, &gathering->events->events)
		if (event_names_match(event->name, bare) &&
		    (domain == EVENT_DOMAIN_PERMITTED || domain == event->domain))
			return 1;
	gathering->err = event_list_add(gathering->events, name, gathering->domain);
	if (gathering->err && gathering->err->code == ERROR_NOT_FOUND && strchr(name, '-'))
		gathering->err = error_advise(gathering->err, "a minus needs spaces around it");
	return 1;
}

struct error *metric_add_events(const struct metric *metric, enum event_domain domain,
				struct event_list *events)
{
	struct gathering gathering = {.events = events, .domain = domain};
	double unused;
	struct error *err = formula_evaluate(metric->formula, gather_event, &gathering, &unused);
	error_keep_first(&err, gathering.err);
	return error_wrap(err, "metric %s", metric->name);
}

static char *trim(char *text)
{
	text += strspn(text, " \t");
	size_t length = strlen(text);
	while (length && isspace((unsigned char)text[length - 1]))
		text[--length] = '\0';
	return text;
}

static bool is_metric_name(const char *name)
{
	for (const char *c = name; *c; c++)
		if (!isalnum((unsigned char)*c) && !strchr("_-.", *c))
			return false;
	return *name;
}

/* Cuts the line up. A line without a metric leaves the name NULL. */
static struct error *split_line(char *line, struct metric *out)
{
	char *formula = trim(strsep(&line, "#"));
	if (!*formula)
		return NULL;
	char *unit = trim(strsep(&formula, "="));
	char *name = trim(strsep(&unit, "["));
	if (!formula || (unit && !text_ends_with(unit, "]")))
		return error_new(ERROR_DAMAGED, "expected NAME = FORMULA or NAME [UNIT] = FORMULA");
	if (!is_metric_name(name))
		return error_new(ERROR_DAMAGED,
				 "a metric's name is made of letters, digits and _-., not '%.40s'",
				 name);
	if (unit)
		unit[strlen(unit) - 1] = '\0';
	*out = (struct metric){.name = name,
			       .unit = unit ? trim(unit) : "",
			       .formula = trim(formula),
			       .description = line ? trim(line) : ""};
	return NULL;
}

struct origin {
	const char *name;
	bool is_asked_for;
	enum event_domain domain;
	struct event_list *events;
};

static struct error *parse_line(struct metric_table *table, struct bytes line,
				const struct origin *origin)
{
	if (line.size > LONGEST_LINE)
		return error_new(ERROR_LIMIT, "the line is longer than %d bytes", LONGEST_LINE);
	TRY(lines_check(line));
	char *copy = arena_copy(&table->text, line.data, line.size);
	if (!copy)
		return error_no_memory();
	// Text that is copied from a web page has no-break spaces.
	for (char *space = copy; (space = strstr(space, "\xc2\xa0"));)
		memset(space, ' ', 2);
	struct metric metric = {0};
	TRY(split_line(copy, &metric));
	if (!metric.name)
		return NULL;
	metric.is_asked_for = origin->is_asked_for;
	TRY(metric_add_events(&metric, origin->domain, origin->events));
	return put(table, metric);
}

static struct error *parse(struct metric_table *table, struct bytes text,
			   const struct origin *origin)
{
	for (struct lines lines = lines_of(text); lines_next(&lines);)
		TRY(error_wrap(parse_line(table, lines.line, origin), "%s:%u", origin->name,
			       (unsigned)lines.number));
	return NULL;
}

struct error *metric_table_parse(struct metric_table *table, struct bytes text, const char *source)
{
	return parse(table, text, &(struct origin){.name = source});
}

static struct error *read_file(struct metric_table *table, const struct origin *origin)
{
	SCOPED(buffer_fini) struct buffer text = {0};
	TRY(file_read(origin->name, LARGEST_FILE, &text));
	return parse(table, buffer_bytes(&text), origin);
}

struct error *metric_table_read(struct metric_table *table, const char *path,
				enum event_domain domain, struct event_list *events)
{
	return read_file(table, &(struct origin){.name = path,
						 .is_asked_for = true,
						 .domain = domain,
						 .events = events});
}

struct error *metric_table_read_own(struct metric_table *table)
{
	const char *config = getenv("XDG_CONFIG_HOME"), *home = getenv("HOME");
	char path[PATH_MAX] = "";
	if (config && *config)
		snprintf(path, sizeof(path), "%s/sonde/metrics", config);
	else if (home)
		snprintf(path, sizeof(path), "%s/.config/sonde/metrics", home);
	// One home serves nodes with different CPUs, so a name that is unknown here is no fault.
	return access(path, F_OK) == 0 ? read_file(table, &(struct origin){.name = path}) : NULL;
}

struct error *metric_table_find(const struct metric_table *table, const char *name,
				const struct metric **out)
{
	struct suggestions nearest = {.wanted = name};
	vec_each(metric, &table->metrics) {
		*out = metric;
		if (strcasecmp(metric->name, name) == 0)
			return NULL;
		suggestions_offer(&nearest, metric->name);
	}
	return suggestions_advise(&nearest,
				  error_new(ERROR_NOT_FOUND, "unknown metric '%s'", name));
}
