#include "report/wait_tables.h"

#include <inttypes.h>

#include "analysis/waits/object_kinds.h"
#include "report/records.h"
#include "report/text/table.h"

static const double worth_advice = 0.25;

struct place {
	const char *function, *file;
	uint32_t line;
};

static struct place place_of(const struct profile *profile, const struct wait_site *site)
{
	if (site->location == NO_INDEX)
		return (struct place){0};
	const struct profile_location *location = &profile->locations.items[site->location];
	return (struct place){.function = profile_text(
				      profile, profile_function_at(profile, site->location)->name),
			      .file = location->file ? profile_text(profile, location->file) : NULL,
			      .line = location->line};
}

static const char *holder_name(const struct profile *profile, const struct wait_site *site)
{
	return site->holder_thread == NO_INDEX ? NULL
					       : profile_thread_name(profile, site->holder_thread);
}

static struct figure address_of(const struct wait_site *site)
{
	return figure_format("%#" PRIx64, site->address);
}

static void add_counts(struct table *table, const struct wait_site *site)
{
	const char *bound = site->precision == WAIT_LOWER_BOUND ? ">=" : "";
	if (site->count)
		table_add_framed(table, TONE_PLAIN, site->precision == WAIT_ESTIMATED ? "~" : bound,
				 figure_count(site->count).text, "");
	else
		table_add(table, TONE_PLAIN, NULL);
	if (site->longest_ns)
		table_add_framed(table, TONE_PLAIN, bound, figure_ns(site->longest_ns).text, "");
	else
		table_add(table, TONE_PLAIN, NULL);
}

static void add_object(struct table *table, const struct wait_site *site)
{
	const char *kind = object_kind_names[site->kind];
	bool is_path = site->kind == PROFILE_OBJECT_FILE || site->kind == PROFILE_OBJECT_TERMINAL;
	char prefix[24];
	snprintf(prefix, sizeof(prefix), "%s ", kind);
	if (site->name && is_path)
		table_add(table, TONE_PLAIN, site->name);
	else if (site->name && site->kind == PROFILE_OBJECT_SOCKET)
		table_add_framed(table, TONE_PLAIN, "", site->name, " socket");
	else if (site->name || site->address)
		table_add_framed(table, TONE_PLAIN, prefix, site->name ?: address_of(site).text,
				 "");
	else if (site->kind == PROFILE_OBJECT_FILE)
		table_add(table, TONE_FAINT, "[other files]");
	else if (site->kind == PROFILE_OBJECT_THREAD)
		table_add(table, TONE_PLAIN, "end of thread");
	else if (site->kind == PROFILE_OBJECT_DESCRIPTOR)
		table_add(table, TONE_FAINT, "[unidentified]");
	else
		table_add(table, TONE_PLAIN, site->kind ? kind : NULL);
}

static void add_holder(struct table *table, const struct profile *profile,
		       const struct wait_site *site)
{
	char suffix[40] = "";
	if (site->holder_count > 1)
		snprintf(suffix, sizeof(suffix), " %u +%u", site->holder_tid,
			 site->holder_count - 1);
	else if (site->holder_count)
		snprintf(suffix, sizeof(suffix), " %u", site->holder_tid);
	if (site->holder_count)
		table_add_framed(table, TONE_PLAIN, "", holder_name(profile, site) ?: "thread",
				 suffix);
	else
		table_add(table, TONE_PLAIN, NULL);
}

static void add_place(struct table *table, const struct profile *profile,
		      const struct wait_site *site)
{
	struct place place = place_of(profile, site);
	table_add(table, TONE_PLAIN, place.function);
	table_add_source(table, TONE_FAINT, place.file, place.line);
}

static int most_blocked_first(const void *left, const void *right)
{
	const struct wait_site *a = *(const struct wait_site *const *)left,
			       *b = *(const struct wait_site *const *)right;
	return COMPARE(b->blocked_ns, a->blocked_ns) ?: COMPARE(a, b);
}

/* The rows that a table leaves out. */
struct rest {
	uint32_t count;
	uint64_t weight;
};

static bool leaves_out(struct rest *rest, struct wait_table_limits limits, size_t index,
		       uint64_t weight)
{
	bool is_left_out = index >= limits.rows || weight < limits.least_weight;
	rest->count += is_left_out;
	rest->weight += is_left_out ? weight : 0;
	return is_left_out;
}

static struct error *write_table(struct table *table, struct rest rest, const char *noun,
				 struct wait_table_limits limits, FILE *stream,
				 struct text_style style)
{
	bool tells_rest = rest.count && rest.weight >= limits.least_weight;
	if (table->cells.count || tells_rest)
		fputc('\n', stream);
	TRY(table_write(table, stream, style));
	if (tells_rest)
		paragraph_write(stream, style, NULL,
				"... and %s more row%s of %s, with %s; --threshold 0 lists all",
				figure_count(rest.count).text, plural(rest.count), noun,
				figure_ns(rest.weight).text);
	return NULL;
}

static struct error *write_waits(const struct view *view, const struct wait_sites *sites,
				 struct wait_table_limits limits, FILE *stream,
				 struct text_style style)
{
	SCOPED(vec_fini) VEC(const struct wait_site *) order = {0};
	const wait_site_list *list = limits.rows == UINT32_MAX ? &sites->sites : &sites->brief;
	vec_each(site, list)
		if (site->blocked_ns && !vec_push(&order, site))
			return error_no_memory();
	vec_sort(&order, most_blocked_first);
	SCOPED(table_fini) struct table table = {0};
	table_add_column(&table, "Blocked", CELL_FIGURE);
	table_add_column(&table, "Waits", CELL_FIGURE);
	table_add_column(&table, "Longest", CELL_FIGURE);
	table_add_column(&table, "Waiting in", CELL_FIGURE);
	table_add_column(&table, "For", CELL_PATH);
	table_add_column(&table, "Held by", CELL_WORDS);
	table_add_column(&table, "Function", CELL_NAME);
	table_add_column(&table, "Source", CELL_PATH);
	struct rest rest = {0};
	for (uint32_t i = 0; i < order.count; i++) {
		const struct wait_site *site = order.items[i];
		if (leaves_out(&rest, limits, i, site->blocked_ns))
			continue;
		table_add_time(&table, site->blocked_ns);
		add_counts(&table, site);
		table_add(&table, TONE_PLAIN, site->call ?: "unknown");
		add_object(&table, site);
		add_holder(&table, view->profile, site);
		add_place(&table, view->profile, site);
	}
	TRY(write_table(&table, rest, "waits", limits, stream, style));
	if (!table.cells.count || table_column_is_used(&table, 1))
		return NULL;
	paragraph_write(
		stream, style, NULL, "%s",
		view->profile->waits.count
			? "Waits are counted over the whole run, and not within --time or --region."
			: "This profile does not say what was waited for; `sonde record --wall` does.");
	return NULL;
}

static struct error *write_files(const struct view *view, const struct wait_sites *sites,
				 struct wait_table_limits limits, FILE *stream,
				 struct text_style style)
{
	SCOPED(table_fini) struct table table = {0};
	table_add_column(&table, "I/O time", CELL_FIGURE);
	table_add_column(&table, "Running", CELL_FIGURE);
	table_add_column(&table, "Blocked", CELL_FIGURE);
	table_add_column(&table, "Mostly in", CELL_FIGURE);
	table_add_column(&table, "File", CELL_PATH);
	table_add_column(&table, "Function", CELL_NAME);
	table_add_column(&table, "Source", CELL_PATH);
	struct rest rest = {0};
	uint64_t all_ns = 0, unidentified_ns = 0;
	vec_each(file, &sites->files) {
		all_ns += wait_site_weight(file);
		if (leaves_out(&rest, limits, file - sites->files.items, wait_site_weight(file)))
			continue;
		unidentified_ns += file->kind == PROFILE_OBJECT_DESCRIPTOR ? file->running_ns : 0;
		table_add_time(&table, wait_site_weight(file));
		table_add_time(&table, file->running_ns);
		table_add_time(&table, file->blocked_ns);
		table_add(&table, TONE_PLAIN, file->call);
		add_object(&table, file);
		add_place(&table, view->profile, file);
	}
	TRY(write_table(&table, rest, "I/O", limits, stream, style));
	if (share_of(unidentified_ns, all_ns) > worth_advice)
		paragraph_write(
			stream, style, NULL,
			"[unidentified] is I/O whose file could not be proved; `record --wall --sampler stop` names it.");
	return NULL;
}

struct error *wait_tables_write(const struct view *view, const struct wait_sites *sites,
				struct wait_table_limits limits, FILE *stream,
				struct text_style style)
{
	TRY(write_waits(view, sites, limits, stream, style));
	return write_files(view, sites, limits, stream, style);
}

static void write_holder_json(const struct view *view, const struct wait_site *site,
			      struct json *json)
{
	if (!site->holder_count) {
		json_null(json, "holder");
		return;
	}
	json_begin_object(json, "holder");
	json_unsigned(json, "tid", site->holder_tid);
	json_string(json, "name", holder_name(view->profile, site));
	json_number(json, "blocked", view_amount(view, site->holder_ns));
	json_unsigned(json, "others", site->holder_count - 1);
	json_end_object(json);
}

static void write_site_json(const struct view *view, const struct wait_site *site,
			    struct json *json)
{
	static const char *const precisions[] = {[WAIT_EXACT] = "exact",
						 [WAIT_ESTIMATED] = "estimate",
						 [WAIT_LOWER_BOUND] = "lower_bound"};
	struct place place = place_of(view->profile, site);
	records_begin_line(json);
	json_string(json, "syscall", site->call);
	json_string(json, "kind", object_kind_names[site->kind]);
	json_string(json, "object", site->name ?: site->address ? address_of(site).text : NULL);
	json_string(json, "name", place.function);
	json_string(json, "file", place.file);
	json_number(json, "line", place.line ? (double)place.line : NAN);
	json_number(json, "blocked", view_amount(view, site->blocked_ns));
	json_number(json, "running", view_amount(view, site->running_ns));
	json_number(json, "count", site->count ? (double)site->count : NAN);
	json_string(json, "count_is", site->count ? precisions[site->precision] : NULL);
	json_number(json, "longest", site->longest_ns ? view_amount(view, site->longest_ns) : NAN);
	write_holder_json(view, site, json);
	json_end_object(json);
}

void wait_tables_write_json(const struct view *view, const char *key, const wait_site_list *sites,
			    uint32_t most_rows, struct json *json)
{
	if (!sites->count)
		return;
	json_begin_array(json, key);
	for (uint32_t i = 0; i < MIN(sites->count, most_rows); i++)
		write_site_json(view, &sites->items[i], json);
	json_end_array(json);
}
