#include "analysis/source/source_stacks.h"

#include "analysis/source/frame_kinds.h"
#include "analysis/source/own_code.h"
#include "analysis/source/source_frames.h"
#include "base/containers/huge_pages.h"
#include "base/text/text.h"

/* What a stack hands down to its callees. */
struct descent {
	uint32_t region;	  // the outermost, counted from 1
	uint32_t outside_runtime; // the new stack, before the OpenMP frames that it ends in
	uint8_t role;		  // of those: enum openmp_role
	bool is_in_runtime, is_labelled, is_forking, is_joined;
	bool has_script, has_program;
	bool is_in_loader; // which runs the runtime's constructor and destructor
	bool is_in_script; // only the interpreter's frames follow the last of those
};

struct rewriting {
	struct profile *profile;
	bool is_native;
	uint8_t *kinds;		  // of the old frames
	struct descent *descents; // of the old stacks
	uint32_t *rows;
	struct source_frames frames;
	struct id_map without_interpreter; // by new stack
	view_regions *regions;
	struct id_map regions_by_call, regions_by_stack;
	VEC(uint32_t) path;
	uint32_t old_frame_count;
};

static void rewriting_fini(struct rewriting *rewriting)
{
	free(rewriting->kinds);
	free(rewriting->descents);
	free(rewriting->rows);
	source_frames_fini(&rewriting->frames);
	id_map_fini(&rewriting->without_interpreter);
	id_map_fini(&rewriting->regions_by_call);
	id_map_fini(&rewriting->regions_by_stack);
	vec_fini(&rewriting->path);
}

/* Equal stacks are not joined, since every view does that anyway. */
static struct error *push(struct profile *profile, uint32_t *stack, uint32_t frame)
{
	struct profile_stack row = {*stack, {frame}};
	*stack = profile->stacks.count;
	return vec_push(&profile->stacks, row) ? NULL : error_no_memory();
}

static const struct profile_function *function_of(const struct profile *profile, uint32_t frame)
{
	return profile_outermost_function(profile, profile->frames.items[frame].location);
}

static const char *name_of(const struct profile *profile, uint32_t frame)
{
	return profile_text(profile, function_of(profile, frame)->name);
}

/* Until a script is running, the interpreter's frames are all that there is to show. So those above
 * the first script's are taken out only now. The thread's entry stays. */
static struct error *drop_interpreter(struct rewriting *rewriting, uint32_t *stack)
{
	struct profile *profile = rewriting->profile;
	uint32_t whole = *stack;
	if ((*stack = id_map_get(&rewriting->without_interpreter, whole)) != NO_INDEX)
		return NULL;
	rewriting->path.count = 0;
	for (*stack = whole;; *stack = profile->stacks.items[*stack].parent) {
		struct profile_stack row = profile->stacks.items[*stack];
		if (row.parent == NO_INDEX)
			break;
		struct profile_stack caller = profile->stacks.items[row.parent];
		if (caller.parent == NO_INDEX && caller.end == STACK_COMPLETE)
			break;
		bool is_dropped = row.frame < rewriting->old_frame_count &&
				  rewriting->kinds[row.frame] == FRAME_IS_INTERPRETER;
		if (!is_dropped && !vec_push(&rewriting->path, row.frame))
			return error_no_memory();
	}
	while (rewriting->path.count)
		TRY(push(profile, stack, rewriting->path.items[--rewriting->path.count]));
	return id_map_set(&rewriting->without_interpreter, whole, *stack) ? NULL
									  : error_no_memory();
}

/* As "solve" and "solve.cold" or "solve.part.0" are. */
static bool are_one_function(const struct profile *profile, uint32_t a, uint32_t b)
{
	const struct profile_function *one = function_of(profile, a),
				      *two = function_of(profile, b);
	const char *first = profile_text(profile, one->linkage_name ?: one->name);
	const char *second = profile_text(profile, two->linkage_name ?: two->name);
	size_t length = strlen(first);
	if (one->module != two->module || (one->flags | two->flags) & PROFILE_FUNCTION_UNNAMED)
		return false;
	return one->name == two->name ||
	       (strncmp(first, second, length) == 0 &&
		text_starts_with_any(second + length,
				     ANY_OF(".cold", ".part.", ".isra.", ".constprop.")));
}

static bool is_mpi_call(const struct profile *profile, uint32_t frame)
{
	return text_starts_with(name_of(profile, frame), "MPI_");
}

/* Fortran's call of MPI goes through a function of the same name in each layer of the library. */
static bool is_same_call(const struct profile *profile, uint32_t caller, uint32_t callee)
{
	if (profile->frames.items[caller].origin == FRAME_TAIL_CALL &&
	    are_one_function(profile, caller, callee))
		return true;
	return function_of(profile, caller)->name == function_of(profile, callee)->name &&
	       is_mpi_call(profile, callee);
}

/* Takes a region's own function off the stack, since its body stands for that. */
static struct error *make_room_for_body(struct rewriting *rewriting, uint32_t body, uint32_t *stack)
{
	struct profile *profile = rewriting->profile;
	struct profile_stack top = profile->stacks.items[*stack];
	const struct profile_function *function = function_of(profile, body);
	if (top.parent == NO_INDEX || !(function->flags & PROFILE_FUNCTION_OUTLINED) ||
	    function->name !=
		    profile_function_at(profile, profile->frames.items[top.frame].location)->name)
		return NULL;
	*stack = top.parent;
	TRY(source_frame_outside_inline(&rewriting->frames, &top.frame));
	return top.frame == NO_INDEX ? NULL : push(profile, stack, top.frame);
}

static struct error *mark_inferred(struct rewriting *rewriting, uint32_t *stack)
{
	struct profile_stack top = rewriting->profile->stacks.items[*stack];
	if (top.parent == NO_INDEX)
		return NULL;
	*stack = top.parent;
	return source_frame_as_inferred(&rewriting->frames, &top.frame)
		       ?: push(rewriting->profile, stack, top.frame);
}

static bool is_called_back(const struct rewriting *rewriting, const struct descent *caller,
			   uint32_t frame)
{
	const struct profile_function *function = function_of(rewriting->profile, frame);
	if (rewriting->kinds[frame] != FRAME_IS_SYSTEM)
		return true;
	return (caller->is_forking || !caller->has_program) &&
	       rewriting->profile->modules.items[function->module].kind == PROFILE_MODULE_FILE &&
	       openmp_is_left_by_body(function->flags & PROFILE_FUNCTION_UNNAMED
					      ? NULL
					      : profile_text(rewriting->profile, function->name));
}

/* These change the stack and the frame that is about to go onto it. NO_INDEX leaves that out. */

static struct error *leave_runtime(struct rewriting *rewriting, const struct descent *caller,
				   uint32_t *stack, uint32_t *frame)
{
	if (rewriting->is_native || !is_called_back(rewriting, caller, *frame))
		return NULL;
	*stack = caller->outside_runtime;
	// Without debug information Clang's bodies name no function, but it is the caller.
	if (caller->is_forking &&
	    text_starts_with(name_of(rewriting->profile, *frame), ".omp_outlined"))
		*frame = NO_INDEX;
	else
		TRY(make_room_for_body(rewriting, *frame, stack));
	return caller->is_joined ? mark_inferred(rewriting, stack) : NULL;
}

static struct error *find_region(struct rewriting *rewriting, uint32_t stack, uint32_t *out)
{
	if ((*out = id_map_get(&rewriting->regions_by_stack, stack)) != NO_INDEX)
		return NULL;
	struct own_call call = own_code_call(rewriting->profile, stack);
	// One caller can reach a region from several lines.
	uint64_t key = (uint64_t)call.location << 32 |
		       (call.caller == NO_INDEX
				? NO_INDEX
				: profile_function_at(rewriting->profile, call.caller)->name);
	*out = MIN(id_map_get(&rewriting->regions_by_call, key), rewriting->regions->count + 1);
	bool is_kept =
		*out <= rewriting->regions->count ||
		vec_push(rewriting->regions, (struct view_region){call.location, call.caller});
	return is_kept && id_map_set(&rewriting->regions_by_call, key, *out) &&
			       id_map_set(&rewriting->regions_by_stack, stack, *out)
		       ? NULL
		       : error_no_memory();
}

/* A fork runs the team's start itself, and leaves by a jump to its last barrier. */
static enum openmp_role role_on_entry(const struct descent *own, enum frame_origin origin)
{
	if (own->is_in_loader)
		return OPENMP_OVERHEAD;
	if (!own->has_program)
		return OPENMP_IDLE;
	return own->is_forking && origin == FRAME_TABLES ? OPENMP_OVERHEAD : OPENMP_BARRIER;
}

static struct error *enter_runtime(struct rewriting *rewriting, struct descent *own,
				   uint32_t *stack, uint32_t *frame)
{
	const struct profile *profile = rewriting->profile;
	const char *name = name_of(profile, *frame);
	enum frame_origin origin = profile->frames.items[*frame].origin;
	if (!own->is_in_runtime) {
		own->outside_runtime = *stack;
		own->is_forking = openmp_is_fork(name);
		own->is_joined = origin == FRAME_OTHER_THREAD;
		own->is_labelled = false;
		if (own->is_forking && !own->region)
			TRY(find_region(rewriting, *stack, &own->region));
		own->role = role_on_entry(own, origin);
		if (text_starts_with(name, "__kmpc_fork")) // which waits in calls of its own
			own->role = OPENMP_BARRIER;
	}
	enum openmp_role role = openmp_role_of(name);
	own->is_in_runtime = true;
	own->role = own->role == OPENMP_IDLE ? OPENMP_IDLE : role ?: own->role;
	bool was_labelled = own->is_labelled;
	own->is_labelled = function_of(profile, *frame)->flags & PROFILE_FUNCTION_UNNAMED;
	if (rewriting->is_native)
		return NULL;
	if (was_labelled)
		*stack = profile->stacks.items[*stack].parent;
	return own->is_labelled ? source_frame_as_label(&rewriting->frames, own->role, frame)
				: NULL;
}

static struct error *change_call(struct rewriting *rewriting, struct profile_stack old,
				 struct descent *own, uint32_t *stack, uint32_t *frame)
{
	const struct profile *profile = rewriting->profile;
	const struct descent *caller = &rewriting->descents[old.parent];
	enum frame_kind kind = rewriting->kinds[old.frame];
	struct profile_stack above = profile->stacks.items[*stack];
	if (kind == FRAME_IS_OPENMP)
		return enter_runtime(rewriting, own, stack, frame);
	own->is_in_runtime = false;
	own->has_program |= kind != FRAME_IS_SYSTEM;
	own->is_in_loader = kind == FRAME_IS_SYSTEM &&
			    module_is_loader(profile_module_name(
				    profile, profile->frames.items[old.frame].module));
	own->has_script |= kind == FRAME_IS_SCRIPT;
	// Code without a name that the interpreter runs is what its own JIT compiler made.
	if (kind == FRAME_IS_GENERATED && caller->is_in_script &&
	    function_of(profile, old.frame)->flags & PROFILE_FUNCTION_UNNAMED)
		kind = FRAME_IS_INTERPRETER;
	own->is_in_script =
		kind == FRAME_IS_SCRIPT || (kind == FRAME_IS_INTERPRETER && caller->is_in_script);
	if (caller->is_in_runtime)
		return leave_runtime(rewriting, caller, stack, frame);
	if (!rewriting->is_native && kind == FRAME_IS_SCRIPT && !caller->has_script)
		return drop_interpreter(rewriting, stack);
	if (!rewriting->is_native && kind == FRAME_IS_INTERPRETER && caller->has_script)
		*frame = NO_INDEX;
	else if (above.parent == NO_INDEX)
		return NULL;
	else if (is_same_call(profile, above.frame, old.frame))
		*stack = above.parent;
	else if (function_of(profile, old.frame)->flags & PROFILE_FUNCTION_OUTLINED)
		return make_room_for_body(rewriting, old.frame, stack);
	return NULL;
}

/* Any frame that may be the first of a region to be left in the view gets its number. */
static struct error *mark_region(struct rewriting *rewriting, struct profile_stack old,
				 const struct descent *own, uint32_t *stack, uint32_t *frame)
{
	const struct descent *caller = &rewriting->descents[old.parent];
	const struct profile *profile = rewriting->profile;
	if (!own->region || (caller->is_in_runtime == own->is_in_runtime &&
			     !(function_of(profile, old.frame)->flags & PROFILE_FUNCTION_OUTLINED)))
		return NULL;
	if (*frame == NO_INDEX && profile->stacks.items[*stack].parent != NO_INDEX) {
		*frame = profile->stacks.items[*stack].frame;
		*stack = profile->stacks.items[*stack].parent;
	}
	return *frame == NO_INDEX ? NULL
				  : source_frame_in_region(&rewriting->frames, own->region, frame);
}

static struct error *rewrite(struct rewriting *rewriting, uint32_t row)
{
	struct profile_stack old = rewriting->profile->stacks.items[row];
	rewriting->rows[row] = row;
	if (old.parent == NO_INDEX)
		return NULL;
	uint32_t stack = rewriting->rows[old.parent], frame = old.frame;
	rewriting->descents[row] = rewriting->descents[old.parent];
	TRY(change_call(rewriting, old, &rewriting->descents[row], &stack, &frame));
	TRY(mark_region(rewriting, old, &rewriting->descents[row], &stack, &frame));
	if (stack == old.parent && frame == old.frame)
		return NULL;
	if (frame != NO_INDEX)
		TRY(push(rewriting->profile, &stack, frame));
	rewriting->rows[row] = stack;
	return NULL;
}

static bool may_differ(const struct rewriting *rewriting)
{
	const struct profile *profile = rewriting->profile;
	for (uint32_t i = 0; i < profile->frames.count; i++)
		if (rewriting->kinds[i] == FRAME_IS_SCRIPT ||
		    rewriting->kinds[i] == FRAME_IS_OPENMP ||
		    profile->frames.items[i].origin == FRAME_TAIL_CALL || is_mpi_call(profile, i))
			return true;
	return false;
}

struct error *source_stacks_make(struct profile *profile, bool is_native, view_regions *regions,
				 uint32_t **out)
{
	uint32_t count = profile->stacks.count;
	SCOPED(rewriting_fini)
	struct rewriting rewriting = {.profile = profile,
				      .is_native = is_native,
				      .regions = regions,
				      .frames.profile = profile,
				      .old_frame_count = profile->frames.count};
	TRY(frame_kinds_find(profile, &rewriting.kinds));
	if (!may_differ(&rewriting))
		return NULL;
	TRY(source_frames_tidy(profile));
	rewriting.descents = huge_pages_calloc(count, sizeof(*rewriting.descents));
	rewriting.rows = huge_pages_calloc(count, sizeof(*rewriting.rows));
	if (!rewriting.descents || !rewriting.rows)
		return error_no_memory();
	for (uint32_t row = 0; row < count; row++)
		TRY(rewrite(&rewriting, row));
	*out = TAKE(rewriting.rows);
	return NULL;
}
