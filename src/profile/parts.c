#include "profile/parts.h"

#include "base/clock.h"

static const enum table_id joined_tables[] = {TABLE_RUNS, TABLE_PROCESSES, TABLE_THREADS,
					      TABLE_MAPPINGS};

static bool is_of_part(const struct profile *profile, uint32_t process)
{
	return profile->runs.items[profile->processes.items[process].run].rotation_id;
}

/* What is the same in every part that has the row; 0 if it is of no part. */
static uint64_t identity_of(const struct profile *profile, enum table_id id,
			    const union any_row *row)
{
	switch (id) {
	case TABLE_RUNS:
		return row->run.rotation_id;
	case TABLE_PROCESSES:
		return profile->runs.items[row->process.run].rotation_id
			       ? hash_pair((uint64_t)row->process.run << 32 | row->process.pid,
					   row->process.start_time)
			       : 0;
	case TABLE_THREADS:
		return is_of_part(profile, row->thread.process)
			       ? hash_pair((uint64_t)row->thread.process << 32 | row->thread.tid,
					   row->thread.start_time)
			       : 0;
	default:
		return is_of_part(profile, row->mapping.process)
			       ? hash_pair(hash_pair((uint64_t)row->mapping.process << 32 |
							     row->mapping.module,
						     row->mapping.start_time),
					   hash_pair(row->mapping.start, row->mapping.end))
			       : 0;
	}
}

void parts_join_runs(struct profile_run *whole, const struct profile_run *part)
{
	struct profile_run first = whole->start_time <= part->start_time ? *whole : *part;
	struct profile_run last = whole->start_time <= part->start_time ? *part : *whole;
	uint64_t covered_ns = clock_excess(first.duration_ns, first.missing_ns) +
			      clock_excess(last.duration_ns, last.missing_ns);
	uint32_t of_all = PROFILE_RUN_FINISHED | PROFILE_RUN_CPU_TIME;
	*whole = first;
	whole->duration_ns =
		MAX(first.duration_ns, last.start_time - first.start_time + last.duration_ns);
	whole->missing_ns = clock_excess(whole->duration_ns, covered_ns);
	whole->user_ns += last.user_ns;
	whole->system_ns += last.system_ns;
	whole->unsampled_system_ns += last.unsampled_system_ns;
	whole->lost_samples += last.lost_samples;
	whole->throttled_samples += last.throttled_samples;
	whole->flags = ((first.flags | last.flags) & ~of_all) | (first.flags & last.flags & of_all);
	whole->exit_status |= last.exit_status;
	whole->signal |= last.signal;
}

static void join(enum table_id id, union any_row *known, const union any_row *row)
{
	switch (id) {
	case TABLE_RUNS:
		parts_join_runs(&known->run, &row->run);
		break;
	case TABLE_PROCESSES:
		known->process.end_time = row->process.end_time ?: known->process.end_time;
		known->process.name = row->process.name ?: known->process.name;
		known->process.command_line =
			known->process.command_line ?: row->process.command_line;
		known->process.rank = MIN(known->process.rank, row->process.rank);
		break;
	case TABLE_THREADS:
		known->thread.end_time = row->thread.end_time ?: known->thread.end_time;
		known->thread.name = row->thread.name ?: known->thread.name;
		known->thread.cpus = row->thread.cpus ?: known->thread.cpus;
		known->thread.runnable_ns += row->thread.runnable_ns;
		break;
	default:
		known->mapping.end_time = row->mapping.end_time ?: known->mapping.end_time;
	}
}

struct error *parts_join_row(struct profile *profile, enum table_id id, const union any_row *row,
			     uint32_t *out)
{
	*out = NO_INDEX;
	size_t place = 0;
	while (place < COUNT_OF(joined_tables) && joined_tables[place] != id)
		place++;
	uint64_t identity = place < COUNT_OF(joined_tables) ? identity_of(profile, id, row) : 0;
	if (!identity)
		return NULL;
	struct row_index *index = &profile->part_indices[place];
	const struct any_table *table = profile_table(profile, id);
	for (; index->rows_seen < table->count; index->rows_seen++) {
		uint64_t seen = identity_of(profile, id, table_row(table, id, index->rows_seen));
		if (seen && !hash_index_add(&index->hashes, hash_u64(seen), index->rows_seen))
			return error_no_memory();
	}
	hash_index_each(number, &index->hashes, hash_u64(identity)) {
		union any_row *known = table_row(table, id, number);
		if (identity_of(profile, id, known) == identity) {
			join(id, known, row);
			*out = number;
			break;
		}
	}
	return NULL;
}
