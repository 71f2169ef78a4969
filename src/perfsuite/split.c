#include "perfsuite/split.h"

#include "base/clock.h"

struct splitter {
	struct ps_split *split;
	const struct profile *profile;
	struct ps_scope scope;
	enum ps_kind kind;
	struct ps_document *document;
};

void ps_split_fini(struct ps_split *split)
{
	free(split->report_of_thread);
	vec_fini(&split->process_of_report);
	vec_each(process, &split->processes)
		vec_fini(&process->mappings);
	vec_fini(&split->processes);
	id_map_fini(&split->process_index);
	id_map_fini(&split->report_index);
	free(split->process_counts);
}

const char *ps_format_date(struct arena *arena, const struct tm *parts)
{
	char date[64];
	strftime(date, sizeof(date), "%a %b %e %H:%M:%S %Y", parts);
	return arena_strdup(arena, date);
}

static uint64_t key_of(const struct profile_process *image)
{
	return (uint64_t)image->run << 32 | image->pid;
}

static uint32_t process_of(const struct splitter *splitter, uint32_t image)
{
	return id_map_get(&splitter->split->process_index,
			  key_of(&splitter->profile->processes.items[image]));
}

static bool gather_processes(struct splitter *splitter)
{
	const struct profile *profile = splitter->profile;
	struct ps_split *split = splitter->split;
	for (uint32_t row = 0; row < profile->processes.count; row++) {
		const struct profile_process *image = &profile->processes.items[row];
		if (process_of(splitter, row) == NO_INDEX) {
			splitter->split->process_counts[image->run]++;
			if (!id_map_set(&splitter->split->process_index, key_of(image),
					split->processes.count) ||
			    !vec_push(&split->processes, (struct ps_process){0}))
				return false;
		}
		split->processes.items[process_of(splitter, row)].last_image = row;
	}
	for (uint32_t row = 0; row < profile->mappings.count; row++) {
		uint32_t process = process_of(splitter, profile->mappings.items[row].process);
		if (!vec_push(&split->processes.items[process].mappings, row))
			return false;
	}
	return true;
}

static double seconds(uint64_t nanoseconds)
{
	return (double)nanoseconds / NS_PER_SECOND;
}

/* `first` is the report's first thread. */
static void set_times(const struct splitter *splitter, const struct profile_thread *first,
		      const struct profile_process *image, struct ps_run *out)
{
	const struct profile_run *run = &splitter->profile->runs.items[image->run];
	bool is_whole_process = !splitter->scope.per_thread || first->tid == image->pid;
	uint64_t start = MAX(first->start_time, run->start_time);
	uint64_t end = is_whole_process ? image->end_time : first->end_time;
	end = end ?: run->start_time + run->duration_ns;
	out->wall_seconds = seconds(end > start ? end - start : 0);
	if (!splitter->scope.per_thread && splitter->split->process_counts[image->run] == 1 &&
	    run->flags & PROFILE_RUN_CPU_TIME) {
		out->user_seconds = seconds(run->user_ns);
		out->system_seconds = seconds(run->system_ns);
	}
}

static bool add_report(struct splitter *splitter, const struct profile_thread *first,
		       uint32_t process_row)
{
	const struct profile *profile = splitter->profile;
	struct ps_process *process = &splitter->split->processes.items[process_row];
	const struct profile_process *image = &profile->processes.items[process->last_image];
	struct ps_report *report = ps_document_add_report(splitter->document, splitter->kind);
	if (!report)
		return false;
	struct tm parts;
	gmtime_r(&(time_t){profile->runs.items[image->run].start_unix_ns / NS_PER_SECOND}, &parts);
	report->generator = PS_GENERATOR;
	report->run.date = ps_format_date(&splitter->document->text, &parts);
	report->run.host = profile_text(profile, image->host);
	report->run.command = profile_text(profile, image->name);
	report->run.pid = image->pid;
	report->run.rank = image->rank;
	if (splitter->scope.per_thread)
		report->run.thread = process->thread_count++;
	set_times(splitter, first, image, &report->run);
	return report->run.date && vec_push(&splitter->split->process_of_report, process_row);
}

static bool place_thread(struct splitter *splitter, const struct profile_thread *thread,
			 uint32_t *out)
{
	struct ps_scope scope = splitter->scope;
	uint32_t process = process_of(splitter, thread->process);
	*out = NO_INDEX;
	if ((process && !scope.children) || (scope.tid && scope.tid != thread->tid))
		return true;
	uint64_t key = (uint64_t)process << 32 | (scope.per_thread ? thread->tid : 0);
	if ((*out = id_map_get(&splitter->split->report_index, key)) != NO_INDEX)
		return true;
	*out = splitter->document->reports.count;
	return add_report(splitter, thread, process) &&
	       id_map_set(&splitter->split->report_index, key, *out);
}

struct error *ps_split_init(struct ps_split *out, const struct profile *profile,
			    struct ps_scope scope, enum ps_kind kind, struct ps_document *document)
{
	struct splitter splitter = {.split = out,
				    .profile = profile,
				    .scope = scope,
				    .kind = kind,
				    .document = document};
	out->process_counts = calloc(profile->runs.count + 1ULL, sizeof(uint32_t));
	out->report_of_thread = calloc(profile->threads.count + 1ULL, sizeof(uint32_t));
	if (!out->process_counts || !out->report_of_thread || !gather_processes(&splitter))
		return error_no_memory();
	for (uint32_t row = 0; row < profile->threads.count; row++)
		if (!place_thread(&splitter, &profile->threads.items[row],
				  &out->report_of_thread[row]))
			return error_no_memory();
	return NULL;
}
