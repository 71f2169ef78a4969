#include "analysis/source/frame_kinds.h"

#include "base/containers/huge_pages.h"
#include "base/text/text.h"
#include "runtimes/openmp/names.h"
#include "runtimes/python/names.h"

bool module_is_library(const char *module)
{
	return text_ends_with(module, ".so") || strstr(module, ".so.");
}

static enum frame_kind kind_of_module(const struct profile *profile, uint32_t row)
{
	const char *name = profile_module_name(profile, row);
	if (profile->modules.items[row].kind == PROFILE_MODULE_SCRIPT)
		return FRAME_IS_SCRIPT;
	if (profile->modules.items[row].kind == PROFILE_MODULE_ANONYMOUS)
		return FRAME_IS_GENERATED;
	if (openmp_is_runtime(name))
		return FRAME_IS_OPENMP;
	return module_is_system(name) ? FRAME_IS_SYSTEM : FRAME_IS_PROGRAM;
}

/* An interpreter is a file whose code calls a script's. */
static void find_interpreters(const struct profile *profile, uint8_t *modules)
{
	const struct profile_frame *frames = profile->frames.items;
	vec_each(stack, &profile->stacks) {
		if (stack->parent == NO_INDEX || frames[stack->frame].origin != FRAME_SCRIPT)
			continue;
		struct profile_stack caller = profile->stacks.items[stack->parent];
		if (caller.parent != NO_INDEX && frames[caller.frame].origin != FRAME_SCRIPT)
			modules[frames[caller.frame].module] = FRAME_IS_INTERPRETER;
	}
}

static bool is_interpreters_own(const struct profile *profile, const struct profile_frame *frame)
{
	const struct profile_function *function =
		profile_outermost_function(profile, frame->location);
	return python_owns(profile_module_name(profile, frame->module),
			   profile_text(profile, function->name),
			   profile_text(profile, function->file));
}

static bool is_trampoline(const struct profile *profile, const struct profile_frame *frame)
{
	return text_starts_with(
		profile_text(profile, profile_function_at(profile, frame->location)->name),
		PYTHON_TRAMPOLINE);
}

struct error *frame_kinds_find(const struct profile *profile, uint8_t **out)
{
	AUTO(free) uint8_t *modules = malloc(profile->modules.count + 1ULL);
	uint8_t *kinds = *out = huge_pages_calloc(profile->frames.count, sizeof(*kinds));
	if (!modules || !kinds)
		return error_no_memory();
	for (uint32_t i = 0; i < profile->modules.count; i++)
		modules[i] = kind_of_module(profile, i);
	if (memchr(modules, FRAME_IS_SCRIPT, profile->modules.count))
		find_interpreters(profile, modules);
	vec_each(frame, &profile->frames) {
		enum frame_kind kind = modules[frame->module];
		if (kind == FRAME_IS_INTERPRETER && !is_interpreters_own(profile, frame))
			kind = FRAME_IS_PROGRAM;
		else if (kind == FRAME_IS_GENERATED && is_trampoline(profile, frame))
			kind = FRAME_IS_INTERPRETER;
		*kinds++ = kind;
	}
	return NULL;
}

bool script_takes_lock(const struct profile *profile, uint32_t stack)
{
	enum { MOST_FRAMES = 24 };
	struct profile_stack at = profile->stacks.items[stack];
	for (int i = 0; i < MOST_FRAMES && at.parent != NO_INDEX; i++) {
		const struct profile_frame *frame = &profile->frames.items[at.frame];
		if (frame->origin == FRAME_SCRIPT)
			return !python_awaits_news(profile_text(
				profile, profile_function_at(profile, frame->location)->file));
		if (!profile_module_is_state(profile, frame->module) &&
		    kind_of_module(profile, frame->module) != FRAME_IS_SYSTEM &&
		    !is_interpreters_own(profile, frame))
			break;
		at = profile->stacks.items[at.parent];
	}
	return false;
}
