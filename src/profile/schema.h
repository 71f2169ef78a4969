/* A description of the profile's tables, so that writing, reading, checking and merging them is
 * one loop each. A row gains a field by a new column at the end of its list in schema.c. */
#pragma once

#include "profile/profile.h"

/* A table's number is also the kind of its chunks in a file. A table refers only to tables that
 * come before it here, and to its own earlier rows. */
enum table_id {
	TABLE_NONE,
	TABLE_STRINGS,
	TABLE_RUNS,
	TABLE_EVENTS,
	TABLE_PROCESSES,
	TABLE_THREADS,
	TABLE_MODULES,
	TABLE_MAPPINGS,
	TABLE_FUNCTIONS,
	TABLE_LOCATIONS,
	TABLE_FRAMES,
	TABLE_STACKS,
	TABLE_NOTES,
	TABLE_FACTS,
	TABLE_COUNTS,
	TABLE_MARKS,
	TABLE_TOTALS,
	TABLE_SAMPLES,
	TABLE_SUMMARY, // the totals of all samples, which spare a reader the timeline
	TABLE_SIZES,
	TABLE_WAITS,
	TABLE_END,
};

/* The other tables hold activities. */
static inline bool table_is_numbered(enum table_id id)
{
	return id < TABLE_TOTALS || id > TABLE_SUMMARY;
}

static inline enum table_id table_next_numbered(enum table_id id)
{
	return id + 1 == TABLE_TOTALS ? TABLE_SUMMARY + 1 : id + 1;
}

/* Declares `id`, which runs over the tables whose rows have numbers, strings aside. */
#define NUMBERED_TABLES(id)            \
	enum table_id id = TABLE_RUNS; \
	id < TABLE_END;                \
	id = table_next_numbered(id)

enum column_flag {
	COLUMN_NULLABLE = 1 << 0, // may be NO_INDEX
	COLUMN_DELTA = 1 << 1,	  // is smaller as the difference from the row before
};

struct column {
	uint8_t offset, size;
	uint8_t target; // the enum table_id that it refers to
	uint8_t flags;
};

struct table_schema {
	const struct column *columns;
	size_t column_count;
	size_t row_size;
	size_t vec_offset; // in struct profile
	bool rows_change;
	bool optional; // a reader that did not know the table could do without it
};

extern const struct table_schema table_schemas[TABLE_END];

/* The VEC of any table, seen as bytes. */
struct __attribute__((may_alias)) any_table {
	char *items;
	uint32_t count, capacity;
};

/* Room for one row of any table. */
union any_row {
	char bytes[128];
	const char *text;
	struct profile_run run;
	struct profile_event event;
	struct profile_process process;
	struct profile_thread thread;
	struct profile_mapping mapping;
	struct profile_module module;
	struct profile_function function;
	struct profile_location location;
	struct profile_frame frame;
	struct profile_stack stack;
};

static inline struct any_table *profile_table(const struct profile *profile, enum table_id id)
{
	return (struct any_table *)((char *)profile + table_schemas[id].vec_offset);
}

static inline void *table_row(const struct any_table *table, enum table_id id, uint32_t row)
{
	return table->items + row * table_schemas[id].row_size;
}

/* Appends copies of rows, which must not lie in the table. False without memory. */
MUST_USE bool table_append_rows(struct any_table *table, enum table_id id, const void *rows,
				uint32_t count);

MUST_USE static inline bool table_append(struct any_table *table, enum table_id id, const void *row)
{
	return table_append_rows(table, id, row, 1);
}

static inline uint64_t column_get(const struct column *column, const void *row)
{
	const void *field = (const char *)row + column->offset;
	if (column->size == sizeof(uint32_t))
		return *(const uint32_t *)field;
	return column->size == sizeof(uint64_t) ? *(const uint64_t *)field
						: *(const uint16_t *)field;
}

static inline void column_set(const struct column *column, void *row, uint64_t value)
{
	void *field = (char *)row + column->offset;
	if (column->size == sizeof(uint32_t))
		*(uint32_t *)field = value;
	else if (column->size == sizeof(uint64_t))
		*(uint64_t *)field = value;
	else
		*(uint16_t *)field = value;
}
