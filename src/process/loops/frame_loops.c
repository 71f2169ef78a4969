#include "process/loops/frame_loops.h"

#include "arch/abi.h"
#include "base/containers/sort.h"
#include "process/loops/sampled_work.h"
#include "process/loops/source_loops.h"

/* Loops further out than this are left out, which keeps chains within the file's limit. */
enum { DEEPEST_NEST = 64 };

struct loop_store {
	struct frame_namer *namer;
	struct function_code code;
	struct source_loops loops;
	uint32_t build_flag; // of enum profile_function_flag, or 0
	bool has_changed_functions;
};

static void loop_store_fini(struct loop_store *store)
{
	function_code_fini(&store->code);
	source_loops_fini(&store->loops);
	if (store->has_changed_functions)
		profile_drop_indices(store->namer->profile);
}

/* A pragma can optimise one function of a unit, so the code must agree with the debug data. */
static uint32_t find_build_flag(const struct function_code *code)
{
	if (code->optimisation == OPTIMISATION_ON)
		return PROFILE_FUNCTION_OPTIMISED;
	enum code_style style = arch_code_style(&code->instructions.items[code->entry],
						code->body_end - code->entry);
	enum code_style enough =
		code->optimisation == OPTIMISATION_OFF ? STYLE_PLAIN : STYLE_UNOPTIMISED;
	return style >= enough ? PROFILE_FUNCTION_UNOPTIMISED : 0;
}

/* The location at a depth of another's inline chain, where 0 is the outermost. */
static const struct profile_location *link_at(const struct profile *profile, uint32_t location,
					      uint32_t depth)
{
	uint32_t chain[PROFILE_MAX_CHAIN];
	size_t length = profile_chain(profile, location, chain);
	return &profile->locations.items[chain[depth < length ? length - 1 - depth : 0]];
}

/* The function that a loop was written in. The frame knows best what the outermost is called. */
static struct error *find_function(struct loop_store *store, const struct source_loop *loop,
				   struct profile_frame frame, uint64_t bias, uint32_t *out)
{
	const struct scope *scope = &store->loops.places.scopes.items[loop->scope];
	if (scope->depth) {
		struct symbol_answer answer;
		struct choice choice = {
			.addr = scope->elf_addr, .lookup_flags = PROFILE_LOOKUP, .best = &answer};
		module_ask(store->code.module, &choice);
		TRY(frame_namer_apply(store->namer, &choice, bias, &frame));
	}
	*out = link_at(store->namer->profile, frame.location, scope->depth)->function;
	return NULL;
}

static struct error *intern_loop(struct loop_store *store, uint32_t number,
				 const struct frame_address *at, unsigned depth, uint32_t *out)
{
	*out = NO_INDEX;
	if (number == NO_INDEX || depth == DEEPEST_NEST)
		return NULL;
	struct profile *profile = store->namer->profile;
	struct profile_frame frame = profile->frames.items[at->frame];
	uint64_t bias = frame.address - at->elf_addr;
	const struct source_loop *loop = &store->loops.list.items[number];
	struct profile_location location = {
		.line = loop->line,
		.loop_kind = loop->has_inner ? PROFILE_LOOP_OUTER : PROFILE_LOOP_INNERMOST,
		.loop_end = loop->line ? loop->end_line : MIN(loop->end - loop->start, UINT32_MAX),
		.loop_address = loop->line ? 0 : loop->start + bias,
	};
	TRY(intern_loop(store, loop->parent, at, depth + 1, &location.caller));
	TRY(find_function(store, loop, frame, bias, &location.function));
	TRY(profile_intern_string(profile, loop->line ? loop->file : NULL, &location.file));
	return profile_intern_location(profile, &location, out);
}

/* Stores those of the frames, from the first on, that lie in the function that has been read. */
static struct error *store_frames(struct loop_store *store, const struct frame_address **next,
				  const struct frame_address *end)
{
	struct profile *profile = store->namer->profile;
	SCOPED(id_map_fini) struct id_map rows = {0};
	for (uint32_t instruction;
	     *next < end &&
	     (instruction = function_code_find(&store->code, (*next)->elf_addr)) != NO_INDEX;
	     ++*next) {
		struct profile_frame *frame = &profile->frames.items[(*next)->frame];
		uint32_t loop = frame->origin == FRAME_TAIL_CALL
					? NO_INDEX
					: source_loops_at(&store->loops, instruction);
		if (loop != NO_INDEX && (frame->loop = id_map_get(&rows, loop)) == NO_INDEX) {
			TRY(intern_loop(store, loop, *next, 0, &frame->loop));
			if (!id_map_set(&rows, loop, frame->loop))
				return error_no_memory();
		}
		frame->work = PROFILE_WORK_OTHER;
		if (frame->origin == FRAME_SAMPLED)
			sampled_work_set(&store->code, &store->loops.graph, instruction, frame);
		uint32_t *flags =
			&profile->functions.items[link_at(profile, frame->location, 0)->function]
				 .flags;
		store->has_changed_functions |= store->build_flag & ~*flags;
		*flags |= store->build_flag;
	}
	return NULL;
}

struct error *frame_loops_store(struct frame_namer *namer, struct module *module,
				struct frame_address *frames, uint32_t count)
{
	const struct elf_image *image = module_image(module);
	if (!count || image->machine != ARCH_ELF_MACHINE || !image->is_64bit)
		return NULL;
	if (!sort_by_key(frames, count, sizeof(*frames)))
		return error_no_memory();
	SCOPED(loop_store_fini) struct loop_store store = {.namer = namer, .code.module = module};
	for (const struct frame_address *next = frames; next < frames + count;) {
		TRY(function_code_read(&store.code, next->elf_addr));
		if (function_code_find(&store.code, next->elf_addr) == NO_INDEX) {
			next++;
			continue;
		}
		TRY(source_loops_find(&store.loops, &store.code));
		store.build_flag = find_build_flag(&store.code);
		TRY(store_frames(&store, &next, frames + count));
	}
	return NULL;
}
