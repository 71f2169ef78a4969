#include "profile/schema.h"

#include "base/containers/huge_pages.h"

// The order of the columns is part of the file format.
#define COLUMN(field, target, flags)                                                         \
	{                                                                                    \
		offsetof(struct ROW, field), sizeof(((struct ROW *)0)->field), target, flags \
	}
#define NUMBER(field) COLUMN(field, TABLE_NONE, 0)
#define RISING(field) COLUMN(field, TABLE_NONE, COLUMN_DELTA)
#define TEXT(field) COLUMN(field, TABLE_STRINGS, 0)

#define ROW profile_run
static const struct column run_columns[] = {
	NUMBER(start_time),   NUMBER(start_unix_ns),
	NUMBER(duration_ns),  NUMBER(user_ns),
	NUMBER(system_ns),    NUMBER(unsampled_system_ns),
	NUMBER(lost_samples), NUMBER(throttled_samples),
	NUMBER(flags),	      NUMBER(exit_status),
	NUMBER(signal),	      TEXT(command),
	TEXT(sampler),	      TEXT(recorder),
	TEXT(arch),	      TEXT(job),
	NUMBER(job_size),     NUMBER(rotation_id),
	NUMBER(missing_ns),
};
#undef ROW

#define ROW profile_event
static const struct column event_columns[] = {
	TEXT(name),
	TEXT(domain),
	NUMBER(unit),
	NUMBER(period),
};
#undef ROW

#define ROW profile_process
static const struct column process_columns[] = {
	COLUMN(run, TABLE_RUNS, 0),
	RISING(pid),
	RISING(parent_pid),
	COLUMN(rank, TABLE_NONE, COLUMN_NULLABLE),
	TEXT(name),
	TEXT(command_line),
	TEXT(host),
	RISING(start_time),
	RISING(end_time),
};
#undef ROW

#define ROW profile_thread
static const struct column thread_columns[] = {
	COLUMN(process, TABLE_PROCESSES, COLUMN_DELTA),
	RISING(tid),
	TEXT(name),
	RISING(start_time),
	RISING(end_time),
	TEXT(cpus),
	NUMBER(runnable_ns),
};
#undef ROW

#define ROW profile_module
static const struct column module_columns[] = {
	TEXT(path),
	TEXT(build_id),
	NUMBER(kind),
	NUMBER(address_kind),
	COLUMN(process, TABLE_PROCESSES, COLUMN_NULLABLE),
	NUMBER(device),
	NUMBER(inode),
	NUMBER(mtime_ns),
	NUMBER(size),
	TEXT(symbol_reason),
	TEXT(symbol_detail),
	TEXT(symbol_advice),
};
#undef ROW

#define ROW profile_mapping
static const struct column mapping_columns[] = {
	COLUMN(process, TABLE_PROCESSES, COLUMN_DELTA),
	COLUMN(module, TABLE_MODULES, 0),
	RISING(start),
	RISING(end),
	NUMBER(file_offset),
	RISING(bias),
	RISING(start_time),
	RISING(end_time),
};
#undef ROW

#define ROW profile_function
static const struct column function_columns[] = {
	COLUMN(module, TABLE_MODULES, 0),
	COLUMN(name, TABLE_STRINGS, COLUMN_DELTA),
	COLUMN(linkage_name, TABLE_STRINGS, COLUMN_DELTA),
	TEXT(file),
	NUMBER(line),
	RISING(address),
	NUMBER(flags),
	TEXT(aliases),
	TEXT(source_md5),
};
#undef ROW

#define ROW profile_location
static const struct column location_columns[] = {
	COLUMN(function, TABLE_FUNCTIONS, COLUMN_DELTA),
	TEXT(file),
	RISING(line),
	COLUMN(caller, TABLE_LOCATIONS, COLUMN_NULLABLE | COLUMN_DELTA),
	NUMBER(loop_kind),
	NUMBER(loop_end),
	NUMBER(loop_address),
};
#undef ROW

#define ROW profile_frame
static const struct column frame_columns[] = {
	COLUMN(module, TABLE_MODULES, 0),
	NUMBER(address),
	NUMBER(generation),
	NUMBER(origin),
	COLUMN(location, TABLE_LOCATIONS, COLUMN_NULLABLE),
	TEXT(provider),
	COLUMN(loop, TABLE_LOCATIONS, COLUMN_NULLABLE),
	NUMBER(work),
	NUMBER(vector_bits),
};
#undef ROW

#define ROW profile_stack
static const struct column stack_columns[] = {
	COLUMN(parent, TABLE_STACKS, COLUMN_NULLABLE | COLUMN_DELTA),
	COLUMN(frame, TABLE_FRAMES, 0),
};
#undef ROW

#define ROW profile_note
static const struct column note_columns[] = {
	COLUMN(run, TABLE_RUNS, 0), TEXT(reason), TEXT(text), TEXT(advice), NUMBER(share_ppm),
};
#undef ROW

#define ROW profile_fact
static const struct column fact_columns[] = {
	COLUMN(run, TABLE_RUNS, 0),
	TEXT(key),
	TEXT(value),
};
#undef ROW

#define ROW profile_count
static const struct column count_columns[] = {
	COLUMN(run, TABLE_RUNS, 0),
	COLUMN(event, TABLE_EVENTS, 0),
	COLUMN(process, TABLE_PROCESSES, COLUMN_NULLABLE),
	COLUMN(thread, TABLE_THREADS, COLUMN_NULLABLE),
	TEXT(region),
	NUMBER(entries),
	NUMBER(value),
	NUMBER(enabled_ns),
	NUMBER(running_ns),
	TEXT(unavailable),
};
#undef ROW

#define ROW profile_mark
static const struct column mark_columns[] = {
	COLUMN(thread, TABLE_THREADS, 0),
	RISING(time),
	NUMBER(kind),
	TEXT(name),
};
#undef ROW

#define ROW profile_size
static const struct column size_columns[] = {
	COLUMN(process, TABLE_PROCESSES, COLUMN_DELTA),
	RISING(time),
	RISING(bytes),
	NUMBER(kind),
};
#undef ROW

#define ACTIVITY_COLUMNS(stack_flags)                                            \
	COLUMN(activity.thread, TABLE_THREADS, 0),                               \
		COLUMN(activity.stack, TABLE_STACKS, stack_flags),               \
		COLUMN(activity.event, TABLE_EVENTS, 0), NUMBER(activity.state), \
		TEXT(activity.syscall)

#define ROW profile_total
static const struct column total_columns[] = {
	ACTIVITY_COLUMNS(COLUMN_DELTA),
	NUMBER(weight),
	NUMBER(samples),
};
#undef ROW

#define ROW profile_sample
static const struct column sample_columns[] = {
	ACTIVITY_COLUMNS(0),
	RISING(weight),
	RISING(time),
	COLUMN(cpu, TABLE_NONE, COLUMN_NULLABLE),
};
#undef ROW

#define ROW profile_wait
static const struct column wait_columns[] = {
	ACTIVITY_COLUMNS(0),
	TEXT(call),
	NUMBER(kind),
	TEXT(name),
	COLUMN(module, TABLE_MODULES, COLUMN_NULLABLE),
	NUMBER(address),
	NUMBER(holder_tid),
	NUMBER(flags),
	NUMBER(weight),
	NUMBER(count),
	NUMBER(longest_ns),
};
#undef ROW

#define ROWS(noun) noun##_columns, COUNT_OF(noun##_columns), sizeof(struct profile_##noun)
#define TABLE(noun, vec) ROWS(noun), offsetof(struct profile, vec)

const struct table_schema table_schemas[TABLE_END] = {
	[TABLE_STRINGS] = {.columns = NULL,
			   .column_count = 0,
			   .row_size = sizeof(char *),
			   .vec_offset = offsetof(struct profile, strings)},
	[TABLE_RUNS] = {.columns = TABLE(run, runs), .rows_change = true},
	[TABLE_EVENTS] = {.columns = TABLE(event, events), .rows_change = true},
	[TABLE_PROCESSES] = {.columns = TABLE(process, processes), .rows_change = true},
	[TABLE_THREADS] = {.columns = TABLE(thread, threads), .rows_change = true},
	[TABLE_MODULES] = {.columns = TABLE(module, modules), .rows_change = true},
	[TABLE_MAPPINGS] = {.columns = TABLE(mapping, mappings), .rows_change = true},
	[TABLE_FUNCTIONS] = {.columns = TABLE(function, functions)},
	[TABLE_LOCATIONS] = {.columns = TABLE(location, locations)},
	[TABLE_FRAMES] = {.columns = TABLE(frame, frames), .rows_change = true},
	[TABLE_STACKS] = {.columns = TABLE(stack, stacks)},
	[TABLE_NOTES] = {.columns = TABLE(note, notes), .rows_change = true, .optional = true},
	[TABLE_FACTS] = {.columns = TABLE(fact, facts), .rows_change = true, .optional = true},
	[TABLE_COUNTS] = {.columns = TABLE(count, counts), .rows_change = true, .optional = true},
	[TABLE_MARKS] = {.columns = TABLE(mark, marks), .optional = true},
	[TABLE_TOTALS] = {.columns = TABLE(total, totals)},
	[TABLE_SAMPLES] = {.columns = ROWS(sample)},
	[TABLE_SUMMARY] = {.columns = ROWS(total), .optional = true},
	[TABLE_SIZES] = {.columns = TABLE(size, sizes), .optional = true},
	[TABLE_WAITS] = {.columns = TABLE(wait, waits), .rows_change = true, .optional = true},
};

_Static_assert(sizeof(struct profile_run) <= sizeof(union any_row), "the largest row must fit");

bool table_append_rows(struct any_table *table, enum table_id id, const void *rows, uint32_t count)
{
	size_t row_size = table_schemas[id].row_size;
	if (count > table->capacity - table->count) {
		table->items =
			vec_grow(table->items, &table->capacity, table->count, count, row_size);
		if (count > table->capacity - table->count)
			return false;
		huge_pages_advise(table->items, table->capacity * row_size);
	}
	if (count)
		memcpy(table_row(table, id, table->count), rows, count * row_size);
	table->count += count;
	return true;
}
