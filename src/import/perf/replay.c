/* Imports a perf.data by replaying its records to the recorder. */
#include <inttypes.h>

#include "base/clock.h"
#include "base/text/piece.h"
#include "base/text/text.h"
#include "events/known_events.h"
#include "import/importers.h"
#include "import/perf/kernel.h"
#include "import/perf/samples.h"
#include "import/perf/stream.h"
#include "os/resource_errors.h"
#include "process/jit_code.h"
#include "recorder/task_events.h"

/* A thread runs on in the kernel after the record of its exit, and is sampled there. */
#define EXIT_DELAY (100 * NS_PER_MS)

struct exit {
	uint64_t time, start_time;
	uint32_t tid;
};

struct replay {
	struct import *import;
	struct perf_header header;
	perf_event_rows event_rows;
	struct perf_files files;
	struct perf_kernel kernel;
	struct past_run past;
	struct recorder *recorder;
	struct perf_samples samples;
	VEC(struct exit) exits;
	uint32_t exits_done;
	uint64_t lost_records, lost_samples, throttles;
};

static void replay_fini(struct replay *replay)
{
	perf_samples_fini(&replay->samples);
	recorder_free(replay->recorder);
	perf_header_fini(&replay->header);
	vec_fini(&replay->event_rows);
	vec_fini(&replay->exits);
}

static struct error *open_file(void *files, const struct raw_map *map, struct elf_image **out)
{
	return perf_files_open(files, map, out);
}

static int open_perf_map(void *files, uint32_t pid)
{
	return perf_files_open_map(files, pid);
}

static struct error *end_threads(struct replay *replay, uint64_t time)
{
	for (; replay->exits_done < replay->exits.count; replay->exits_done++) {
		struct exit exit = replay->exits.items[replay->exits_done];
		if (exit.time > time)
			return NULL;
		if (recorder_thread_start(replay->recorder, exit.tid) == exit.start_time)
			TRY(recorder_take(replay->recorder,
					  &(struct raw_event){.kind = RAW_EXIT,
							      .tid = exit.tid,
							      .time = exit.time}));
	}
	replay->exits.count = replay->exits_done = 0;
	return NULL;
}

static struct error *take_map(struct replay *replay, struct raw_event *event, uint16_t misc)
{
	struct raw_map *map = &event->map;
	uint16_t mode = misc & PERF_RECORD_MISC_CPUMODE_MASK;
	if (misc & PERF_RECORD_MISC_MMAP_DATA)
		return NULL;
	if (mode == PERF_RECORD_MISC_KERNEL)
		perf_kernel_map(&replay->kernel, map);
	if (mode != PERF_RECORD_MISC_USER)
		return NULL;
	// A jitdump's times are of no use beside those of perf's own clock.
	const struct perf_event *first = replay->header.events.items;
	if (jit_code_is_dump(map->path) &&
	    !(first && first->attr.use_clockid && first->attr.clockid == CLOCK_MONOTONIC))
		return NULL;
	if (!map->build_id.size)
		map->build_id = perf_header_build_id(&replay->header, map->path);
	if (map->path[0] != '/')
		map->file_offset = 0; // old kernels give the address
	return recorder_take(replay->recorder, event);
}

static bool has_times(const struct perf_header *header)
{
	const struct perf_event *first = header->events.items;
	return first && first->attr.sample_type & PERF_SAMPLE_TIME && first->attr.sample_id_all;
}

static struct error *take_task_event(struct replay *replay, struct raw_event *event, uint16_t misc)
{
	/* Without times, each CPU's records come in a row, so an exit or exec can come before
	 * samples and mappings that it followed. As in perf, it then takes nothing from the
	 * process. */
	if (!has_times(&replay->header) && event->kind == RAW_EXIT)
		return NULL;
	if (!has_times(&replay->header) && event->kind == RAW_EXEC)
		event->kind = RAW_RENAME;
	if (event->kind == RAW_MAP)
		return take_map(replay, event, misc);
	if (event->kind != RAW_EXIT)
		return recorder_take(replay->recorder, event);
	struct exit exit = {.time = event->time,
			    .start_time = recorder_thread_start(replay->recorder, event->tid),
			    .tid = event->tid};
	return vec_push(&replay->exits, exit) ? NULL : error_no_memory();
}

/* For a file that has lost its names, or never had any. A generic event has the type of its kind of
 * core in the upper half of its code. */
static const char *make_up_name(const struct perf_event_attr *attr, char *room, size_t size)
{
	const struct generic_event *event = generic_events;
	while (event->name &&
	       (event->type != attr->type || event->config != (uint32_t)attr->config))
		event++;
	uint32_t kind = attr->config >> 32;
	if (event->name && !kind)
		return event->name;
	if (event->name)
		snprintf(room, size, "cpu_type%u/%s/", kind, event->name);
	else
		snprintf(room, size, "type%u-config%#" PRIx64, attr->type, (uint64_t)attr->config);
	return room;
}

/* A sample's event must have its row before the writer sees it. Names can come later. */
static struct error *add_events(struct replay *replay)
{
	while (replay->event_rows.count < replay->header.events.count) {
		const struct perf_event *event =
			&replay->header.events.items[replay->event_rows.count];
		const struct perf_event_attr *attr = &event->attr;
		bool is_time = attr->type == PERF_TYPE_SOFTWARE &&
			       attr->config <= PERF_COUNT_SW_TASK_CLOCK &&
			       (attr->sample_type & PERF_SAMPLE_PERIOD || !attr->freq);
		char room[64];
		const char *name = event->name ?: make_up_name(attr, room, sizeof(room));
		TRY(perf_event_rows_add(&replay->event_rows, replay->import, text_bytes(name),
					is_time ? PROFILE_UNIT_NANOSECONDS : PROFILE_UNIT_EVENTS));
	}
	return NULL;
}

static struct error *take_record(void *context, struct perf_record record, uint64_t time)
{
	struct replay *replay = context;
	struct profile_run *run = &replay->import->profile->runs.items[0];
	run->start_time = run->start_time ?: time;
	run->duration_ns = MAX(run->duration_ns, time - MIN(time, run->start_time));
	TRY(end_threads(replay, time - MIN(time, EXIT_DELAY)));
	// Each fork copies its parent's mappings, so a few records can ask for much memory.
	uint64_t mappings = 2 * recorder_mapping_count(replay->recorder) * sizeof(struct mapping);
	TRY(import_check_memory(replay->import, mappings + perf_samples_memory(&replay->samples)));

	struct raw_event event = {.time = time};
	switch (record.type) {
	case PERF_RECORD_SAMPLE:
		TRY(add_events(replay));
		return perf_samples_take(&replay->samples, record);
	case PERF_RECORD_LOST:
		cursor_skip(&record.body, sizeof(uint64_t)); // the event's id
		replay->lost_records += cursor_le64(&record.body);
		return NULL;
	case PERF_RECORD_LOST_SAMPLES:
		replay->lost_samples += cursor_le64(&record.body);
		return NULL;
	case PERF_RECORD_THROTTLE:
		replay->throttles++;
		return NULL;
	case RECORD_DEFERRED_CHAIN:
		replay->samples.unsupported = "deferred call chains";
		return NULL;
	default:
		if (!task_event_decode(record.type, record.misc, record.body, &event))
			return NULL;
		return take_task_event(replay, &event, record.misc);
	}
}

static struct error *describe_events(struct replay *replay)
{
	struct profile *profile = replay->import->profile;
	TRY(add_events(replay));
	vec_each(event, &replay->header.events) {
		const struct perf_event_row *place =
			&replay->event_rows.items[event - replay->header.events.items];
		struct profile_event *row = &profile->events.items[place->row];
		if (event->name && !place->is_joined)
			TRY(profile_intern_string(profile, event->name, &row->name));
		TRY(profile_intern_string(profile,
					  event->attr.exclude_kernel ? "user"
					  : event->attr.exclude_user ? "kernel"
								     : "all",
					  &row->domain));
	}
	return import_trim_event_names(replay->import);
}

/* perf's whole command line, unless "--" shows where the program's begins. */
static struct error *describe_command(struct profile *profile, struct cursor words)
{
	SCOPED(buffer_fini) struct buffer command = {0};
	bool is_the_programs = false;
	for (uint32_t count = cursor_le32(&words); count-- && !words.failed;) {
		const char *word = perf_string(&words);
		buffer_put_text(&command, command.size ? " " : "");
		buffer_put_text(&command, word);
		if (!is_the_programs && text_equal(word, "--")) {
			is_the_programs = true;
			command.size = 0;
		}
	}
	const char *text = buffer_text(&command);
	if (!text)
		return error_no_memory();
	return profile_intern_string(profile, text, &profile->runs.items[0].command);
}

static struct error *describe_run(struct replay *replay)
{
	struct profile *profile = replay->import->profile;
	struct profile_run *run = &profile->runs.items[0];
	const struct perf_header *header = &replay->header;
	// Newer versions of perf tell of one loss in both ways.
	run->lost_samples = MAX(replay->lost_records, replay->lost_samples);
	if (header->clock_unix_ns)
		run->start_unix_ns = header->clock_unix_ns + (run->start_time - header->clock_time);
	char recorder[64];
	profile_string host, idle;
	snprintf(recorder, sizeof(recorder), "perf %s", header->version ?: "");
	TRY(profile_intern_string(profile, recorder, &run->recorder));
	TRY(profile_intern_string(profile, header->arch, &run->arch));
	TRY(profile_intern_string(profile, header->host, &host));
	TRY(profile_intern_string(profile, "swapper", &idle));
	vec_each(process, &profile->processes) {
		process->host = host;
		process->name = process->name ?: process->pid ? 0 : idle;
	}
	return describe_command(profile, header->command_line);
}

static struct error *warn_of_omissions(const struct replay *replay)
{
	struct import *import = replay->import;
	if (replay->samples.unreadable)
		TRY(import_warn(import, "damaged", "the rest is used",
				"%" PRIu64 " samples are too short or of no known event",
				replay->samples.unreadable));
	if (replay->samples.unsupported)
		TRY(import_warn(import, "unsupported", "give Sonde the output of 'perf script'",
				"%s are not supported, so some samples lack callers",
				replay->samples.unsupported));
	const struct resource_error *exhausted = resource_errors_latest();
	if (exhausted)
		TRY(import_warn(import, exhausted->reason, exhausted->advice, "%s",
				exhausted->text));
	if (!has_times(&replay->header))
		TRY(recorder_note(
			replay->recorder, "no-times", "record without --no-timestamp",
			"the records have no times, so a sample can come before the mapping that names it"));
	if (!replay->throttles)
		return NULL;
	return recorder_note(replay->recorder, "throttled", "record at a lower rate",
			     "the kernel paused sampling %" PRIu64 " times", replay->throttles);
}

struct error *perf_data_import(struct import *import)
{
	SCOPED(replay_fini) struct replay replay = {.import = import};
	TRY(perf_header_read(import->file, &replay.header));
	perf_files_init(&replay.files, import, &replay.header);
	replay.past = (struct past_run){open_file, open_perf_map, &replay.files};
	TRY(recorder_new(
		&(struct recorder_options){.symbols = import->settings, .past = &replay.past},
		&replay.recorder));
	TRY(recorder_write_to(replay.recorder, import->profile, import->writer));
	replay.samples = (struct perf_samples){.import = import,
					       .header = &replay.header,
					       .event_rows = &replay.event_rows,
					       .recorder = replay.recorder};

	TRY(perf_stream(import, &replay.header, take_record, &replay));
	TRY(end_threads(&replay, UINT64_MAX));
	TRY(describe_events(&replay));
	TRY(describe_run(&replay));
	TRY(warn_of_omissions(&replay));
	TRY(perf_kernel_name_frames(&replay.kernel, &replay.header, import->profile));
	return recorder_resolve(replay.recorder);
}
