#include "report/counts_text.h"

#include "base/containers/interner.h"
#include "base/text/escape.h"
#include "base/text/text.h"
#include "report/text/table.h"

// A grid has up to five columns that say what a row is.
enum { GRID_FIGURES = TABLE_MAX_COLUMNS - 5 };

struct page {
	const struct counter_totals *totals;
	FILE *stream;
	struct text_style style;
};

static struct figure format_value(const struct counter_figure *figure, double value)
{
	struct figure out;
	if (figure->unavailable)
		return (struct figure){"unavailable"};
	if (figure->kind == FIGURE_METRIC)
		snprintf(out.text, sizeof(out.text),
			 value && (fabs(value) < 0.01 || fabs(value) > 1e12) ? "%.3g" : "%.3f",
			 value);
	else if (text_equal(figure->unit, "seconds"))
		snprintf(out.text, sizeof(out.text), "%.6f", value);
	else
		out = figure_count((uint64_t)(MIN(value, 0x1p63) + 0.5));
	return out;
}

static const char *short_unit(const struct counter_figure *figure)
{
	if (figure->unavailable || text_equal(figure->unit, "events"))
		return "";
	return text_equal(figure->unit, "seconds") ? "s" : figure->unit;
}

static void add_scaling(struct table *table, const struct counter_figure *figure)
{
	char text[128] = "";
	if (figure->counted_share < 1 && figure->kind == FIGURE_METRIC)
		snprintf(text, sizeof(text), "from scaled counts");
	else if (figure->counted_share < 1)
		snprintf(text, sizeof(text), "scaled from %s in %s of the time",
			 format_value(figure, figure->raw).text,
			 figure_percent(figure->counted_share).text);
	table_add(table, TONE_WARM, text);
}

static struct error *write_list(const struct page *page, const struct counted_scope *scope)
{
	SCOPED(table_fini) struct table table = {0};
	table_add_column(&table, "Value", CELL_FIGURE);
	table_add_column(&table, "", CELL_WORDS);
	table_add_column(&table, "Name", CELL_WORDS);
	table_add_column(&table, "Spread", CELL_FIGURE);
	table_add_column(&table, "Domain", CELL_WORDS);
	table_add_column(&table, "Multiplexing", CELL_WORDS);
	for (uint32_t i = 0; i < scope->figure_count; i++) {
		const struct counter_figure *figure =
			&page->totals->figures.items[scope->first_figure + i];
		enum tone tone = figure->unavailable ? TONE_FAINT : TONE_PLAIN;
		char spread[32] = "";
		if (!isnan(figure->deviation))
			snprintf(spread, sizeof(spread), "+-%.1f%%",
				 figure->value ? 100 * figure->deviation / fabs(figure->value) : 0);
		if (i && figure[-1].kind != figure->kind)
			table_end_row(&table);
		table_add(&table, tone, format_value(figure, figure->value).text);
		table_add(&table, TONE_FAINT, short_unit(figure));
		table_add(&table, tone, figure->name);
		table_add(&table, TONE_PLAIN, spread);
		table_add(&table, TONE_FAINT, figure->unavailable ? NULL : figure->domain);
		add_scaling(&table, figure);
	}
	fputc('\n', page->stream);
	return table_write(&table, page->stream, (struct text_style){0, page->style.has_colour});
}

static void add_number(struct table *table, uint32_t number)
{
	char text[16] = "";
	if (number != NO_INDEX)
		snprintf(text, sizeof(text), "%u", number);
	table_add(table, TONE_PLAIN, text);
}

static void add_label(struct table *table, const struct counted_scope *scope)
{
	add_number(table, scope->rank);
	add_number(table, scope->pid);
	add_number(table, scope->tid);
	AUTO(free)
	char *label = text_format("%s%s%s", scope->name ?: "",
				  scope->name && scope->region ? ": " : "", scope->region ?: "");
	table->texts.failed |= !label;
	table_add(table, TONE_PLAIN, label);
	table_add(table, TONE_PLAIN, scope->region ? figure_count(scope->entries).text : NULL);
}

static void add_cell(struct table *table, const struct counter_totals *totals,
		     const struct counted_scope *scope, uint32_t column)
{
	const struct counter_figure *figure = &totals->figures.items[scope->first_figure];
	const struct counter_figure *end = figure + scope->figure_count;
	while (figure < end && figure->column != column)
		figure++;
	if (figure == end)
		table_add(table, TONE_FAINT, "-");
	else
		table_add_framed(table, figure->unavailable ? TONE_FAINT : TONE_PLAIN,
				 figure->counted_share < 1 ? "~" : "",
				 format_value(figure, figure->value).text, NULL);
}

/* The scopes from `first` to `end`, under a few of their figures. */
static struct error *write_block(const struct page *page, uint32_t first, uint32_t end,
				 const struct counter_figure *const *heads, uint32_t head_count)
{
	const struct counted_scope *scopes = page->totals->scopes.items;
	SCOPED(table_fini) struct table table = {0};
	SCOPED(arena_fini) struct arena text = {0};
	table_add_column(&table, "Rank", CELL_FIGURE);
	table_add_column(&table, "PID", CELL_FIGURE);
	table_add_column(&table, "TID", CELL_FIGURE);
	table_add_column(&table, scopes[first].region ? "Region" : "Name", CELL_WORDS);
	table_add_column(&table, "Entries", CELL_FIGURE);
	for (uint32_t i = 0; i < head_count; i++) {
		SCOPED(buffer_fini) struct buffer head = {0};
		escape_printable(&head, heads[i]->name);
		if (heads[i]->domain && !text_equal(heads[i]->domain, "all"))
			buffer_put_text(&head, text_equal(heads[i]->domain, "user") ? ":u" : ":k");
		const char *kept =
			buffer_text(&head) ? arena_strdup(&text, buffer_text(&head)) : NULL;
		if (!kept)
			return error_no_memory();
		table_add_column(&table, kept, CELL_FIGURE);
	}
	for (uint32_t row = first; row < end; row++) {
		add_label(&table, &scopes[row]);
		for (uint32_t i = 0; i < head_count; i++)
			add_cell(&table, page->totals, &scopes[row], heads[i]->column);
	}
	fputc('\n', page->stream);
	return table_write(&table, page->stream, (struct text_style){0, page->style.has_colour});
}

/* What is unavailable in every row gets no column. */
static struct error *write_grid(const struct page *page, uint32_t first, uint32_t end)
{
	const struct counter_totals *totals = page->totals;
	AUTO(free) bool *seen = calloc(totals->column_count + 1ULL, sizeof(bool));
	SCOPED(vec_fini) VEC(const struct counter_figure *) heads = {0};
	if (!seen)
		return error_no_memory();
	const struct counted_scope *last = &totals->scopes.items[end - 1];
	for (uint32_t i = totals->scopes.items[first].first_figure;
	     i < last->first_figure + last->figure_count; i++) {
		const struct counter_figure *figure = &totals->figures.items[i];
		if (!figure->unavailable && !seen[figure->column] && !vec_push(&heads, figure))
			return error_no_memory();
		seen[figure->column] |= !figure->unavailable;
	}
	for (uint32_t at = 0; at < heads.count; at += GRID_FIGURES)
		TRY(write_block(page, first, end, heads.items + at,
				MIN(heads.count - at, GRID_FIGURES)));
	return NULL;
}

/* A metric's reason reads "it needs EVENT: REASON", and is given with that event's. */
static const char *root_reason(const struct counter_figure *figure)
{
	const char *rest = figure->kind == FIGURE_METRIC ? strstr(figure->unavailable, ": ") : NULL;
	return rest ? rest + 2 : figure->unavailable;
}

static struct error *write_reason(const struct page *page, const char *reason)
{
	SCOPED(interner_fini) struct interner names = {0};
	SCOPED(buffer_fini) struct buffer list = {0};
	vec_each(figure, &page->totals->figures) {
		if (!figure->unavailable || !text_equal(root_reason(figure), reason))
			continue;
		uint32_t count = names.strings.count;
		uint32_t number = interner_add(&names, figure->name, strlen(figure->name));
		list.failed |= number == NO_INDEX;
		if (number == count) {
			buffer_put_text(&list, count ? ", " : "");
			buffer_put_text(&list, figure->name);
		}
	}
	if (!buffer_text(&list))
		return error_no_memory();
	paragraph_write(page->stream, page->style, "Why not", "%s: %s", buffer_text(&list), reason);
	return NULL;
}

static struct error *write_reasons(const struct page *page)
{
	enum { MOST_REASONS = 20 };
	SCOPED(interner_fini) struct interner reasons = {0};
	bool has_scaled = false;
	vec_each(figure, &page->totals->figures) {
		has_scaled |= figure->counted_share < 1;
		if (figure->unavailable && interner_add(&reasons, root_reason(figure),
							strlen(root_reason(figure))) == NO_INDEX)
			return error_no_memory();
	}
	if (reasons.strings.count || has_scaled)
		fputc('\n', page->stream);
	for (uint32_t i = 0; i < MIN(reasons.strings.count, MOST_REASONS); i++)
		TRY(write_reason(page, interner_text(&reasons, i)));
	if (has_scaled && (page->totals->scopes.count > 1 || page->totals->scopes.items[0].region))
		paragraph_write(
			page->stream, page->style, "Note",
			"~ marks a count that was multiplexed, and scaled to the whole time");
	return NULL;
}

void counts_write_notes(const struct profile *profile, FILE *stream, struct text_style style)
{
	vec_each(note, &profile->notes)
		if (note == profile->notes.items || note[-1].text != note->text)
			paragraph_write(stream, style, "Note", "%s%s%s",
					profile_text(profile, note->text), note->advice ? "; " : "",
					profile_text(profile, note->advice));
}

const struct profile_run *counts_telling_run(const struct profile *profile)
{
	vec_each(run, &profile->runs)
		if (run->exit_status)
			return run;
	return profile->runs.items;
}

static void write_head(const struct page *page, const struct profile *profile)
{
	const struct profile_run *run = counts_telling_run(profile);
	FILE *stream = page->stream;
	uint32_t repeats = page->totals->repeats, parts = profile->runs.count / repeats;
	paragraph_write(stream, page->style, "Counts", "%s", profile_text(profile, run->command));
	if (repeats > 1)
		paragraph_write(stream, page->style, "Repeats",
				"the mean of %u runs; the spread is their standard deviation",
				repeats);
	if (parts > 1)
		paragraph_write(stream, page->style, "Sum", "of %u %s", parts,
				run->job || run->job_size ? "ranks" : "results");
	else if (profile->processes.count && profile->processes.items[0].rank != NO_INDEX)
		paragraph_write(stream, page->style, "Rank", "%u alone",
				profile->processes.items[0].rank);
	if (run->signal)
		paragraph_write(stream, page->style, "Exit", "killed by signal %u (SIG%s)",
				run->signal, sigabbrev_np((int)run->signal) ?: "RT");
	else if (run->exit_status)
		paragraph_write(stream, page->style, "Exit", "status %u", run->exit_status);
}

struct error *counts_write_text(const struct profile *profile, const struct counter_totals *totals,
				FILE *stream, struct text_style style)
{
	struct page page = {totals, stream, style};
	write_head(&page, profile);
	const struct counted_scope *scopes = totals->scopes.items;
	uint32_t first = scopes[0].region ? 0 : 1;
	if (first)
		TRY(write_list(&page, &scopes[0]));
	for (uint32_t end = first; first < totals->scopes.count; first = end) {
		while (end < totals->scopes.count && scopes[end].level == scopes[first].level)
			end++;
		TRY(write_grid(&page, first, end));
	}
	TRY(write_reasons(&page));
	counts_write_notes(profile, stream, style);
	return NULL;
}
