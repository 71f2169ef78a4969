#include "import/named_stacks.h"

#include <inttypes.h>

#include "base/text/text.h"
#include "process/function_names.h"
#include "profile/limits.h"
#include "profile/state_names.h"
#include "recorder/past_run.h"

enum { LONGEST_MARKER = 128 };

void named_stacks_fini(struct named_stacks *stacks)
{
	vec_fini(&stacks->frames);
	vec_fini(&stacks->previous);
	id_map_fini(&stacks->modules);
	vec_fini(&stacks->renamed);
	id_map_fini(&stacks->renamed_rows);
	hash_index_fini(&stacks->processes);
	hash_index_fini(&stacks->threads);
}

static struct error *intern(struct profile *profile, struct named_text *text, profile_string *out)
{
	if (text && text->bytes.size > PROFILE_MAX_TEXT)
		return error_new(ERROR_LIMIT, "a name is longer than the limit of %d bytes",
				 PROFILE_MAX_TEXT);
	if (text && !text->interned)
		TRY(profile_intern_bytes(profile, (const char *)text->bytes.data, text->bytes.size,
					 &text->interned));
	*out = text ? text->interned : 0;
	return NULL;
}

static uint64_t hash_of(struct named_text *text)
{
	if (text && text->bytes.size && !text->hash)
		text->hash = hash_bytes(text->bytes.data, text->bytes.size);
	return text ? text->hash : 0;
}

static enum profile_module_kind kind_of(struct bytes path)
{
	if (piece_take_prefix(&path, "[kernel"))
		return PROFILE_MODULE_KERNEL;
	if (piece_is(path, "[vdso]"))
		return PROFILE_MODULE_VDSO;
	return path.data[0] == '[' ? PROFILE_MODULE_UNKNOWN : PROFILE_MODULE_FILE;
}

struct error *named_module(struct named_stacks *stacks, struct named_text *path,
			   struct named_text *build_id, uint32_t *out)
{
	struct profile *profile = stacks->import->profile;
	struct named_text unknown = {.bytes = text_bytes("[unknown]")};
	path = path && path->bytes.size ? path : &unknown;
	struct profile_module module = {.kind = kind_of(path->bytes),
					.address_kind = PROFILE_ADDRESS_RUNTIME,
					.process = NO_INDEX};
	TRY(intern(profile, path, &module.path));
	TRY(intern(profile, build_id, &module.build_id));
	module.mtime_ns = module.build_id ? 0 : MTIME_OF_UNKNOWN_BUILD;
	uint64_t key = (uint64_t)module.path << 32 | module.build_id;
	*out = id_map_get(&stacks->modules, key);
	if (*out != NO_INDEX)
		return NULL;
	*out = profile->modules.count;
	return vec_push(&profile->modules, module) && id_map_set(&stacks->modules, key, *out)
		       ? NULL
		       : error_no_memory();
}

/* A file can refer to one long name from any number of places. */
static struct error *rename_once(struct named_stacks *stacks, struct profile_function *function)
{
	uint64_t key = hash_pair((uint64_t)function->name << 32 | function->linkage_name,
				 function_module_is_mpi(stacks->import->profile, function->module));
	uint32_t row = id_map_get(&stacks->renamed_rows, key);
	if (row == NO_INDEX) {
		struct profile_function renamed = *function;
		TRY(function_rename_foreign(stacks->import->profile, &renamed));
		row = stacks->renamed.count;
		if (!vec_push(&stacks->renamed, renamed) ||
		    !id_map_set(&stacks->renamed_rows, key, row))
			return error_no_memory();
	}
	function->name = stacks->renamed.items[row].name;
	function->linkage_name = stacks->renamed.items[row].linkage_name;
	function->flags = stacks->renamed.items[row].flags;
	return NULL;
}

static struct error *add_link(struct named_stacks *stacks, const struct named_call *call,
			      uint32_t module, uint64_t address, uint32_t *location)
{
	struct profile *profile = stacks->import->profile;
	struct profile_function function = {.module = module, .line = call->declared_line};
	struct profile_location link = {.line = call->line, .caller = *location};
	TRY(intern(profile, call->name, &function.name));
	TRY(intern(profile, call->linkage_name, &function.linkage_name));
	TRY(intern(profile, call->file, &link.file));
	function.file = function.line ? link.file : 0;
	TRY(rename_once(stacks, &function));
	TRY(function.name ? profile_intern_function(profile, &function, &link.function)
			  : profile_intern_unnamed(profile, module, address, &link.function));
	return profile_intern_location(profile, &link, location);
}

struct error *named_frame(struct named_stacks *stacks, uint32_t module, uint64_t address,
			  const struct named_call *calls, size_t count, uint32_t *out)
{
	struct profile *profile = stacks->import->profile;
	if (count > PROFILE_MAX_CHAIN)
		return error_new(ERROR_LIMIT,
				 "calls are inlined deeper than the limit of %d levels",
				 PROFILE_MAX_CHAIN);
	// Frames are one when their addresses are, here and in a merge. The names must count too.
	uint64_t digest = 0;
	for (size_t i = 0; i < count; i++)
		digest = hash_pair(hash_pair(digest, hash_of(calls[i].name)),
				   calls[i].line ? calls[i].line + hash_of(calls[i].file) : 0);
	TRY(profile_intern_frame(profile, module, address ?: digest >> 32, (uint32_t)digest,
				 FRAME_TABLES, out));
	if (profile->frames.items[*out].location != NO_INDEX)
		return NULL;
	uint32_t location = NO_INDEX;
	for (size_t i = count; i--;)
		TRY(add_link(stacks, &calls[i], module, address, &location));
	profile->frames.items[*out].location = location;
	return import_check_memory(stacks->import, stacks->own_memory);
}

struct error *named_check_depth(size_t frames)
{
	if (frames <= PROFILE_MAX_DEPTH)
		return NULL;
	return error_new(ERROR_LIMIT, "a stack is deeper than the limit of %d frames",
			 PROFILE_MAX_DEPTH);
}

struct error *named_push(struct named_stacks *stacks, uint32_t frame)
{
	TRY(named_check_depth(stacks->frames.count + 1));
	return vec_push(&stacks->frames, frame) ? NULL : error_no_memory();
}

static struct error *intern_process(struct named_stacks *stacks, struct named_thread thread,
				    uint32_t *out)
{
	struct profile *profile = stacks->import->profile;
	struct profile_process process = {.pid = thread.pid, .rank = thread.rank};
	TRY(intern(profile, thread.process_name, &process.name));
	uint32_t hash = hash_pair((uint64_t)process.pid << 32 | process.rank, process.name);
	hash_index_each(row, &stacks->processes, hash) {
		const struct profile_process *known = &profile->processes.items[ *out = row];
		if (known->pid == process.pid && known->rank == process.rank &&
		    known->name == process.name)
			return NULL;
	}
	*out = profile->processes.count;
	return vec_push(&profile->processes, process) &&
			       hash_index_add(&stacks->processes, hash, *out)
		       ? NULL
		       : error_no_memory();
}

struct error *named_thread(struct named_stacks *stacks, struct named_thread thread, uint32_t *out)
{
	struct profile *profile = stacks->import->profile;
	struct profile_thread wanted = {.tid = thread.tid};
	TRY(intern_process(stacks, thread, &wanted.process));
	TRY(intern(profile, thread.name, &wanted.name));
	uint32_t hash = hash_pair((uint64_t)wanted.process << 32 | wanted.tid, wanted.name);
	hash_index_each(row, &stacks->threads, hash) {
		const struct profile_thread *known = &profile->threads.items[ *out = row];
		if (known->process == wanted.process && known->tid == wanted.tid &&
		    known->name == wanted.name)
			return NULL;
	}
	*out = profile->threads.count;
	return vec_push(&profile->threads, wanted) && hash_index_add(&stacks->threads, hash, *out)
		       ? NULL
		       : error_no_memory();
}

/* The TEXT of a frame named "[TEXT]", or nothing. */
static struct bytes marker_of(const struct profile *profile, uint32_t frame)
{
	uint32_t location = profile->frames.items[frame].location;
	const char *name =
		location == NO_INDEX
			? ""
			: profile_text(profile, profile_function_at(profile, location)->name);
	struct bytes marker = {(const uint8_t *)name,
			       *name == '[' ? strnlen(name, LONGEST_MARKER) : 0};
	return piece_take_prefix(&marker, "[") && piece_take_suffix(&marker, "]") ? marker
										  : text_bytes("");
}

static bool find_cut(struct bytes marker, enum stack_end *out)
{
	if (!piece_take_prefix(&marker, "cut: "))
		return false;
	for (enum stack_end end = STACK_COMPLETE + 1; end < UINT8_MAX; end++) {
		if (piece_is(marker, stack_end_name(end))) {
			*out = end;
			return true;
		}
	}
	return false;
}

static struct error *find_state(struct profile *profile, struct bytes marker,
				struct profile_activity *activity)
{
	struct bytes whole = marker, word = piece_take_until(&marker, ':');
	for (enum profile_state state = PROFILE_STATE_BLOCKED; state < PROFILE_STATE_COUNT; state++)
		if (piece_is(profile_state_has_stack(state) ? word : whole,
			     profile_state_names[state].name))
			activity->state = state;
	if (profile_state_is_wait(activity->state))
		profile->runs.items[0].flags |= PROFILE_RUN_WALL;
	if (activity->state == PROFILE_STATE_RUNNING || !profile_state_has_stack(activity->state))
		return NULL;
	return intern(profile, &(struct named_text){.bytes = piece_trim(marker)},
		      &activity->syscall);
}

/* Neighbours share most of their stacks, and that part needs no looking up. */
static struct error *intern_stack(struct named_stacks *stacks, enum stack_end end,
				  const uint32_t *frames, uint32_t count, uint32_t *out)
{
	struct profile *profile = stacks->import->profile;
	uint32_t known = stacks->previous.count;
	if (!vec_resize(&stacks->previous, count))
		return error_no_memory();
	TRY(profile_intern_root(profile, end, out));
	for (uint32_t depth = 0; depth < count; depth++) {
		uint32_t frame = frames[count - 1 - depth], *row = &stacks->previous.items[depth];
		if (depth >= known || profile->stacks.items[*row].parent != *out ||
		    profile->stacks.items[*row].frame != frame)
			TRY(profile_intern_call(profile, *out, frame, row));
		*out = *row;
	}
	return NULL;
}

struct error *named_stack(struct named_stacks *stacks, enum stack_end end,
			  struct profile_activity *activity)
{
	struct profile *profile = stacks->import->profile;
	const uint32_t *frames = stacks->frames.items;
	uint32_t count = stacks->frames.count;
	stacks->frames.count = 0;
	if (count && find_cut(marker_of(profile, frames[count - 1]), &end))
		count--;
	if (count && profile->events.items[activity->event].unit == PROFILE_UNIT_NANOSECONDS)
		TRY(find_state(profile, marker_of(profile, frames[0]), activity));
	if (activity->state != PROFILE_STATE_RUNNING) {
		frames++;
		count--;
	}
	TRY(intern_stack(stacks, end, frames, count, &activity->stack));
	return import_check_memory(stacks->import, stacks->own_memory);
}

struct error *named_total(struct named_stacks *stacks, const struct profile_total *total)
{
	TRY(import_count(stacks->import, total->samples, total->weight));
	TRY(profile_add_total(stacks->import->profile, total));
	return profile_writer_add_total(stacks->import->writer, total);
}

struct error *named_stacks_finish(struct named_stacks *stacks, const char *format)
{
	struct profile *profile = stacks->import->profile;
	AUTO(free) char *detail = text_format("has code that the %s gives no name or line", format);
	if (!detail)
		return error_no_memory();
	vec_each(module, &profile->modules) {
		TRY(profile_intern_string(profile, "no-line", &module->symbol_reason));
		TRY(profile_intern_string(profile, detail, &module->symbol_detail));
		TRY(profile_intern_string(profile, "record with Sonde, or open perf.data itself",
					  &module->symbol_advice));
	}
	const struct bad_lines *bad = &stacks->bad_lines;
	if (!bad->count)
		return NULL;
	return import_warn(stacks->import, "bad-lines", "the rest is used",
			   "skipped %" PRIu64
			   " line%s that the %s cannot have, the first at line %" PRIu64,
			   bad->count, bad->count == 1 ? "" : "s", format, bad->first);
}
