#include "profile/repair.h"

#define STAND_IN_NAME "[damaged]"

/* A row of which every required reference, and the name, is still to be repaired. */
static union any_row lost_row(enum table_id id)
{
	union any_row row = {0};
	const struct table_schema *schema = &table_schemas[id];
	bool named = id == TABLE_NOTES;
	for (size_t i = 0; i < schema->column_count; i++) {
		const struct column *column = &schema->columns[i];
		bool is_text = column->target == TABLE_STRINGS;
		if (is_text ? !named : column->target || column->flags & COLUMN_NULLABLE)
			column_set(column, &row, NO_INDEX);
		named |= is_text;
	}
	if (id == TABLE_STRINGS)
		row.text = STAND_IN_NAME;
	if (id == TABLE_MODULES)
		row.module.kind = PROFILE_MODULE_UNKNOWN;
	if (id == TABLE_FUNCTIONS)
		row.function.flags = PROFILE_FUNCTION_UNNAMED;
	if (id == TABLE_STACKS)
		row.stack.end = STACK_CUT_DAMAGED;
	return row;
}

bool repair_fill_hole(struct profile *profile, enum table_id id, uint32_t count)
{
	union any_row row = lost_row(id);
	struct any_table *table = profile_table(profile, id);
	while (table->count < count)
		if (!table_append(table, id, &row))
			return false;
	return true;
}

/* Its second column is no frame. */
static bool is_root(enum table_id id, const void *row)
{
	return id == TABLE_STACKS && ((const struct profile_stack *)row)->parent == NO_INDEX;
}

/* The first row from `number` on in which this column refers to no row that it may, or NO_INDEX. */
static uint32_t find_fault(const struct profile *profile, enum table_id id,
			   const struct column *column, uint32_t number,
			   const struct repair *repair)
{
	const struct any_table *table = profile_table(profile, id);
	const struct column at = *column;
	size_t row_size = table_schemas[id].row_size;
	uint32_t count = repair->counts[at.target];
	for (; at.target && number < table->count; number++) {
		const void *row = table->items + number * row_size;
		uint64_t value = column_get(&at, row);
		if (UNLIKELY(value >= (at.target == id ? number : count)) && !is_root(id, row) &&
		    !(value == NO_INDEX && at.flags & COLUMN_NULLABLE))
			return number;
	}
	return NO_INDEX;
}

static bool is_sound(const struct profile *profile, enum table_id id, const struct repair *repair)
{
	for (size_t i = 0; i < table_schemas[id].column_count; i++)
		if (find_fault(profile, id, &table_schemas[id].columns[i], 0, repair) != NO_INDEX)
			return false;
	return true;
}

static void repair_table(struct profile *profile, enum table_id id, const struct repair *repair)
{
	for (size_t i = 0; i < table_schemas[id].column_count; i++) {
		const struct column *column = &table_schemas[id].columns[i];
		for (uint32_t at = 0;
		     (at = find_fault(profile, id, column, at, repair)) != NO_INDEX; at++) {
			void *row = table_row(profile_table(profile, id), id, at);
			column_set(column, row,
				   column->target == id ? NO_INDEX
							: repair->stand_ins[column->target]);
			if (id == TABLE_STACKS && column->target == id)
				((struct profile_stack *)row)->end = STACK_CUT_DAMAGED;
		}
	}
}

static struct error *add_stand_ins(struct profile *profile, struct repair *repair)
{
	for (enum table_id id = TABLE_STRINGS; id <= TABLE_STACKS; id++) {
		// A file has one run unless it is a merger, and another would count as unfinished.
		if (id == TABLE_MAPPINGS || (id == TABLE_RUNS && profile->runs.count))
			continue;
		repair->stand_ins[id] = repair->counts[id];
		if (!repair_fill_hole(profile, id, repair->counts[id] + 1))
			return error_no_memory();
	}
	return NULL;
}

struct error *repair_tables(struct profile *profile, bool damaged, struct repair *out)
{
	*out = (struct repair){0};
	for (enum table_id id = TABLE_STRINGS; id < TABLE_END; id = table_next_numbered(id))
		out->counts[id] = profile_table(profile, id)->count;
	for (NUMBERED_TABLES(id))
		damaged = damaged || !is_sound(profile, id, out);
	if (!damaged)
		return NULL;
	out->damaged = true;
	TRY(add_stand_ins(profile, out));
	for (NUMBERED_TABLES(id))
		repair_table(profile, id, out);
	return NULL;
}
