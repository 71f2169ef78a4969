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

/* Returns whether the table was sound. Without stand-ins it only looks. */
static bool repair_table(struct profile *profile, enum table_id id, const struct repair *repair)
{
	const struct table_schema *schema = &table_schemas[id];
	const struct any_table *table = profile_table(profile, id);
	bool sound = true;
	for (uint32_t number = 0; number < table->count; number++) {
		void *row = table_row(table, id, number);
		for (size_t i = 0; i < schema->column_count; i++) {
			const struct column *column = &schema->columns[i];
			enum table_id target = column_target(column, id, row);
			uint64_t value = column_get(column, row);
			if (!target || value < (target == id ? number : repair->counts[target]) ||
			    (value == NO_INDEX && column->flags & COLUMN_NULLABLE))
				continue;
			sound = false;
			if (repair->damaged && target == id)
				column_set(column, row, NO_INDEX);
			else if (repair->damaged)
				column_set(column, row, repair->stand_ins[target]);
			if (repair->damaged && target == TABLE_STACKS)
				((struct profile_stack *)row)->end = STACK_CUT_DAMAGED;
		}
	}
	return sound;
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
	for (enum table_id id = TABLE_STRINGS; id < TABLE_TOTALS; id++)
		out->counts[id] = profile_table(profile, id)->count;
	for (NUMBERED_TABLES(id))
		damaged = damaged || !repair_table(profile, id, out);
	if (!damaged)
		return NULL;
	out->damaged = true;
	TRY(add_stand_ins(profile, out));
	for (NUMBERED_TABLES(id))
		repair_table(profile, id, out);
	return NULL;
}
