#include "process/frame_names.h"

#include "base/text/text.h"
#include "binary/elf_image.h"
#include "process/function_names.h"
#include "symbols/names/aliases.h"
#include "symbols/names/mpi_names.h"

static const char stored_source[] = "profile";

struct error *frame_namer_init(struct frame_namer *namer, struct profile *profile)
{
	*namer = (struct frame_namer){.profile = profile};
	return name_cache_new(&namer->names);
}

void frame_namer_fini(struct frame_namer *namer)
{
	name_cache_free(namer->names);
	id_map_fini(&namer->strings);
}

void frame_stored_answer(const struct profile *profile, const struct profile_frame *frame,
			 struct symbol_answer *answer)
{
	answer->provider = profile_text(profile, frame->provider);
	answer->symbol_count = 0;
	// The profile keeps no ends. Code that no provider knew has no range at all.
	uint64_t start = profile_outermost_function(profile, frame->location)->address;
	symbol_answer_set(answer, NULL, start, frame->provider ? frame->address + 1 : start, 0);

	answer->frame_count = 0;
	for (uint32_t row = frame->location; row != NO_INDEX;) {
		const struct profile_location *location = &profile->locations.items[row];
		const struct profile_function *function =
			&profile->functions.items[location->function];
		bool is_named = !(function->flags & PROFILE_FUNCTION_UNNAMED);
		answer->frame_count = MIN(answer->frame_count + 1, SYMBOL_MAX_FRAMES);
		answer->frames[answer->frame_count - 1] = (struct symbol_frame){
			.name = is_named ? profile_text(profile, function->name) : NULL,
			.file = profile_text_or_null(profile, location->file),
			.line = location->line,
		};
		row = location->caller;
	}
}

void frame_offer_stored(const struct profile *profile, const struct profile_frame *frame,
			uint64_t bias, struct choice *choice)
{
	if (frame->location == NO_INDEX)
		return;
	struct symbol_answer answer;
	frame_stored_answer(profile, frame, &answer);
	answer.start -= bias;
	answer.end -= bias;
	choice_offer(choice, stored_source, &answer);
}

bool frame_is_named_by_map(const struct profile *profile, const struct profile_frame *frame)
{
	return text_ends_with(profile_text(profile, frame->provider), "-map");
}

static struct error *intern_text(struct frame_namer *namer, const char *text, profile_string *out)
{
	*out = id_map_get(&namer->strings, (uintptr_t)text);
	if (*out != NO_INDEX)
		return NULL;
	TRY(profile_intern_string(namer->profile, text, out));
	return id_map_set(&namer->strings, (uintptr_t)text, *out) ? NULL : error_no_memory();
}

static struct error *add_aliases(struct frame_namer *namer, const struct symbol_answer *answer,
				 struct profile_function *function)
{
	struct aliases aliases;
	aliases_list(answer, namer->names, &aliases);
	if (!aliases.count)
		return NULL;
	if (aliases.folded)
		function->flags |= PROFILE_FUNCTION_FOLDED;
	SCOPED(buffer_fini) struct buffer lines = {0};
	for (uint32_t i = 0; i < aliases.count; i++) {
		buffer_put_text(&lines, i ? "\n" : "");
		buffer_put_text(&lines, aliases.names[i]);
	}
	const char *text = buffer_text(&lines);
	return text ? profile_intern_string(namer->profile, text, &function->aliases)
		    : error_no_memory();
}

/* This tells an MPI library that is linked into the program. */
static bool has_mpi_alias(const struct symbol_answer *answer)
{
	for (uint32_t i = 0; i < MIN(answer->symbol_count, MAX_ALIASES); i++)
		if (mpi_name_is_profiling(answer->symbols[i].name))
			return true;
	return false;
}

/* `function` comes with its module and address. */
static struct error *intern_function(struct frame_namer *namer, const struct symbol_answer *answer,
				     uint32_t depth, struct profile_function function,
				     uint32_t *out)
{
	const struct symbol_frame *frame = &answer->frames[depth];
	const char *name = name_cache_frame(namer->names, frame);
	if (!name)
		return profile_intern_unnamed(namer->profile, function.module, function.address,
					      out);

	TRY(intern_text(namer, name, &function.name));
	if (frame->linkage_name != name)
		TRY(intern_text(namer, frame->linkage_name, &function.linkage_name));
	TRY(intern_text(namer, frame->decl_file, &function.file));
	function.line = frame->decl_line;
	if (frame->file_md5) {
		char hex[BUILD_ID_TEXT_SIZE];
		build_id_format((struct bytes){frame->file_md5, 16}, hex);
		TRY(profile_intern_string(namer->profile, hex, &function.source_md5));
	}
	bool is_outermost = depth == answer->frame_count - 1;
	if (frame->is_outlined)
		function.flags |= PROFILE_FUNCTION_OUTLINED;
	TRY(function_rename(namer->profile, &function, is_outermost && has_mpi_alias(answer)));
	if (is_outermost)
		TRY(add_aliases(namer, answer, &function));
	else
		function.address = 0;
	return profile_intern_function(namer->profile, &function, out);
}

struct error *frame_namer_apply(struct frame_namer *namer, const struct choice *choice,
				uint64_t bias, struct profile_frame *frame)
{
	struct symbol_answer *answer = choice->best;
	if (choice->leader == stored_source)
		return NULL;
	if (!choice->found) {
		symbol_answer_set(answer, NULL, 0, 0, 0);
		answer->provider = NULL;
	}
	struct profile_function function = {
		.address = answer->start == answer->end ? frame->address : answer->start + bias,
		.module = frame->module,
	};
	uint32_t caller = NO_INDEX;
	for (uint32_t depth = answer->frame_count; depth--;) {
		struct profile_location location = {.line = answer->frames[depth].line,
						    .caller = caller};
		TRY(intern_function(namer, answer, depth, function, &location.function));
		TRY(intern_text(namer, answer->frames[depth].file, &location.file));
		TRY(profile_intern_location(namer->profile, &location, &caller));
	}
	frame->location = caller;
	return intern_text(namer, answer->provider, &frame->provider);
}
