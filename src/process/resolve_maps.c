#include "process/resolve_maps.h"

#include "base/containers/sort.h"
#include "base/log.h"
#include "base/text/text.h"
#include "symbols/maps/map_set.h"

/* Generations of JIT code count up from 0; those of split frames start here. */
#define FIRST_SPLIT_GENERATION 0x80000000U

/* A total or a mapping. */
struct process_row {
	uint64_t process;
	uint32_t row;
};

/* What a row became for the process being worked on. Any other's is out of date. */
struct outcome {
	uint32_t process_plus_1, row;
};

struct frame_progress {
	struct outcome outcome;
	struct profile_frame original; // set once a process has claimed the frame itself
};

struct map_use {
	uint32_t first_pid_plus_1;
	bool warned;
};

struct map_pass {
	struct frame_namer *namer;
	struct profile *profile;
	const struct map_set *maps;
	VEC(struct process_row) totals, all_mappings; // sorted
	uint32_t next_mapping;
	VEC(struct frame_progress) frames;
	VEC(struct outcome) stacks;
	VEC(struct map_use) uses;

	uint32_t process;
	VEC(struct profile_mapping) mappings; // of that process
	VEC(uint32_t) path;
};

static void map_pass_fini(struct map_pass *pass)
{
	vec_fini(&pass->totals);
	vec_fini(&pass->all_mappings);
	vec_fini(&pass->frames);
	vec_fini(&pass->stacks);
	vec_fini(&pass->uses);
	vec_fini(&pass->mappings);
	vec_fini(&pass->path);
}

void stack_splits_fini(struct stack_splits *splits)
{
	id_map_fini(&splits->stacks);
}

static uint64_t split_key(uint32_t process, uint32_t stack)
{
	return (uint64_t)process << 32 | stack;
}

void stack_splits_apply(const struct stack_splits *splits, const struct profile *profile,
			struct profile_activity *activity)
{
	if (!splits->stacks.entries.count)
		return;
	uint32_t process = profile->threads.items[activity->thread].process;
	uint32_t stack = id_map_get(&splits->stacks, split_key(process, activity->stack));
	if (stack != NO_INDEX)
		activity->stack = stack;
}

static bool find_runtime_addr(const struct map_pass *pass, const struct profile_frame *frame,
			      uint64_t *runtime_addr)
{
	*runtime_addr = frame->address;
	if (pass->profile->modules.items[frame->module].address_kind == PROFILE_ADDRESS_RUNTIME)
		return true;
	vec_each(mapping, &pass->mappings) {
		*runtime_addr = frame->address + mapping->bias;
		if (mapping->module == frame->module && *runtime_addr >= mapping->start &&
		    *runtime_addr < mapping->end)
			return true;
	}
	return false;
}

static void note_use(struct map_pass *pass, const char *source, uint32_t pid)
{
	for (uint32_t i = 0; i < pass->maps->maps.count; i++) {
		struct map_use *use = &pass->uses.items[i];
		if (pass->maps->maps.items[i].path != source || use->warned)
			continue;
		use->first_pid_plus_1 = use->first_pid_plus_1 ?: pid + 1;
		use->warned = use->first_pid_plus_1 != pid + 1;
		if (use->warned)
			log_at(LOG_NOTICE,
			       "the global map %s names addresses in several processes (%u, %u); "
			       "if it belongs to one, give it as FILE@PID",
			       source, use->first_pid_plus_1 - 1, pid);
	}
}

static struct error *name_in_process(struct map_pass *pass, struct profile_frame *frame)
{
	uint64_t runtime_addr;
	// A jitdump named the code of the frame's own time, which no map can tell.
	if (text_equal(profile_text(pass->profile, frame->provider), "jitdump") ||
	    !find_runtime_addr(pass, frame, &runtime_addr))
		return NULL;
	uint32_t pid = pass->profile->processes.items[pass->process].pid;
	struct symbol_answer answer;
	struct choice choice = {.addr = frame->address, .best = &answer};
	bool stored_by_map = frame_is_named_by_map(pass->profile, frame);
	if (!stored_by_map)
		frame_offer_stored(pass->profile, frame, 0, &choice);
	map_sets_ask_process(&pass->maps, 1, pid, runtime_addr - frame->address, &choice);
	if (stored_by_map)
		frame_offer_stored(pass->profile, frame, 0, &choice);
	note_use(pass, choice.leader, pid);
	return frame_namer_apply(pass->namer, &choice, 0, frame);
}

static struct error *split_frame(struct profile *profile, const struct profile_frame *wanted,
				 uint32_t *out)
{
	for (uint32_t generation = FIRST_SPLIT_GENERATION;; generation++) {
		TRY(profile_intern_frame(profile, wanted->module, wanted->address, generation,
					 wanted->origin, out));
		struct profile_frame *frame = &profile->frames.items[*out];
		if (frame->location == NO_INDEX || frame->location == wanted->location) {
			frame->location = wanted->location;
			frame->provider = wanted->provider;
			return NULL;
		}
	}
}

/* The first process to use a frame gets the frame itself, as do all that agree with it. */
static struct error *translate_frame(struct map_pass *pass, uint32_t row, uint32_t *out)
{
	struct frame_progress *state = &pass->frames.items[row];
	if (state->outcome.process_plus_1 != pass->process + 1) {
		bool is_first = !state->outcome.process_plus_1;
		if (is_first)
			state->original = pass->profile->frames.items[row];
		struct profile_frame named = state->original;
		TRY(name_in_process(pass, &named));
		state->outcome = (struct outcome){pass->process + 1, row};
		if (is_first)
			pass->profile->frames.items[row] = named;
		else if (named.location != pass->profile->frames.items[row].location)
			TRY(split_frame(pass->profile, &named, &state->outcome.row));
	}
	*out = state->outcome.row;
	return NULL;
}

static struct error *translate_stack(struct map_pass *pass, uint32_t stack, uint32_t *out)
{
	struct profile *profile = pass->profile;
	while (profile->stacks.items[stack].parent != NO_INDEX &&
	       pass->stacks.items[stack].process_plus_1 != pass->process + 1) {
		if (!vec_push(&pass->path, stack))
			return error_no_memory();
		stack = profile->stacks.items[stack].parent;
	}
	*out = profile->stacks.items[stack].parent == NO_INDEX ? stack
							       : pass->stacks.items[stack].row;
	while (pass->path.count) {
		stack = pass->path.items[--pass->path.count];
		struct profile_stack old = profile->stacks.items[stack];
		uint32_t frame;
		TRY(translate_frame(pass, old.frame, &frame));
		if (frame == old.frame && *out == old.parent)
			*out = stack;
		else
			TRY(profile_intern_call(profile, *out, frame, out));
		pass->stacks.items[stack] = (struct outcome){pass->process + 1, *out};
	}
	return NULL;
}

/* Processes come in the order of their rows. */
static bool enter_process(struct map_pass *pass, uint32_t process)
{
	pass->process = process;
	pass->mappings.count = 0;
	for (; pass->next_mapping < pass->all_mappings.count; pass->next_mapping++) {
		struct process_row next = pass->all_mappings.items[pass->next_mapping];
		if (next.process > process)
			break;
		if (next.process == process &&
		    !vec_push(&pass->mappings, pass->profile->mappings.items[next.row]))
			return false;
	}
	return true;
}

static struct error *translate_total(struct map_pass *pass, const struct process_row *entry,
				     struct stack_splits *splits)
{
	if (entry->process != pass->process && !enter_process(pass, entry->process))
		return error_no_memory();
	struct profile_activity *activity = &pass->profile->totals.items[entry->row].activity;
	uint32_t before = activity->stack, after = before;
	TRY(translate_stack(pass, before, &after));
	activity->stack = after;
	return after == before ||
			       id_map_set(&splits->stacks, split_key(pass->process, before), after)
		       ? NULL
		       : error_no_memory();
}

static bool prepare_pass(struct map_pass *pass)
{
	const struct profile *profile = pass->profile;
	if (!vec_resize(&pass->totals, profile->totals.count) ||
	    !vec_resize(&pass->all_mappings, profile->mappings.count))
		return false;
	for (uint32_t row = 0; row < pass->all_mappings.count; row++)
		pass->all_mappings.items[row] =
			(struct process_row){profile->mappings.items[row].process, row};
	for (uint32_t row = 0; row < pass->totals.count; row++) {
		uint32_t thread = profile->totals.items[row].activity.thread;
		pass->totals.items[row] =
			(struct process_row){profile->threads.items[thread].process, row};
	}
	return sort_by_key(pass->totals.items, pass->totals.count, sizeof(struct process_row)) &&
	       sort_by_key(pass->all_mappings.items, pass->all_mappings.count,
			   sizeof(struct process_row)) &&
	       vec_resize(&pass->frames, profile->frames.count) &&
	       vec_resize(&pass->stacks, profile->stacks.count) &&
	       vec_resize(&pass->uses, pass->maps->maps.count);
}

static bool has_maps_for_processes(const struct profile *profile, const struct map_set *maps)
{
	bool found = false;
	vec_each(map, &maps->maps)
		vec_each(process, &profile->processes)
			found |= map_is_for_process(map, process->pid);
	return found;
}

static void tell_idle_maps(const struct map_pass *pass, uint32_t given_count)
{
	for (uint32_t i = 0; i < MIN(given_count, pass->uses.count); i++) {
		const struct map *map = &pass->maps->maps.items[i];
		if (!map->module && map->pid == ANY_PID && !pass->uses.items[i].first_pid_plus_1)
			log_at(LOG_NOTICE,
			       "%s has no better name for any address; if it lists a library or "
			       "a PIE, give it as FILE@MODULE",
			       map->path);
	}
}

struct error *resolve_by_process_maps(struct frame_namer *namer,
				      const struct symbol_settings *settings,
				      struct stack_splits *splits)
{
	struct profile *profile = namer->profile;
	const struct map_set *maps = settings->maps;
	if (!maps || !has_maps_for_processes(profile, maps))
		return NULL;
	SCOPED(map_pass_fini)
	struct map_pass pass = {
		.namer = namer, .profile = profile, .maps = maps, .process = NO_INDEX};
	if (!prepare_pass(&pass))
		return error_no_memory();

	for (uint32_t i = 0; i < pass.totals.count; i++)
		TRY(translate_total(&pass, &pass.totals.items[i], splits));
	vec_each(wait, &pass.profile->waits)
		stack_splits_apply(splits, pass.profile, &wait->activity);
	tell_idle_maps(&pass, settings->given_maps);
	if (splits->stacks.entries.count)
		profile_drop_indices(profile); // totals are indexed by their stacks
	return NULL;
}
