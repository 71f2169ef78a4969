#include "report/dump.h"

#include <inttypes.h>

#include "analysis/filter/selection.h"
#include "analysis/quality/quality.h"
#include "analysis/waits/object_kinds.h"
#include "base/containers/interner.h"
#include "base/text/buffer_text.h"
#include "base/text/piece.h"
#include "base/text/text.h"
#include "report/quality_summary.h"
#include "report/records.h"
#include "report/text/table.h"

enum { MOST_IDS_NAMED = 12 };

static const char *const state_names[] = {[THREAD_RUNNING] = "running",
					  [THREAD_BLOCKED] = "blocked",
					  [THREAD_STOPPED] = "stopped",
					  [THREAD_ENDED] = "ended"};

struct dumped_frame {
	uint32_t location, module;
	bool is_inlined, is_inferred;
};

struct dumped_thread {
	const struct thread_snapshot *found;
	const struct profile_total *total; // or NULL
	const struct profile_wait *wait;   // or NULL
	const char *call;		   // or NULL
	enum profile_object_kind kind;
	uint32_t first_frame, frame_count; // innermost first
	enum stack_end end;
	uint32_t next_alike; // or NO_INDEX
	bool follows_another;
};

struct dump {
	const struct profile *profile;
	const struct dump_options *options;
	FILE *stream;
	VEC(struct dumped_thread) threads;
	VEC(struct dumped_frame) frames;
};

static void dump_fini(struct dump *dump)
{
	vec_fini(&dump->threads);
	vec_fini(&dump->frames);
}

static const struct profile_thread *row_of(const struct dump *dump,
					   const struct dumped_thread *thread)
{
	return &dump->profile->threads.items[thread->found->row];
}

static struct error *gather_frames(struct dump *dump, struct dumped_thread *thread)
{
	const struct profile *profile = dump->profile;
	struct profile_stack stack = profile->stacks.items[thread->total->activity.stack];
	thread->first_frame = dump->frames.count;
	for (; stack.parent != NO_INDEX; stack = profile->stacks.items[stack.parent]) {
		const struct profile_frame *frame = &profile->frames.items[stack.frame];
		if (profile_module_is_state(profile, frame->module))
			continue;
		for (uint32_t at = frame->location, caller; at != NO_INDEX; at = caller) {
			caller = profile->locations.items[at].caller;
			struct dumped_frame own = {
				.location = at,
				.module = frame->module,
				.is_inlined = caller != NO_INDEX || frame->is_inlined,
				.is_inferred = frame_origin_is_inferred(frame->origin)};
			if (!vec_push(&dump->frames, own))
				return error_no_memory();
		}
	}
	thread->frame_count = dump->frames.count - thread->first_frame;
	thread->end = stack.end;
	return NULL;
}

static struct error *gather(struct dump *dump, const struct snapshot *snapshot)
{
	const struct profile *profile = dump->profile;
	vec_each(found, &snapshot->threads)
		if (!vec_push(&dump->threads,
			      (struct dumped_thread){.found = found, .next_alike = NO_INDEX}))
			return error_no_memory();
	vec_each(total, &profile->totals) {
		struct dumped_thread *thread = &dump->threads.items[total->activity.thread];
		thread->total = total;
		if (total->activity.syscall)
			thread->call = profile_text(profile, total->activity.syscall);
		TRY(gather_frames(dump, thread));
	}
	vec_each(wait, &profile->waits) {
		dump->threads.items[wait->activity.thread].wait = wait;
		dump->threads.items[wait->activity.thread].kind = object_kind_of(profile, wait);
	}
	return NULL;
}

/* A path, a protocol, a variable or an address; NULL if it has none of them. */
static const char *object_name(const struct dump *dump, const struct dumped_thread *thread,
			       struct figure *room)
{
	const struct profile_wait *wait = thread->wait;
	if (!wait || (!wait->name && !wait->address))
		return NULL;
	*room = figure_format("%#" PRIx64, wait->address);
	return wait->name ? profile_text(dump->profile, wait->name) : room->text;
}

/* "the lock accounts, held by thread 8". */
static void put_object(struct buffer *text, const struct dump *dump,
		       const struct dumped_thread *thread)
{
	struct figure room;
	const char *name = object_name(dump, thread, &room);
	buffer_put_text(text, thread->kind == PROFILE_OBJECT_THREAD ? "the end of thread " : "");
	if (thread->kind != PROFILE_OBJECT_THREAD) {
		buffer_put_text(text, name				      ? "the "
				      : thread->kind == PROFILE_OBJECT_EVENTS ? ""
									      : "a ");
		buffer_put_text(text, object_kind_names[thread->kind]);
		buffer_put_text(text, name ? " " : "");
		buffer_put_text(text, name ?: "");
		buffer_put_text(text, thread->wait->holder_tid ? ", held by thread " : "");
	}
	if (thread->wait->holder_tid)
		buffer_put_decimal(text, thread->wait->holder_tid);
}

static void put_state(struct buffer *text, const struct dump *dump,
		      const struct dumped_thread *thread)
{
	buffer_put_text(text, state_names[thread->found->state]);
	buffer_put_text(text, thread->call ? " in " : "");
	buffer_put_text(text, thread->call ?: "");
	if (thread->kind != PROFILE_OBJECT_UNKNOWN && thread->kind != PROFILE_OBJECT_DESCRIPTOR) {
		buffer_put_text(text, ", waiting for ");
		put_object(text, dump, thread);
	}
	if (thread->total || thread->found->state == THREAD_ENDED)
		return;
	buffer_put_text(text, "; no stack, since ");
	buffer_put_text(text, thread->found->why_unread);
}

static struct error *link_alike(struct dump *dump)
{
	SCOPED(interner_fini) struct interner keys = {0};
	SCOPED(buffer_fini) struct buffer key = {0};
	SCOPED(vec_fini) VEC(uint32_t) latest = {0}; // by key
	for (uint32_t place = 0; place < dump->threads.count; place++) {
		struct dumped_thread *thread = &dump->threads.items[place];
		key.size = 0;
		put_state(&key, dump, thread);
		buffer_put_le(&key, thread->end, sizeof(uint32_t));
		for (uint32_t i = 0; i < thread->frame_count; i++)
			buffer_put_le(&key, dump->frames.items[thread->first_frame + i].location,
				      sizeof(uint32_t));
		uint32_t id = key.failed ? NO_INDEX : interner_add(&keys, key.data, key.size);
		thread->follows_another = id < latest.count;
		if (id == NO_INDEX || (!thread->follows_another && !vec_push(&latest, place)))
			return error_no_memory();
		if (!thread->follows_another)
			continue;
		dump->threads.items[latest.items[id]].next_alike = place;
		latest.items[id] = place;
	}
	return NULL;
}

/* "Thread 8 (worker)" or "3 threads 8, 9 (worker), 11 (io)". */
static void put_members(struct buffer *text, const struct dump *dump, uint32_t first)
{
	const struct dumped_thread *threads = dump->threads.items;
	uint32_t count = 0;
	for (uint32_t at = first; at != NO_INDEX; at = threads[at].next_alike)
		count++;
	buffer_put_text(text, count == 1 ? "Thread " : figure_format("%u threads, ", count).text);
	for (uint32_t at = first, named = 0; at != NO_INDEX && named < MOST_IDS_NAMED;) {
		const char *name = profile_thread_name(dump->profile, threads[at].found->row);
		buffer_put_text(text, named++ ? ", " : "");
		buffer_put_decimal(text, row_of(dump, &threads[at])->tid);
		at = threads[at].next_alike;
		if (at != NO_INDEX && named < MOST_IDS_NAMED &&
		    text_equal(name, profile_thread_name(dump->profile, threads[at].found->row)))
			continue;
		buffer_put_text(text, " (");
		buffer_put_text(text, name);
		buffer_put_text(text, ")");
	}
	if (count > MOST_IDS_NAMED)
		buffer_put_text(text, figure_format(" and %u more", count - MOST_IDS_NAMED).text);
}

static struct error *write_frames(const struct dump *dump, const struct dumped_thread *thread)
{
	const struct profile *profile = dump->profile;
	SCOPED(table_fini) struct table table = {.has_no_head = true};
	table_add_column(&table, "", CELL_NAME);
	table_add_column(&table, "", CELL_PATH);
	table_add_optional_column(&table, "", CELL_WORDS, COLUMN_SPARE);
	for (uint32_t i = 0, calls; i < thread->frame_count; i += calls) {
		const struct dumped_frame *frame = &dump->frames.items[thread->first_frame + i];
		const struct profile_location *location =
			&profile->locations.items[frame->location];
		for (calls = 1;
		     i + calls < thread->frame_count && frame[calls].location == frame->location;)
			calls++;
		struct figure marks = figure_format(calls > 1 ? "%s [%u deep]" : "%s",
						    frame->is_inlined	 ? " [inlined]"
						    : frame->is_inferred ? " [inferred]"
									 : "",
						    calls);
		table_add_framed(
			&table, TONE_PLAIN, "    ",
			profile_text(profile, profile_function_at(profile, frame->location)->name),
			marks.text);
		table_add_source(&table, TONE_PLAIN,
				 location->file ? profile_text(profile, location->file) : NULL,
				 location->line);
		table_add(&table, TONE_FAINT, profile_module_name(profile, frame->module));
	}
	if (thread->end != STACK_COMPLETE) {
		table_add_framed(&table, TONE_WARM, "    [cut: ", stack_end_name(thread->end), "]");
		table_end_row(&table);
	}
	return table_write(&table, dump->stream, dump->options->style);
}

static struct error *write_group(const struct dump *dump, uint32_t first)
{
	struct text_style style = dump->options->style;
	SCOPED(buffer_fini) struct buffer head = {0};
	put_members(&head, dump, first);
	buffer_put_text(&head, ": ");
	put_state(&head, dump, &dump->threads.items[first]);
	if (!buffer_text(&head))
		return error_no_memory();
	fputc('\n', dump->stream);
	tone_begin(dump->stream, style, TONE_BOLD);
	paragraph_write(dump->stream, style, NULL, "%s", buffer_text(&head));
	tone_end(dump->stream, style, TONE_BOLD);
	return write_frames(dump, &dump->threads.items[first]);
}

static struct error *write_deadlock(const struct dump *dump, uint32_t first)
{
	SCOPED(buffer_fini) struct buffer text = {0};
	uint32_t at = first;
	do {
		buffer_put_text(&text, at == first ? " waits for " : ", which waits for ");
		put_object(&text, dump, &dump->threads.items[at]);
	} while ((at = dump->threads.items[at].found->waits_for) != first);
	if (!buffer_text(&text))
		return error_no_memory();
	paragraph_write(dump->stream, dump->options->style, "Deadlock", "thread %u%s",
			row_of(dump, &dump->threads.items[first])->tid, buffer_text(&text));
	return NULL;
}

/* What is stuck for good comes first, then what runs. */
static unsigned urgency_of(const struct dumped_thread *thread)
{
	return thread->found->deadlock != NO_INDEX ? 2 : thread->found->state == THREAD_RUNNING;
}

static struct error *write_text(struct dump *dump, const struct quality *quality)
{
	const struct profile *profile = dump->profile;
	const struct dumped_thread *threads = dump->threads.items;
	TRY(link_alike(dump));
	for (uint32_t place = 0; place < dump->threads.count; place++)
		if (threads[place].found->deadlock == place)
			TRY(write_deadlock(dump, place));
	for (uint32_t place = 0, count; place < dump->threads.count; place += count) {
		uint32_t row = row_of(dump, &threads[place])->process;
		const struct profile_process *process = &profile->processes.items[row];
		for (count = 1; place + count < dump->threads.count &&
				row_of(dump, &threads[place + count])->process == row;)
			count++;
		// A server that has retitled itself pads its old arguments with blanks.
		struct bytes command = piece_trim_end(
			text_bytes(profile_text(profile, process->command_line ?: process->name)));
		paragraph_write(dump->stream, dump->options->style, "Process",
				"%u, with %u thread%s: %.*s", process->pid, count, plural(count),
				(int)command.size, command.data);
	}
	for (unsigned urgency = 3; urgency--;)
		for (uint32_t place = 0; place < dump->threads.count; place++)
			if (!threads[place].follows_another &&
			    urgency_of(&threads[place]) == urgency)
				TRY(write_group(dump, place));
	fputs(quality->notes.count && !quality->notes.items[0].is_trifle ? "\n" : "", dump->stream);
	quality_summary_write_notes(quality, NOTES_IN_BRIEF, dump->stream, dump->options->style);
	return NULL;
}

static void write_frame_json(const struct dump *dump, const struct dumped_frame *frame,
			     struct json *json)
{
	const struct profile *profile = dump->profile;
	const struct profile_location *location = &profile->locations.items[frame->location];
	json_begin_object(json, NULL);
	json_string(json, "function",
		    profile_text(profile, profile_function_at(profile, frame->location)->name));
	json_string(json, "file", location->file ? profile_text(profile, location->file) : NULL);
	json_number(json, "line", location->line ? (double)location->line : NAN);
	json_string(json, "module", profile_module_name(profile, frame->module));
	json_bool(json, "inlined", frame->is_inlined);
	json_bool(json, "inferred", frame->is_inferred);
	json_end_object(json);
}

static void write_thread_json(const struct dump *dump, const struct dumped_thread *thread,
			      struct json *json)
{
	const struct profile_thread *row = row_of(dump, thread);
	uint32_t holder = thread->wait ? thread->wait->holder_tid : 0;
	struct figure room;
	records_begin_line(json);
	json_unsigned(json, "pid", dump->profile->processes.items[row->process].pid);
	json_unsigned(json, "tid", row->tid);
	json_string(json, "name", profile_thread_name(dump->profile, thread->found->row));
	json_string(json, "state", state_names[thread->found->state]);
	json_string(json, "syscall", thread->call);
	json_string(json, "kind", thread->wait ? object_kind_names[thread->kind] : NULL);
	json_string(json, "object", object_name(dump, thread, &room));
	json_number(json, "waits_for_tid", holder ? (double)holder : NAN);
	json_string(json, "cut",
		    !thread->total		    ? thread->found->why_unread
		    : thread->end == STACK_COMPLETE ? NULL
						    : stack_end_name(thread->end));
	json_begin_array(json, "frames");
	for (uint32_t i = 0; i < thread->frame_count; i++)
		write_frame_json(dump, &dump->frames.items[thread->first_frame + i], json);
	json_end_array(json);
	json_end_object(json);
}

static void write_json(const struct dump *dump)
{
	const struct dumped_thread *threads = dump->threads.items;
	struct json json = {.stream = dump->stream};
	json_begin_object(&json, NULL);
	json_unsigned(&json, "schema", 1);
	json_begin_array(&json, "threads");
	vec_each(thread, &dump->threads)
		write_thread_json(dump, thread, &json);
	json_end_array(&json);
	json_begin_array(&json, "deadlocks");
	for (uint32_t first = 0; first < dump->threads.count; first++) {
		if (threads[first].found->deadlock != first)
			continue;
		json_begin_array(&json, NULL);
		uint32_t at = first;
		do
			json_unsigned(&json, NULL, row_of(dump, &threads[at])->tid);
		while ((at = threads[at].found->waits_for) != first);
		json_end_array(&json);
	}
	json_end_array(&json);
	json_end_object(&json);
	json_finish(&json);
}

struct error *dump_write(struct snapshot *snapshot, const struct dump_options *options,
			 FILE *stream)
{
	struct view view = {.profile = snapshot->profile};
	SCOPED(selection_fini) struct selection selection = {0};
	TRY(selection_init(&selection, &(struct filter){.native = options->native}, &view));
	SCOPED(dump_fini)
	struct dump dump = {.profile = view.profile, .options = options, .stream = stream};
	TRY(gather(&dump, snapshot));
	if (options->is_json) {
		write_json(&dump);
		return NULL;
	}
	SCOPED(quality_fini) struct quality quality = {0};
	return quality_init(&quality, &view) ?: write_text(&dump, &quality);
}
