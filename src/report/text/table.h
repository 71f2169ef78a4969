/* A table for people: its cells are gathered, made printable, and then fitted to the width. */
#pragma once

#include "base/io/buffer.h"
#include "report/text/style.h"

enum cell_kind {
	CELL_FIGURE, // on the right, never shortened
	CELL_NAME,   // of a function; it gets what room the others leave
	CELL_PATH,   // it loses its start
	CELL_WORDS,  // it loses its end
};

/* The optional columns go, in this order, before a name loses its class. */
enum column_need {
	COLUMN_NEEDED,
	COLUMN_SPARE,
	COLUMN_DETAIL,
	COLUMN_HELPFUL,
	COLUMN_STATISTIC,
	COLUMN_LAST_STATISTIC,
};

enum { TABLE_MAX_COLUMNS = 24 };

struct table_cell {
	size_t text; // its offset in `texts`, where a prefix and a suffix follow it
	enum tone tone;
};

/* Zeroed, it is empty. Running out of memory is sticky, and table_write() reports it. */
struct table {
	struct {
		const char *head;
		enum cell_kind kind;
		enum column_need need;
	} columns[TABLE_MAX_COLUMNS];
	unsigned column_count;
	bool has_no_head;
	VEC(struct table_cell) cells;
	struct buffer texts;
};

void table_fini(struct table *table);

/* All columns come before any cell. One whose cells are all empty is left out. */
void table_add_column(struct table *table, const char *head, enum cell_kind kind);
void table_add_optional_column(struct table *table, const char *head, enum cell_kind kind,
			       enum column_need need);

/* Cells fill the rows from left to right. NULL is empty. */
void table_add(struct table *table, enum tone tone, const char *text);

/* The same with a prefix and a suffix, which are never shortened. */
void table_add_framed(struct table *table, enum tone tone, const char *prefix, const char *text,
		      const char *suffix);

/* For a CELL_NAME: several functions, with '>' or '<' between them. */
void table_add_chain(struct table *table, enum tone tone, const char *prefix,
		     const char *const *names, size_t count, char arrow, const char *suffix);

/* A length of time, or a dash for none. */
void table_add_time(struct table *table, uint64_t ns);

/* "solve.c:41", or as much of that as is known. */
void table_add_source(struct table *table, enum tone tone, const char *file, uint32_t line);

/* Fills the present row with empty cells; at the start of one, makes an empty row. */
void table_end_row(struct table *table);

bool table_column_is_used(const struct table *table, unsigned column);

/* Whether the suffix of any cell begins so. */
bool table_has_suffix(const struct table *table, const char *start);

struct error *table_write(struct table *table, FILE *stream, struct text_style style);
