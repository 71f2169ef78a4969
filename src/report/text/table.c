#include "report/text/table.h"

#include <assert.h>

#include "base/text/escape.h"
#include "base/text/text.h"
#include "report/text/shorten.h"

enum { GAP = 2, LEAST_NAME = 10, MOST_FOR_CLASS = 48 };

void table_fini(struct table *table)
{
	vec_fini(&table->cells);
	buffer_fini(&table->texts);
}

void table_add_column(struct table *table, const char *head, enum cell_kind kind)
{
	table_add_optional_column(table, head, kind, COLUMN_NEEDED);
}

void table_add_optional_column(struct table *table, const char *head, enum cell_kind kind,
			       enum column_need need)
{
	assert(table->column_count < TABLE_MAX_COLUMNS);
	table->columns[table->column_count].head = head;
	table->columns[table->column_count].need = need;
	table->columns[table->column_count++].kind = kind;
}

void table_add_chain(struct table *table, enum tone tone, const char *prefix,
		     const char *const *names, size_t count, char arrow, const char *suffix)
{
	if (!vec_push(&table->cells, (struct table_cell){table->texts.size, tone}))
		table->texts.failed = true;
	for (size_t i = 0; i + 1 < count; i++) {
		escape_printable(&table->texts, names[i]);
		buffer_put(&table->texts, (char[]){CHAIN_BLANK, arrow, CHAIN_BLANK}, CHAIN_JOINT);
	}
	const char *parts[] = {names[count - 1], prefix, suffix};
	for (size_t i = 0; i < COUNT_OF(parts); i++) {
		escape_printable(&table->texts, parts[i] ?: "");
		buffer_put_u8(&table->texts, 0);
	}
}

void table_add_framed(struct table *table, enum tone tone, const char *prefix, const char *text,
		      const char *suffix)
{
	table_add_chain(table, tone, prefix, &text, 1, 0, suffix);
}

void table_add(struct table *table, enum tone tone, const char *text)
{
	table_add_framed(table, tone, NULL, text, NULL);
}

void table_add_time(struct table *table, uint64_t ns)
{
	table_add(table, ns ? TONE_PLAIN : TONE_FAINT, ns ? figure_ns(ns).text : "-");
}

void table_add_source(struct table *table, enum tone tone, const char *file, uint32_t line)
{
	char suffix[16];
	snprintf(suffix, sizeof(suffix), ":%u", line);
	table_add_framed(table, tone, NULL, file ? text_base_name(file) : NULL,
			 file && line ? suffix : NULL);
}

void table_end_row(struct table *table)
{
	do
		table_add(table, TONE_PLAIN, NULL);
	while (table->cells.count % table->column_count && !table->texts.failed);
}

struct cell_parts {
	char *text;
	const char *prefix, *suffix;
	size_t frame_width;
};

static struct cell_parts parts_of(const struct table *table, const struct table_cell *cell)
{
	char *text = (char *)table->texts.data + cell->text;
	const char *prefix = text + strlen(text) + 1, *suffix = prefix + strlen(prefix) + 1;
	return (struct cell_parts){.text = text,
				   .prefix = prefix,
				   .suffix = suffix,
				   .frame_width = shorten_width(prefix) + shorten_width(suffix)};
}

/* The width that shows every cell of a column with up to `most` characters of its text. */
static size_t measure(const struct table *table, unsigned column, size_t most)
{
	size_t width = 0;
	for (uint32_t i = column; i < table->cells.count; i += table->column_count) {
		struct cell_parts parts = parts_of(table, &table->cells.items[i]);
		size_t text_width = shorten_width(parts.text);
		width = MAX(width, parts.frame_width + MIN(text_width, most));
	}
	return width ? MAX(width, strlen(table->columns[column].head)) : 0;
}

bool table_column_is_used(const struct table *table, unsigned column)
{
	return !table->texts.failed && measure(table, column, 1);
}

bool table_has_suffix(const struct table *table, const char *start)
{
	vec_each(cell, &table->cells)
		if (!table->texts.failed && text_starts_with(parts_of(table, cell).suffix, start))
			return true;
	return false;
}

static size_t excess(const struct table *table, const size_t *widths, size_t room)
{
	size_t total = 0;
	for (unsigned i = 0; i < table->column_count; i++)
		total += widths[i] ? widths[i] + GAP : 0;
	return total > room + GAP ? total - room - GAP : 0;
}

/* The width at which every name of a column keeps its class. One long name gets no more than is
 * fair. */
static size_t measure_classes(const struct table *table, unsigned column)
{
	size_t width = strlen(table->columns[column].head);
	for (uint32_t i = column; i < table->cells.count; i += table->column_count) {
		struct cell_parts parts = parts_of(table, &table->cells.items[i]);
		if (parts.frame_width + MIN(strlen(parts.text), MOST_FOR_CLASS) > width)
			width = MAX(width, parts.frame_width + MIN(shorten_least_width(parts.text),
								   MOST_FOR_CLASS));
	}
	return width;
}

struct fitting {
	const struct table *table;
	size_t room, *widths;
	size_t floors[TABLE_MAX_COLUMNS]; // of names
};

static void narrow(struct fitting *fitting, bool names, size_t most)
{
	const struct table *table = fitting->table;
	size_t *widths = fitting->widths;
	for (unsigned i = table->column_count; i--;) {
		enum cell_kind kind = table->columns[i].kind;
		size_t over = excess(table, widths, fitting->room);
		if (!over || kind == CELL_FIGURE || (kind == CELL_NAME) != names)
			continue;
		size_t least = MAX(most ? measure(table, i, most) : 0, fitting->floors[i]);
		if (names && !most)
			least = LEAST_NAME;
		if (widths[i] > least)
			widths[i] = least ? MAX(least, widths[i] - MIN(over, widths[i])) : 0;
	}
}

static void drop_columns(struct fitting *fitting, enum column_need need)
{
	const struct table *table = fitting->table;
	if (!excess(table, fitting->widths, fitting->room))
		return;
	for (unsigned i = 0; i < table->column_count; i++)
		if (table->columns[i].need == need)
			fitting->widths[i] = 0;
}

/* A column that goes can free more room than was lacking. */
static void widen(struct fitting *fitting, bool names, size_t most)
{
	const struct table *table = fitting->table;
	for (unsigned i = 0; i < table->column_count; i++) {
		size_t *width = &fitting->widths[i], narrowest = *width;
		if (!narrowest || (table->columns[i].kind == CELL_NAME) != names)
			continue;
		*width = MAX(measure(table, i, most), narrowest);
		*width -= MIN(excess(table, fitting->widths, fitting->room), *width - narrowest);
	}
}

/* Names and the other columns give way in turn, so that none suffers much while another has room
 * to spare. Then the optional columns go, and on a narrow terminal the last ones. */
static void fit(const struct table *table, size_t *widths, size_t room)
{
	static const struct {
		size_t name, other;
	} rounds[] = {{90, 24}, {48, 16}, {30, 12}}, last_rounds[] = {{20, 0}, {0, 0}};
	struct fitting fitting = {.table = table, .room = room, .widths = widths};
	if (!excess(table, widths, room))
		return;
	for (unsigned i = 0; i < table->column_count; i++)
		if (table->columns[i].kind == CELL_NAME)
			fitting.floors[i] = measure_classes(table, i);
	for (size_t i = 0; i < COUNT_OF(rounds); i++) {
		narrow(&fitting, true, rounds[i].name);
		narrow(&fitting, false, rounds[i].other);
	}
	narrow(&fitting, true, last_rounds[0].name);
	for (enum column_need need = COLUMN_SPARE; need <= COLUMN_LAST_STATISTIC; need++)
		drop_columns(&fitting, need);
	memset(fitting.floors, 0, sizeof(fitting.floors));
	for (size_t i = 0; i < COUNT_OF(last_rounds); i++) {
		narrow(&fitting, true, last_rounds[i].name);
		narrow(&fitting, false, last_rounds[i].other);
	}
	for (size_t i = COUNT_OF(rounds); i--;) {
		widen(&fitting, false, rounds[i].other);
		widen(&fitting, true, rounds[i].name);
	}
}

/* Figures must not vanish without a word. */
static void name_dropped_figures(const struct table *table, const size_t *widths, FILE *stream,
				 struct text_style style)
{
	char heads[256] = "";
	for (unsigned i = 0; i < table->column_count; i++)
		if (!widths[i] && table->columns[i].kind == CELL_FIGURE &&
		    table_column_is_used(table, i))
			snprintf(heads + strlen(heads), sizeof(heads) - strlen(heads), "%s%s",
				 *heads ? ", " : "", table->columns[i].head);
	if (*heads)
		paragraph_write(stream, style, NULL, "No room for %s; --full-names shows all",
				heads);
}

/* A line in the making. Blanks are held back, so that none trails. */
struct line {
	FILE *stream;
	struct text_style style;
	size_t blanks;
};

static void write_cell(struct line *line, struct cell_parts parts, enum cell_kind kind,
		       enum tone tone, size_t width)
{
	size_t used = parts.frame_width + shorten_width(parts.text),
	       spare = width - MIN(used, width);
	line->blanks += kind == CELL_FIGURE ? spare : 0;
	if (used) {
		for (; line->blanks; line->blanks--)
			putc_unlocked(' ', line->stream);
		fputs_unlocked(parts.prefix, line->stream);
		tone_begin(line->stream, line->style, tone);
		fputs_unlocked(parts.text, line->stream);
		fputs_unlocked(parts.suffix, line->stream);
		tone_end(line->stream, line->style, tone);
	}
	line->blanks += GAP + (kind == CELL_FIGURE ? 0 : spare);
}

static void write_row(const struct table *table, const struct table_cell *cells,
		      const size_t *widths, struct line line)
{
	static shortener *const shorteners[] = {[CELL_NAME] = shorten_chain,
						[CELL_PATH] = shorten_start,
						[CELL_WORDS] = shorten_end};
	for (unsigned i = 0; i < table->column_count; i++) {
		if (!widths[i])
			continue;
		enum cell_kind kind = table->columns[i].kind;
		struct cell_parts parts = {
			.text = (char *)table->columns[i].head, .prefix = "", .suffix = ""};
		if (cells)
			parts = parts_of(table, &cells[i]);
		if (cells && kind != CELL_FIGURE)
			shorteners[kind](parts.text,
					 MAX(widths[i], parts.frame_width + 4) - parts.frame_width);
		write_cell(&line, parts, kind, cells ? cells[i].tone : TONE_BOLD, widths[i]);
	}
	putc_unlocked('\n', line.stream);
}

struct error *table_write(struct table *table, FILE *stream, struct text_style style)
{
	if (table->texts.failed)
		return error_no_memory();
	size_t widths[TABLE_MAX_COLUMNS] = {0};
	for (unsigned i = 0; i < table->column_count; i++)
		widths[i] = measure(table, i, SIZE_MAX);
	if (style.width)
		fit(table, widths, style.width);
	struct line line = {.stream = stream, .style = style};
	if (table->cells.count && !table->has_no_head)
		write_row(table, NULL, widths, line);
	for (uint32_t i = 0; i + table->column_count <= table->cells.count;
	     i += table->column_count)
		write_row(table, &table->cells.items[i], widths, line);
	name_dropped_figures(table, widths, stream, style);
	return NULL;
}
