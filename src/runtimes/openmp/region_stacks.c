#include "runtimes/openmp/region_stacks.h"

#include "runtimes/openmp/names.h"
#include "symbols/module.h"

void region_stacks_fini(struct region_stacks *stacks)
{
	vec_fini(&stacks->places);
	id_map_fini(&stacks->functions);
	vec_fini(&stacks->symbols);
	id_map_fini(&stacks->bodies);
	id_map_fini(&stacks->grafts);
	vec_fini(&stacks->path);
}

static struct error *look_up(struct region_stacks *stacks, uint32_t row)
{
	const struct profile_frame *frame = &stacks->profile->frames.items[row];
	struct module *module = stacks->module_of(stacks->context, frame->module);
	struct symbol_answer answer;
	bool is_known = module && module_lookup(module, frame->address, LOOKUP_NO_LINES, &answer);
	const char *name = is_known ? answer.frames[0].linkage_name : NULL;
	struct region_symbol symbol = {.start = is_known ? answer.start : 0,
				       .is_fork = name && openmp_is_fork(name),
				       .is_left_by_body = module && openmp_is_left_by_body(name)};
	uint64_t key = hash_pair(frame->module, symbol.start);
	symbol.body = MIN(id_map_get(&stacks->bodies, key), stacks->bodies.entries.count);
	return id_map_set(&stacks->bodies, key, symbol.body) &&
			       vec_push(&stacks->symbols, symbol) &&
			       id_map_set(&stacks->functions, row, stacks->symbols.count - 1)
		       ? NULL
		       : error_no_memory();
}

static struct error *find_symbol(struct region_stacks *stacks, uint32_t frame,
				 struct region_symbol *out)
{
	if (id_map_get(&stacks->functions, frame) == NO_INDEX)
		TRY(look_up(stacks, frame));
	*out = stacks->symbols.items[id_map_get(&stacks->functions, frame)];
	return NULL;
}

static const char *module_name_of(const struct profile *profile, uint32_t stack)
{
	struct profile_stack row = profile->stacks.items[stack];
	return row.parent == NO_INDEX
		       ? ""
		       : profile_module_name(profile, profile->frames.items[row.frame].module);
}

static struct error *find_place(struct region_stacks *stacks, uint32_t row,
				struct region_place *place)
{
	const struct profile *profile = stacks->profile;
	struct profile_stack stack = profile->stacks.items[row];
	*place = *region_place_of(stacks, stack.parent);
	const char *module = module_name_of(profile, row);
	bool is_runtime = openmp_is_runtime(module), is_system = module_is_system(module);
	bool lacks_body =
		place->body == NO_INDEX && (place->root != NO_INDEX || place->fork != NO_INDEX);
	bool was_thread_start = place->is_thread_start;
	place->is_thread_start &= is_system;
	if (!is_runtime && !lacks_body)
		return NULL;

	bool follows_runtime = openmp_is_runtime(module_name_of(profile, stack.parent));
	if (!is_runtime && !follows_runtime)
		return NULL;
	struct region_symbol symbol;
	TRY(find_symbol(stacks, stack.frame, &symbol));
	if (!is_runtime) {
		if (!is_system || symbol.is_left_by_body)
			place->body = symbol.body;
	} else if (symbol.is_fork && !follows_runtime) {
		place->fork = row;
		place->body = NO_INDEX;
	} else if (was_thread_start && profile->stacks.items[stack.parent].parent != NO_INDEX) {
		place->root = stack.parent;
		place->runtime = profile->frames.items[stack.frame].module;
	}
	return NULL;
}

struct error *region_stacks_update(struct region_stacks *stacks)
{
	while (stacks->places.count < stacks->profile->stacks.count) {
		struct profile_stack stack = stacks->profile->stacks.items[stacks->places.count];
		struct region_place place = {.root = NO_INDEX,
					     .fork = NO_INDEX,
					     .body = NO_INDEX,
					     .is_thread_start = stack.end == STACK_COMPLETE};
		if (stack.parent != NO_INDEX)
			TRY(find_place(stacks, stacks->places.count, &place));
		if (!vec_push(&stacks->places, place))
			return error_no_memory();
	}
	return NULL;
}

struct error *region_stacks_graft(struct region_stacks *stacks, uint32_t joint, uint32_t stack,
				  uint32_t *out)
{
	struct profile *profile = stacks->profile;
	uint64_t key = (uint64_t)joint << 32 | stack;
	*out = id_map_get(&stacks->grafts, key);
	if (*out != NO_INDEX)
		return NULL;
	stacks->path.count = 0;
	for (uint32_t root = region_place_of(stacks, stack)->root; stack != root;
	     stack = profile->stacks.items[stack].parent)
		if (!vec_push(&stacks->path, profile->stacks.items[stack].frame))
			return error_no_memory();
	*out = joint;
	while (stacks->path.count)
		TRY(profile_intern_call(profile, *out, stacks->path.items[--stacks->path.count],
					out));
	return id_map_set(&stacks->grafts, key, *out) ? NULL : error_no_memory();
}

struct error *region_stacks_joint(struct region_stacks *stacks, uint32_t fork, uint32_t outer_joint,
				  uint32_t *out)
{
	struct profile *profile = stacks->profile;
	struct profile_stack row = profile->stacks.items[fork];
	struct region_symbol symbol;
	TRY(find_symbol(stacks, row.frame, &symbol));
	TRY(profile_intern_frame(profile, profile->frames.items[row.frame].module, symbol.start, 0,
				 FRAME_OTHER_THREAD, &row.frame));
	if (outer_joint != NO_INDEX)
		TRY(region_stacks_graft(stacks, outer_joint, row.parent, &row.parent));
	return profile_intern_call(profile, row.parent, row.frame, out);
}
