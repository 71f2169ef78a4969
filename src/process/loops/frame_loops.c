#include "process/loops/frame_loops.h"

#include "base/containers/sort.h"
#include "base/parallel.h"
#include "binary/elf_arch.h"

/* A batch goes on to the end of the function that it then is in. */
enum { BATCH_FRAMES = 128 };

struct loop_store {
	struct frame_namer *namer;
	VEC(struct code_batch) batches;
	VEC(uint32_t) rows; // by loop of one batch: 1 more than its location, or 0
	bool has_changed_functions;
};

static void loop_store_fini(struct loop_store *store)
{
	vec_each(batch, &store->batches)
		vec_fini(&batch->loops);
	vec_fini(&store->batches);
	vec_fini(&store->rows);
	if (store->has_changed_functions)
		profile_drop_indices(store->namer->profile);
}

/* The location at a depth of another's inline chain, where 0 is the outermost. */
static const struct profile_location *link_at(const struct profile *profile, uint32_t location,
					      uint32_t depth)
{
	uint32_t chain[PROFILE_MAX_CHAIN];
	size_t length = profile_chain(profile, location, chain);
	return &profile->locations.items[chain[depth < length ? length - 1 - depth : 0]];
}

static uint32_t outermost_function(const struct profile *profile, const struct frame_address *at)
{
	return link_at(profile, profile->frames.items[at->frame].location, 0)->function;
}

/* The function that a loop was written in. The frame knows best what the outermost is called. */
static struct error *find_function(struct frame_namer *namer, struct module *module,
				   const struct found_loop *loop, const struct frame_address *at,
				   uint32_t *out)
{
	struct profile_frame frame = namer->profile->frames.items[at->frame];
	if (loop->inline_depth) {
		struct symbol_answer answer;
		struct choice choice = {.addr = loop->inlined_addr,
					.lookup_flags = PROFILE_LOOKUP,
					.best = &answer};
		module_ask(module, &choice);
		// The calls inside it may have no samples, and then get no rows.
		uint32_t kept = loop->inline_depth + 1;
		if (choice.found && answer.frame_count > kept) {
			memmove(answer.frames, answer.frames + answer.frame_count - kept,
				kept * sizeof(*answer.frames));
			answer.frame_count = kept;
		}
		TRY(frame_namer_apply(namer, &choice, frame.address - at->elf_addr, &frame));
	}
	*out = link_at(namer->profile, frame.location, loop->inline_depth)->function;
	return NULL;
}

static struct error *intern_loop(struct loop_store *store, const struct code_batch *batch,
				 uint32_t number, const struct frame_address *at, uint32_t *out)
{
	*out = number == NO_INDEX ? NO_INDEX : store->rows.items[number] - 1;
	if (number == NO_INDEX || *out != NO_INDEX)
		return NULL;
	struct profile *profile = store->namer->profile;
	uint64_t bias = profile->frames.items[at->frame].address - at->elf_addr;
	const struct found_loop *loop = &batch->loops.items[number];
	struct profile_location location = {
		.line = loop->line,
		.loop_kind = loop->has_inner ? PROFILE_LOOP_OUTER : PROFILE_LOOP_INNERMOST,
		.loop_end = loop->line ? loop->end_line : MIN(loop->end - loop->start, UINT32_MAX),
		.loop_address = loop->line ? 0 : loop->start + bias,
	};
	TRY(intern_loop(store, batch, loop->parent, at, &location.caller));
	TRY(find_function(store->namer, batch->module, loop, at, &location.function));
	TRY(profile_intern_string(profile, loop->file, &location.file));
	TRY(profile_intern_location(profile, &location, out));
	store->rows.items[number] = *out + 1;
	return NULL;
}

static struct error *store_batch(struct loop_store *store, const struct code_batch *batch)
{
	struct profile *profile = store->namer->profile;
	store->rows.count = 0;
	if (!vec_resize(&store->rows, batch->loops.count))
		return error_no_memory();
	for (const struct frame_address *at = batch->frames; at < batch->frames + batch->count;
	     at++) {
		if (!at->work)
			continue;
		struct profile_frame *frame = &profile->frames.items[at->frame];
		TRY(intern_loop(store, batch, at->loop, at, &frame->loop));
		frame->work = at->work;
		frame->vector_bits = at->vector_bits == SCALABLE_VECTOR ? store->namer->vector_bits
									: at->vector_bits;
		uint32_t *flags = &profile->functions.items[outermost_function(profile, at)].flags;
		store->has_changed_functions |= at->build_flag & ~*flags;
		*flags |= at->build_flag;
	}
	return NULL;
}

static struct error *plan_batches(struct loop_store *store, struct module *module,
				  struct frame_address *frames, uint32_t count)
{
	const struct profile *profile = store->namer->profile;
	for (struct frame_address *at = frames; at < frames + count; at++) {
		bool is_new = at == frames || (vec_last(&store->batches)->count >= BATCH_FRAMES &&
					       outermost_function(profile, at) !=
						       outermost_function(profile, at - 1));
		if (is_new &&
		    !vec_push(&store->batches, (struct code_batch){.module = module, .frames = at}))
			return error_no_memory();
		vec_last(&store->batches)->count++;
	}
	return NULL;
}

static struct error *find_facts(void *batches, size_t item)
{
	return code_facts_find(&((struct code_batch *)batches)[item]);
}

struct error *frame_loops_store(struct frame_namer *namer, struct module *module,
				struct frame_address *frames, uint32_t count)
{
	const struct elf_image *image = module_image(module);
	if (!count || !elf_image_arch(image))
		return NULL;
	if (!sort_by_key(frames, count, sizeof(*frames)))
		return error_no_memory();
	SCOPED(loop_store_fini) struct loop_store store = {.namer = namer};
	TRY(plan_batches(&store, module, frames, count));
	TRY(parallel_try(store.batches.count, find_facts, store.batches.items));
	// Nothing that was read from a file that has been written to meanwhile can be trusted.
	AUTO(error_free) struct error *change = module_check_unchanged(module);
	if (change)
		return NULL;
	vec_each(batch, &store.batches)
		TRY(store_batch(&store, batch));
	return NULL;
}
