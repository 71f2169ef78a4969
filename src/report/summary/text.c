#include "report/summary/text.h"

#include "report/quality_summary.h"
#include "report/summary/words.h"
#include "report/text/table.h"

enum { FEW_FINDINGS = 3, FEW_ROWS = 3 };

struct page {
	const struct summary *summary;
	const char *operand;
	bool lists_all;
	FILE *stream;
	struct text_style style;
};

static uint32_t shown_of(const struct page *page, uint32_t count, uint32_t few)
{
	return page->lists_all ? count : MIN(count, few);
}

static struct error *write_table(const struct page *page, struct table *table)
{
	if (!table->cells.count)
		return table->texts.failed ? error_no_memory() : NULL;
	fputc('\n', page->stream);
	return table_write(table, page->stream, page->style);
}

static struct error *write_parts(const struct page *page)
{
	const struct run_time *time = &page->summary->time;
	SCOPED(table_fini) struct table table = {0};
	table_add_column(&table, "Share", CELL_FIGURE);
	table_add_column(&table, "Time", CELL_FIGURE);
	table_add_column(&table, "The working threads are", CELL_NAME);
	for (enum time_part part = 0; part < PART_COUNT; part++) {
		double share = share_of(time->parts[part], time->whole);
		if (!time->parts[part] || (share < 0.01 && !page->lists_all))
			continue;
		table_add(&table, TONE_PLAIN, figure_percent(share).text);
		table_add_time(&table, time->parts[part]);
		table_add(&table, TONE_PLAIN, part_words[part].title);
	}
	return write_table(page, &table);
}

static struct error *write_finding(const struct page *page, const struct finding *finding)
{
	const struct summary *summary = page->summary;
	SCOPED(buffer_fini) struct buffer title = {0};
	SCOPED(buffer_fini) struct buffer command = {0};
	if (!summary_finding_title(summary, finding, &title) ||
	    !summary_finding_command(summary, finding, page->operand, &command))
		return error_no_memory();
	paragraph_write(page->stream, page->style, figure_ns(finding->stake).text, "%s: %s. %s",
			buffer_text(&title), finding->text, finding->advice);
	// A command is not wrapped, so that it can be copied.
	paragraph_write(page->stream, (struct text_style){0}, "", "%s", buffer_text(&command));
	return NULL;
}

static struct error *write_findings(const struct page *page)
{
	const struct findings *findings = &page->summary->findings;
	uint32_t shown = shown_of(page, findings->list.count, FEW_FINDINGS);
	if (shown)
		fputs("\nAt stake  Finding\n", page->stream);
	for (uint32_t i = 0; i < shown; i++)
		TRY(write_finding(page, &findings->list.items[i]));
	if (shown < findings->list.count)
		paragraph_write(page->stream, page->style, "", "and %u more, which --all lists",
				findings->list.count - shown);
	return NULL;
}

static void add_place(const struct page *page, struct table *table, uint32_t location)
{
	struct source_place place = summary_place(page->summary, location);
	table_add(table, TONE_PLAIN, location == NO_INDEX ? "[unknown]" : place.name);
	table_add_source(table, TONE_FAINT, *place.file ? place.file : NULL, place.line);
}

static bool is_trifle(const struct page *page, uint64_t ns)
{
	return !page->lists_all && ns < page->summary->time.elapsed / 50;
}

static struct error *write_regions(const struct page *page)
{
	static const char *const heads[] = {"Elapsed", "Imbalance", "Locks", "Overhead"};
	const struct regions *regions = &page->summary->regions;
	SCOPED(table_fini) struct table table = {0};
	for (size_t i = 0; i < COUNT_OF(heads); i++)
		table_add_column(&table, heads[i], CELL_FIGURE);
	table_add_column(&table, "OpenMP region", CELL_NAME);
	table_add_column(&table, "Line", CELL_PATH);
	table_add_column(&table, "Caller", CELL_WORDS);
	for (uint32_t i = 0; i < shown_of(page, regions->list.count, FEW_ROWS); i++) {
		const struct region_loss *region = &regions->list.items[i];
		if (is_trifle(page, region->elapsed))
			break;
		table_add_time(&table, region->elapsed);
		table_add_time(&table, region->imbalance);
		table_add_time(&table, region->locks);
		table_add_time(&table, region->overhead);
		add_place(page, &table, region->place.location);
		table_add(&table, TONE_PLAIN,
			  summary_place(page->summary, region->place.caller).name);
	}
	return write_table(page, &table);
}

static struct error *write_mpi_sites(const struct page *page)
{
	const struct mpi_sites *sites = &page->summary->mpi;
	SCOPED(table_fini) struct table table = {0};
	table_add_column(&table, "Mean", CELL_FIGURE);
	table_add_column(&table, "Max", CELL_FIGURE);
	table_add_column(&table, "MPI call", CELL_WORDS);
	table_add_column(&table, "Caller", CELL_NAME);
	table_add_column(&table, "Line", CELL_PATH);
	table_add_column(&table, "Late rank", CELL_WORDS);
	for (uint32_t i = 0; i < shown_of(page, sites->list.count, FEW_ROWS); i++) {
		const struct mpi_site *site = &sites->list.items[i];
		if (is_trifle(page, site->mean))
			break;
		table_add_time(&table, site->mean);
		table_add_time(&table, site->most);
		table_add(&table, TONE_PLAIN, summary_place(page->summary, site->call).name);
		add_place(page, &table, site->location);
		if (site->late_rank == NO_INDEX)
			table_add(&table, TONE_PLAIN, NULL);
		else
			table_add_framed(&table, TONE_PLAIN,
					 figure_format("%u, in ", site->late_rank).text,
					 summary_place(page->summary, site->late_in).name, "");
	}
	return write_table(page, &table);
}

static void write_memory(const struct page *page)
{
	const struct resident *memory = &page->summary->memory;
	if (!memory->peak)
		return;
	const struct rank_peak *least = memory->rank_peaks.items, *most = least;
	vec_each(rank, &memory->rank_peaks) {
		least = rank->bytes < least->bytes ? rank : least;
		most = rank->bytes > most->bytes ? rank : most;
	}
	struct figure peak = figure_memory((double)memory->peak);
	if (memory->rank_peaks.count > 1)
		paragraph_write(
			page->stream, page->style, "Memory",
			"%s resident at the ranks' peaks; from %s in rank %u to %s in rank %u",
			peak.text, figure_memory((double)least->bytes).text, least->rank,
			figure_memory((double)most->bytes).text, most->rank);
	else
		paragraph_write(page->stream, page->style, "Memory", "%s resident at the peak%s",
				peak.text, memory->is_sum_of_peaks ? "s of all recordings" : "");
}

static struct error *write_head(const struct page *page)
{
	const struct summary *summary = page->summary;
	const struct run_time *time = &summary->time;
	SCOPED(buffer_fini) struct buffer verdict = {0};
	if (!summary_verdict(summary, &verdict))
		return error_no_memory();
	paragraph_write(page->stream, page->style, "Summary", "%s", buffer_text(&verdict));
	quality_summary_write_title(time->view, page->stream, page->style);
	struct figure ranks = {""};
	if (summary->mpi.ranks > 1)
		ranks = figure_format(" in %s ranks", figure_count(summary->mpi.ranks).text);
	paragraph_write(page->stream, page->style, "Elapsed", "%s, with %s working thread%s%s",
			figure_ns(time->elapsed).text, figure_count(time->working_threads).text,
			plural(time->working_threads), ranks.text);
	write_memory(page);
	return NULL;
}

static void write_notes(const struct page *page)
{
	const struct findings *findings = &page->summary->findings;
	if (findings->hints.count)
		fputc('\n', page->stream);
	vec_each(hint, &findings->hints)
		paragraph_write(page->stream, page->style, "Note", "%s", *hint);
}

struct error *summary_write_text(const struct summary *summary, const char *operand, bool lists_all,
				 FILE *stream, struct text_style style)
{
	struct page page = {summary, operand, lists_all, stream, style};
	TRY(write_head(&page));
	TRY(write_parts(&page));
	TRY(write_findings(&page));
	TRY(write_regions(&page));
	TRY(write_mpi_sites(&page));
	write_notes(&page);
	return NULL;
}

struct error *summary_write_first_finding(const struct view *view, const char *operand,
					  FILE *stream, struct text_style style)
{
	SCOPED(summary_fini) struct summary summary = {0};
	if (!view_is_timed(view))
		return NULL;
	TRY(summary_init(&summary, view));
	if (!summary.findings.list.count)
		return NULL;
	fputs("At stake  The first finding of 'sonde summary'\n", stream);
	return write_finding(&(struct page){&summary, operand, false, stream, style},
			     summary.findings.list.items);
}
