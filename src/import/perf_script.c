/* The text of `perf script`: a head line for each sample, then its frames, innermost first. */
#include "base/containers/interner.h"
#include "import/event_rows.h"
#include "import/importers.h"
#include "import/named_stacks.h"
#include "import/script_line.h"

enum { BLOCK_SIZE = 1 << 20 };

/* What it takes to read again from the start of a line. */
struct checkpoint {
	const uint8_t *start;
	uint64_t lines_before;
	struct bad_lines bad_lines;
};

struct script {
	struct named_stacks stacks;
	struct script_head head;
	bool is_in_sample;
	VEC(struct script_frame) frames;
	VEC(struct named_call) calls;
	struct interner events; // their names
	perf_event_rows event_rows;
	struct checkpoint at_head;
	uint64_t first_time, last_time;
};

static void script_fini(struct script *script)
{
	named_stacks_fini(&script->stacks);
	vec_fini(&script->frames);
	vec_fini(&script->calls);
	interner_fini(&script->events);
	vec_fini(&script->event_rows);
}

/* As stack_text_next, but a thread's name can begin as a comment does. */
static bool next_line(struct lines *lines)
{
	struct script_head head;
	while (lines_next(lines)) {
		lines->line = piece_trim_end(lines->line);
		if (!stack_text_is_comment(lines->line) ||
		    (script_parse_head(lines->line, &head) && script_head_is_certain(&head)))
			return true;
	}
	return false;
}

/* Unless it is indented or names its module, it could be folded stacks, as "add 5" is. */
static bool is_surely_frame(struct bytes line)
{
	struct script_frame frame;
	uint64_t count;
	if (!line.size || !script_parse_frame(line, &frame))
		return false;
	return is_blank(line.data[0]) || frame.module.bytes.size ||
	       !piece_to_number(piece_take_last_word(&line), &count);
}

/* A line of folded stacks can look like a head without a time, but no frame follows it. */
bool perf_script_is(struct bytes file)
{
	struct script_head head;
	struct script_frame frame;
	bool follows_head = false;
	struct lines lines = lines_of(file);
	for (unsigned tested = 0; tested < 8 && next_line(&lines); tested += lines.line.size > 0) {
		if (follows_head && is_surely_frame(lines.line))
			return true;
		follows_head = script_parse_head(lines.line, &head);
		if (follows_head && (head.has_time ? head.tid || head.event.size
						   : script_parse_frame(head.rest, &frame)))
			return true;
	}
	return false;
}

static struct error *find_event(struct script *script, uint16_t *out)
{
	struct bytes name = script->head.event.size ? script->head.event : text_bytes("samples");
	uint32_t event = interner_add(&script->events, name.data, name.size);
	if (event == NO_INDEX)
		return error_no_memory();
	if (event == script->event_rows.count) {
		struct bytes kind = name;
		bool is_time = script->head.has_period && (piece_take_prefix(&kind, "cpu-clock") ||
							   piece_take_prefix(&kind, "task-clock"));
		TRY(perf_event_rows_add(&script->event_rows, script->stacks.import, name,
					is_time ? PROFILE_UNIT_NANOSECONDS : PROFILE_UNIT_EVENTS));
	}
	*out = script->event_rows.items[event].row;
	return NULL;
}

/* Inlined calls come first, at the address of the frame that holds them. */
static struct error *push_frames(struct script *script)
{
	vec_each(frame, &script->frames) {
		if (!vec_push(&script->calls, (struct named_call){.name = &frame->name,
								  .file = &frame->file,
								  .line = frame->line}))
			return error_no_memory();
		if (frame->is_inlined && frame < vec_last(&script->frames) &&
		    frame[1].address == frame->address)
			continue;
		uint32_t module, row;
		TRY(named_module(&script->stacks, &frame->module, NULL, &module));
		TRY(named_frame(&script->stacks, module, frame->address, script->calls.items,
				script->calls.count, &row));
		script->calls.count = 0;
		TRY(named_push(&script->stacks, row));
	}
	script->frames.count = 0;
	return NULL;
}

static struct error *add_sample(struct script *script, struct profile_activity activity)
{
	const struct script_head *head = &script->head;
	uint64_t weight = head->has_period ? head->period : 1;
	if (!head->has_time)
		return named_total(&script->stacks, &(struct profile_total){activity, 1, weight});
	TRY(import_count(script->stacks.import, 1, weight));
	script->first_time = MIN(script->first_time, head->time);
	script->last_time = MAX(script->last_time, head->time);
	return profile_writer_add_sample(script->stacks.import->writer,
					 &(struct profile_sample){.activity = activity,
								  .time = head->time,
								  .weight = weight,
								  .cpu = head->cpu});
}

static struct error *end_sample(struct script *script)
{
	if (!script->is_in_sample)
		return NULL;
	script->is_in_sample = false;
	const struct script_head *head = &script->head;
	enum stack_end end = script->frames.count ? STACK_COMPLETE : STACK_CUT_NOT_RECORDED;
	// Without a call chain, the sampled instruction ends the head line.
	struct script_frame sampled;
	if (!script->frames.count && script_parse_frame(head->rest, &sampled) &&
	    !vec_push(&script->frames, sampled))
		return error_no_memory();

	struct profile_activity activity = {0};
	struct named_thread thread = {
		.name = &(struct named_text){.bytes = head->name}, head->pid, head->tid, NO_INDEX};
	TRY(find_event(script, &activity.event));
	TRY(named_thread(&script->stacks, thread, &activity.thread));
	TRY(push_frames(script));
	TRY(named_stack(&script->stacks, end, &activity));
	return add_sample(script, activity);
}

/* Without its tab, a frame such as "7f10 JS: f" or "1100 JS: f" looks like a head that has no time.
 */
static bool begins_sample(const struct script *script, const struct script_head *head)
{
	if (head->has_time || !script->is_in_sample)
		return true;
	return !script->head.has_time && (head->name.size || !script->head.name.size);
}

static struct error *read_line(struct script *script, struct lines *lines)
{
	struct bytes line = lines->line;
	struct script_head head;
	struct script_frame frame;
	if (!line.size || piece_is(line, "PERF_RECORD_FINISHED_ROUND"))
		return end_sample(script);
	if (script_parse_head(line, &head) && begins_sample(script, &head)) {
		TRY(end_sample(script));
		script->head = head;
		script->at_head =
			(struct checkpoint){line.data, lines->number - 1, script->stacks.bad_lines};
		// --show-mmap-events and the like put in lines for what is no sample.
		script->is_in_sample = !piece_take_prefix(&head.event, "PERF_RECORD_") &&
				       !piece_take_prefix(&head.rest, "PERF_RECORD_");
	} else if (script->is_in_sample && script_parse_frame(line, &frame)) {
		TRY(named_check_depth(script->frames.count + 1));
		return vec_push(&script->frames, frame) ? NULL : error_no_memory();
	} else if (!script->is_in_sample || !is_blank(line.data[0])) {
		bad_lines_add(&script->stacks.bad_lines, lines);
	} else if (script->frames.count) {
		script_parse_source(line, vec_last(&script->frames));
	}
	return NULL;
}

/* The text names only threads. A process is called after its main one, or else its first. */
static void name_processes(struct profile *profile)
{
	vec_each(thread, &profile->threads) {
		struct profile_process *process = &profile->processes.items[thread->process];
		if (!process->name || thread->tid == process->pid)
			process->name = thread->name;
	}
}

static struct error *read_lines(struct script *script, struct lines *lines)
{
	while (next_line(lines))
		TRY(stack_text_wrap(lines, read_line(script, lines)));
	return NULL;
}

static struct error *read_to_end(struct script *script, struct lines lines)
{
	TRY(read_lines(script, &lines));
	return end_sample(script);
}

/* Reads the whole samples of a block, and leaves the rest in it. */
static struct error *read_block(struct script *script, struct buffer *block, uint64_t *line_count)
{
	const uint8_t *last_end = memrchr(block->data, '\n', block->size);
	const uint8_t *unread = last_end ? last_end + 1 : block->data;
	struct lines lines = {.rest = piece_between(block->data, unread), .number = *line_count};
	TRY(read_lines(script, &lines));
	*line_count = lines.number;
	// The sample in hand borrows its text from the block, so it is read again with the next.
	if (script->is_in_sample) {
		unread = script->at_head.start;
		*line_count = script->at_head.lines_before;
		script->stacks.bad_lines = script->at_head.bad_lines;
		script->is_in_sample = false;
		script->frames.count = 0;
	}
	block->size -= unread - block->data;
	memmove(block->data, unread, block->size);
	return NULL;
}

static struct error *read_stream(struct script *script)
{
	struct import *import = script->stacks.import;
	SCOPED(buffer_fini) struct buffer block = {0};
	for (uint64_t line_count = 0;;) {
		// Doubling keeps a huge sample from being read many times over.
		size_t more = MAX(block.size, BLOCK_SIZE), full = block.size + more;
		TRY(import_check_memory(import, 2 * full));
		AUTO(error_free) struct error *err = import_read_more(import, more, &block);
		if (err && err->code != ERROR_DAMAGED)
			return TAKE(err);
		if (!err && block.size < full)
			return read_to_end(script, (struct lines){.rest = buffer_bytes(&block),
								  .number = line_count});
		TRY(read_block(script, &block, &line_count));
		if (err)
			return import_warn(import, "cut-short", "all before that is used", "%s",
					   err->message);
	}
}

struct error *perf_script_import(struct import *import)
{
	SCOPED(script_fini)
	struct script script = {.stacks = {.import = import}, .first_time = UINT64_MAX};
	TRY(import->plain || import->inflater ? read_stream(&script)
					      : read_to_end(&script, lines_of(import->file)));
	name_processes(import->profile);
	if (script.first_time <= script.last_time) {
		import->profile->runs.items[0].start_time = script.first_time;
		import->profile->runs.items[0].duration_ns = script.last_time - script.first_time;
	}
	TRY(import_trim_event_names(import));
	return named_stacks_finish(&script.stacks, "text of perf script");
}
