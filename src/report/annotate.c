#include "report/annotate.h"

#include <inttypes.h>

#include "analysis/annotate/disassembly.h"
#include "analysis/annotate/source.h"
#include "base/progress.h"
#include "base/text/text.h"
#include "report/loop_text.h"
#include "report/quality_summary.h"
#include "report/text/table.h"

enum {
	MAX_FUNCTIONS = 3,
	SHORT_LISTING = 80, // a longer one shows only the surroundings of its hot rows
	CONTEXT = 3,
	CLOSING_DISTANCE = 20,
	TAB_WIDTH = 8,
	HOT_PART = 500, // a row is hot from this part of its function on
};

/* One function's listing in the making. */
struct annotated_table {
	const struct annotator *annotator;
	const struct annotate_options *options;
	FILE *stream;
	const struct flat_row *row;
	const struct group *function;
	struct annotation annotation;
	const struct loops *loops;
	VEC(const struct loop *) unmarked; // of the function's loops, outer ones first
	bool has_lines;
	struct table table;
	struct source source;
	const char *source_path; // of the latest attempt to read one
	const char *named_path;	 // the latest that the listing has named
};

static void annotated_table_fini(struct annotated_table *listing)
{
	annotation_fini(&listing->annotation);
	vec_fini(&listing->unmarked);
	table_fini(&listing->table);
	source_fini(&listing->source);
}

static struct figure share_figure(const struct annotated_table *listing, uint64_t weight)
{
	return figure_percent(share_of(weight, listing->annotator->functions.whole.weight));
}

static void begin_table(struct annotated_table *listing, const char *place, const char *text)
{
	table_fini(&listing->table);
	listing->table = (struct table){0};
	table_add_column(&listing->table, "Self", CELL_FIGURE);
	table_add_column(&listing->table, "Total", CELL_FIGURE);
	table_add_column(&listing->table, place, CELL_FIGURE);
	table_add_column(&listing->table, text, CELL_WORDS);
}

static enum tone add_shares(struct annotated_table *listing, uint64_t self, uint64_t total)
{
	enum tone tone = tone_of_share(share_of(total, listing->row->total.weight));
	table_add(&listing->table, self ? tone : TONE_FAINT,
		  total ? share_figure(listing, self).text : NULL);
	table_add(&listing->table, tone, total ? share_figure(listing, total).text : NULL);
	return tone;
}

static void add_ellipsis_row(struct annotated_table *listing)
{
	add_shares(listing, 0, 0);
	table_add(&listing->table, TONE_FAINT, "...");
	table_end_row(&listing->table);
}

static void name_file(struct annotated_table *listing, const char *path)
{
	paragraph_write(listing->stream, listing->options->style, "File", "%s", path);
	listing->named_path = path;
}

/* No text is quoted from a file without its true name, whatever links or rules led there. */
static struct error *open_source(struct annotated_table *listing, const char *path)
{
	if (listing->source_path && text_equal(listing->source_path, path))
		return NULL;
	listing->source_path = path;
	source_fini(&listing->source);
	listing->source = (struct source){0};
	AUTO(error_free)
	struct error *err = source_read(listing->annotator->view->profile, listing->function->row,
					path, listing->options->symbols, &listing->source);
	struct text_style style = listing->options->style;
	if (err && err->code == ERROR_NO_MEMORY)
		return TAKE(err);
	if (err) {
		paragraph_write(listing->stream, style, "No source",
				"%s; if it has moved, use --source-path OLD=NEW", err->message);
		return NULL;
	}
	if (!text_equal(listing->source.path, listing->named_path ?: ""))
		paragraph_write(listing->stream, style, "Read from", "%s", listing->source.path);
	if (source_warning(&listing->source))
		paragraph_write(listing->stream, style, "Warning", "%s %s", path,
				source_warning(&listing->source));
	return NULL;
}

static const char *source_line(const struct annotated_table *listing, uint64_t line)
{
	return line && line <= listing->source.lines.count ? listing->source.lines.items[line - 1]
							   : "";
}

static void add_source_text(struct annotated_table *listing, enum tone tone, const char *text)
{
	SCOPED(buffer_fini) struct buffer spaced = {0};
	for (; *text; text++)
		do
			buffer_put_u8(&spaced, *text == '\t' || *text == '\f' ? ' ' : *text);
		while (*text == '\t' && spaced.size % TAB_WIDTH && !spaced.failed);
	table_add(&listing->table, tone, buffer_text(&spaced));
	listing->table.texts.failed |= spaced.failed;
}

static bool loop_holds(const struct loop *loop, const char *file, uint64_t line, uint64_t address)
{
	if (!loop->line)
		return address >= loop->address && address < loop->end_address;
	return line >= loop->line && line <= loop->end_line &&
	       text_equal(text_base_name(loop->file ?: ""), text_base_name(file ?: ""));
}

/* A loop is announced once, before the first row that it holds. */
static void add_loop_marks(struct annotated_table *listing, const char *file, uint64_t line,
			   uint64_t address)
{
	vec_each(loop, &listing->unmarked) {
		if (!*loop || !loop_holds(*loop, file, line, address))
			continue;
		add_shares(listing, 0, 0);
		table_add(&listing->table, TONE_PLAIN, NULL);
		table_add_framed(&listing->table, TONE_GOOD, "[",
				 loop_mark(*loop, listing->annotator->functions.whole.weight).text,
				 "]");
		*loop = NULL;
	}
}

static void add_line(struct annotated_table *listing, uint64_t line, uint64_t self, uint64_t total)
{
	char number[24];
	snprintf(number, sizeof(number), "%" PRIu64, line);
	add_loop_marks(listing, listing->source_path, line, 0);
	enum tone tone = add_shares(listing, self, total);
	table_add(&listing->table, TONE_FAINT, line ? number : "-");
	if (line)
		add_source_text(listing, tone, source_line(listing, line));
	else
		table_add(&listing->table, TONE_FAINT, "(code without a line)");
}

static bool is_hot(const struct annotated_table *listing, uint64_t total)
{
	return total && total >= listing->row->total.weight / HOT_PART;
}

/* Debug data does not say where a function ends, but most sources do. */
static uint64_t last_line_shown(const struct annotated_table *listing, uint64_t last_sampled)
{
	uint64_t count = listing->source.lines.count;
	for (uint64_t line = last_sampled; line <= MIN(last_sampled + CLOSING_DISTANCE, count);
	     line++)
		if (source_line(listing, line)[0] == '}')
			return line;
	return MAX(MIN(last_sampled + CONTEXT, count), last_sampled);
}

/* Adds the lines after *shown up to `last`, none of which has samples. */
static void add_plain_lines(struct annotated_table *listing, uint64_t *shown, uint64_t first,
			    uint64_t last)
{
	last = MIN(last, listing->source.lines.count);
	if (*shown && first > *shown + 1 && first <= last + 1)
		add_ellipsis_row(listing);
	for (uint64_t line = MAX(first, *shown + 1); line <= last; *shown = line++)
		add_line(listing, line, 0, 0);
}

/* `lines` are of one file, in order, and all have numbers. */
static void add_lines(struct annotated_table *listing, const struct annotated_line *lines,
		      size_t count)
{
	uint64_t declared = lines[0].is_elsewhere ? 0 : listing->function->line, shown = 0;
	uint64_t start = declared && declared <= lines[0].line ? declared : lines[0].line;
	uint64_t end = last_line_shown(listing, lines[count - 1].line), wanted = start;
	bool is_whole = listing->options->shows_all || end - start < SHORT_LISTING;
	add_plain_lines(listing, &shown, start, MIN(start, lines[0].line - 1ULL));
	for (const struct annotated_line *at = lines; at < lines + count; at++) {
		bool hot = is_whole || is_hot(listing, at->total);
		if (!hot && at->line > wanted)
			continue;
		add_plain_lines(listing, &shown, shown + 1,
				shown ? MIN(wanted, at->line - 1ULL) : 0);
		uint64_t first = is_whole ? start : MAX(at->line, start + CONTEXT) - CONTEXT;
		// Context stops at a line with samples that has been passed over.
		if (!is_whole && at > lines && at[-1].line > shown)
			first = MAX(first, at[-1].line + 1ULL);
		add_plain_lines(listing, &shown, first, at->line - 1ULL);
		add_line(listing, shown = at->line, at->self, at->total);
		wanted = hot ? shown + CONTEXT : wanted;
	}
	add_plain_lines(listing, &shown, shown + 1, is_whole ? end : MIN(wanted, end));
}

static struct error *write_file(struct annotated_table *listing, const struct annotated_line *lines,
				size_t count)
{
	struct text_style style = listing->options->style;
	size_t skipped = lines[0].line ? 0 : 1;
	if (lines[0].file && (lines[0].is_elsewhere || !listing->function->file))
		name_file(listing, lines[0].file);
	if (lines[0].file && count > skipped)
		TRY(open_source(listing, lines[0].file));
	if (listing->source.lines.count && lines[count - 1].line > listing->source.lines.count &&
	    !source_warning(&listing->source))
		paragraph_write(listing->stream, style, "Warning",
				"%s has changed since the build: it has no line %u", lines[0].file,
				lines[count - 1].line);
	fputc('\n', listing->stream);
	begin_table(listing, "Line", "Source");
	if (count > skipped)
		add_lines(listing, lines + skipped, count - skipped);
	if (skipped)
		add_line(listing, 0, lines[0].self, lines[0].total);
	TRY(table_write(&listing->table, listing->stream, style));
	fputc('\n', listing->stream);
	return NULL;
}

static struct error *write_source(struct annotated_table *listing)
{
	const struct annotated_line *lines = listing->annotation.lines.items;
	for (uint32_t first = 0, end = 0; first < listing->annotation.lines.count; first = end) {
		while (end < listing->annotation.lines.count &&
		       text_equal(text_base_name(lines[end].file ?: ""),
				  text_base_name(lines[first].file ?: "")))
			end++;
		TRY(write_file(listing, lines + first, end - first));
	}
	return NULL;
}

static void add_address(struct annotated_table *listing, uint64_t address, uint64_t self,
			uint64_t total, const char *text)
{
	char number[24];
	snprintf(number, sizeof(number), "%" PRIx64, address);
	add_loop_marks(listing, NULL, 0, address);
	enum tone tone = add_shares(listing, self, total);
	table_add(&listing->table, TONE_FAINT, number);
	table_add_framed(&listing->table, tone, text ? "    " : NULL, text, NULL);
}

/* Says where the instructions from here on come from. */
static void add_origin(struct annotated_table *listing, const struct instruction_row *row)
{
	bool is_read = listing->source_path &&
		       text_equal(text_base_name(listing->source_path), text_base_name(row->file));
	const char *text = is_read ? source_line(listing, row->line) : "";
	AUTO(free)
	char *origin = text_format("%s:%u%s%s", text_base_name(row->file), row->line,
				   *text ? "  " : "", text + strspn(text, " \t"));
	add_shares(listing, 0, 0);
	table_add(&listing->table, TONE_PLAIN, NULL);
	add_source_text(listing, TONE_BOLD, origin ?: "");
	listing->table.texts.failed |= !origin;
}

static bool is_near_hot(const struct annotated_table *listing, const struct disassembly *code,
			uint32_t at)
{
	for (uint32_t i = at - MIN(at, 2 * CONTEXT); i < MIN(at + 2ULL * CONTEXT, code->rows.count);
	     i++)
		if (is_hot(listing, code->rows.items[i].total))
			return true;
	return false;
}

static void add_instructions(struct annotated_table *listing, const struct disassembly *code)
{
	bool is_whole = listing->options->shows_all || code->rows.count < 2 * SHORT_LISTING;
	const struct instruction_row *last = NULL;
	const char *host = NULL;
	vec_each(row, &code->rows) {
		host = row->host ?: host;
		if (!is_whole && !is_near_hot(listing, code, row - code->rows.items))
			continue;
		bool continues = last && last + 1 == row && !row->host;
		if (last && !continues)
			add_ellipsis_row(listing);
		if (host && !text_equal(host, listing->function->name)) {
			add_shares(listing, 0, 0);
			table_add(&listing->table, TONE_PLAIN, NULL);
			table_add_framed(&listing->table, TONE_BOLD, "in ", host, ":");
		}
		add_loop_marks(listing, row->file, row->line, row->address);
		if (row->file && row->line && (!continues || last->line != row->line))
			add_origin(listing, row);
		AUTO(free)
		char *marked =
			row->inlined ? text_format("%-36s # in %s", row->text, row->inlined) : NULL;
		add_address(listing, row->address, row->self, row->total, marked ?: row->text);
		listing->table.texts.failed |= row->inlined && !marked;
		host = NULL;
		last = row;
	}
}

static struct error *write_code(struct annotated_table *listing)
{
	SCOPED(disassembly_fini) struct disassembly code = {0};
	AUTO(error_free)
	struct error *err = disassemble(listing->annotator->view->profile, listing->function,
					&listing->annotation, listing->options->symbols, &code);
	if (err && err->code == ERROR_NO_MEMORY)
		return TAKE(err);
	begin_table(listing, "Address", "Code");
	if (err) {
		paragraph_write(listing->stream, listing->options->style, "No code", "%s",
				err->message);
		vec_each(at, &listing->annotation.addresses)
			add_address(listing, at->address, at->self, at->total, NULL);
	} else {
		if (listing->annotation.lines.count && listing->annotation.lines.items[0].file)
			TRY(open_source(listing, listing->annotation.lines.items[0].file));
		add_instructions(listing, &code);
	}
	fputc('\n', listing->stream);
	TRY(table_write(&listing->table, listing->stream, listing->options->style));
	fputc('\n', listing->stream);
	return err && listing->has_lines ? write_source(listing) : NULL;
}

static struct error *write_function(struct annotated_table *listing)
{
	const struct view *view = listing->annotator->view;
	const struct group *function = listing->function;
	struct cost self = listing->row->self, total = listing->row->total;
	struct text_style style = listing->options->style;
	TRY(annotator_annotate(listing->annotator, listing->row->group, &listing->annotation));
	if (function->module) // a whole file has none
		paragraph_write(listing->stream, style, "Function", "%s, in %s", function->name,
				function->module);
	if (function->file)
		name_file(listing, function->file);
	paragraph_write(listing->stream, style, "Cost",
			"%s self, %s total (%s); all shares are of the profile",
			figure_amount(view, view_amount(view, self.weight)).text,
			figure_amount(view, view_amount(view, total.weight)).text,
			share_figure(listing, total.weight).text);
	vec_each(loop, &listing->loops->list)
		if (loop->function == listing->row->group && loop->total.weight &&
		    !vec_push(&listing->unmarked, loop))
			return error_no_memory();
	vec_each(line, &listing->annotation.lines)
		listing->has_lines |= line->line != 0;
	return (listing->has_lines || !function->module) && !listing->options->disassembles
		       ? write_source(listing)
		       : write_code(listing);
}

static struct error *write_row(const struct annotator *annotator, const struct loops *loops,
			       const struct flat_row *row, const struct annotate_options *options,
			       FILE *stream)
{
	SCOPED(annotated_table_fini)
	struct annotated_table listing = {.annotator = annotator,
					  .options = options,
					  .stream = stream,
					  .row = row,
					  .loops = loops,
					  .function =
						  flat_group(&annotator->functions, row->group)};
	return write_function(&listing);
}

struct error *annotate_write_row(const struct view *view, const struct flat *functions,
				 const struct flat_row *row, const struct annotate_options *options,
				 FILE *stream)
{
	SCOPED(loops_fini) struct loops loops = {0};
	TRY(loops_init(&loops, view, &functions->tree.groups));
	return write_row(&(struct annotator){view, *functions}, &loops, row, options, stream);
}

struct error *annotate_write(const struct view *view, const char *function,
			     const struct annotate_options *options, FILE *stream)
{
	SCOPED(quality_fini) struct quality quality = {0};
	SCOPED(annotator_fini) struct annotator annotator = {0};
	SCOPED(vec_fini) function_list found = {0};
	TRY(quality_init(&quality, view));
	TRY(annotator_init(&annotator, view));
	TRY(annotator_find(&annotator, function, &found));
	if (options->disassembles && annotator.functions.tree.groups.by == GROUP_BY_FILE)
		return error_new(ERROR_USAGE, "--disassemble needs a function, and %s is a file",
				 function);
	SCOPED(loops_fini) struct loops loops = {0};
	TRY(loops_init(&loops, view, &annotator.functions.tree.groups));
	progress_post_writing();
	quality_summary_write_head(view, &quality, stream, options->style);
	uint32_t count = options->shows_all ? found.count : MIN(found.count, MAX_FUNCTIONS);
	for (uint32_t i = 0; i < count; i++)
		TRY(write_row(&annotator, &loops, &found.items[i], options, stream));
	if (count < found.count)
		paragraph_write(stream, options->style, "Others",
				"%u more have that name; --all lists them", found.count - count);
	quality_summary_write_quality(view, &quality, NOTES_IN_BRIEF, stream, options->style);
	return NULL;
}
