#include "process/resolve.h"

#include <inttypes.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/parallel.h"
#include "base/text/text.h"
#include "process/frame_names.h"
#include "process/loops/frame_loops.h"
#include "process/module_find.h"
#include "process/move_sources.h"
#include "process/unused_sources.h"
#include "symbols/maps/map_file.h"
#include "symbols/maps/map_set.h"
#include "symbols/unknown_reason.h"

/* The work on one module. */
struct job {
	uint32_t row;
	VEC(uint32_t) frames;
	bool has_new_frames; // some have no location yet
	bool has_maps;	     // of its own, among the settings
	int perf_map_fd;
	struct module *found; // by path or build id
	bool owns_found;
	struct module *module; // to ask: one that is held for us, or that one
	struct provider *perf_map;
	VEC(struct map_moment) moments; // of its frames that have a generation
	struct provider *table;		// that, or the kernel's symbols
	struct error *failure;		// why there is neither
	enum lack lack_before;
	bool changed;
	struct module *only_for_loops;
};

struct resolver {
	struct profile *profile;
	const struct resolve_options *options;
	const struct symbol_settings *settings;
	VEC(struct job) jobs; // one for each module
	struct frame_namer namer;
};

static void resolver_fini(struct resolver *resolver)
{
	frame_namer_fini(&resolver->namer);
	vec_each(job, &resolver->jobs) {
		vec_fini(&job->frames);
		close_at(&job->perf_map_fd);
		module_free(job->owns_found ? job->found : NULL);
		module_free(job->only_for_loops);
		provider_free(job->perf_map);
		vec_fini(&job->moments);
		error_free(job->failure);
	}
	vec_fini(&resolver->jobs);
}

static struct profile_module *job_row(const struct resolver *resolver, const struct job *job)
{
	return &resolver->profile->modules.items[job->row];
}

static const char *job_path(const struct resolver *resolver, const struct job *job)
{
	return profile_text(resolver->profile, job_row(resolver, job)->path);
}

static bool lacks_name(const struct profile *profile, uint32_t location)
{
	return location == NO_INDEX ||
	       profile_outermost_function(profile, location)->flags & PROFILE_FUNCTION_UNNAMED;
}

static enum lack job_lack(const struct profile *profile, const struct job *job)
{
	enum lack lack = LACKS_NOTHING;
	vec_each(row, &job->frames) {
		uint32_t location = profile->frames.items[*row].location;
		if (lacks_name(profile, location))
			return LACKS_NAME;
		if (!profile->locations.items[location].line)
			lack = LACKS_LINE;
	}
	return lack;
}

static void gather_later_perf_map(struct resolver *resolver, struct job *job)
{
	const struct profile_module *row = job_row(resolver, job);
	if (row->kind == PROFILE_MODULE_ANONYMOUS && row->process != NO_INDEX &&
	    job->lack_before == LACKS_NAME && job->perf_map_fd < 0 &&
	    resolver->options->open_later_perf_map)
		job->perf_map_fd =
			resolver->options->open_later_perf_map(resolver->profile, job->row);
}

static struct error *plan_jobs(struct resolver *resolver)
{
	const struct profile *profile = resolver->profile;
	for (uint32_t row = 0; row < profile->modules.count; row++)
		if (!vec_push(&resolver->jobs, (struct job){.row = row, .perf_map_fd = -1}))
			return error_no_memory();
	for (uint32_t row = 0; row < profile->frames.count; row++) {
		struct job *job = &resolver->jobs.items[profile->frames.items[row].module];
		job->has_new_frames |= profile->frames.items[row].location == NO_INDEX;
		if (!vec_push(&job->frames, row))
			return error_no_memory();
	}
	vec_each(job, &resolver->jobs) {
		job->lack_before = job_lack(profile, job);
		if (job->has_new_frames && resolver->options->held) {
			job->module = resolver->options->held[job->row].module;
			job->perf_map_fd = TAKE_FD(resolver->options->held[job->row].perf_map_fd);
		}
		gather_later_perf_map(resolver, job);
		if (resolver->settings->maps)
			vec_each(map, &resolver->settings->maps->maps)
				job->has_maps |= map_is_for_module(map, job_path(resolver, job));
	}
	return NULL;
}

/* False for a file offset that cannot be converted, or an address that never was one. */
static bool frame_elf_addr(const struct resolver *resolver, const struct job *job,
			   const struct profile_frame *frame, uint64_t *elf_addr)
{
	enum profile_address_kind kind = job_row(resolver, job)->address_kind;
	*elf_addr = frame->address;
	if (kind == PROFILE_ADDRESS_FILE_OFFSET && job->module)
		return elf_image_offset_to_addr(module_image(job->module), frame->address,
						elf_addr);
	return kind == PROFILE_ADDRESS_ELF;
}

static bool is_due(const struct resolver *resolver, const struct profile_frame *frame)
{
	return frame->location == NO_INDEX || resolver->options->again;
}

static bool needs_module(const struct resolver *resolver, const struct job *job)
{
	return job->has_new_frames || job->has_maps ||
	       (resolver->options->again && resolver->settings->mapper != MAPPER_BUILTIN);
}

static const char *job_reason(const struct resolver *resolver, const struct job *job)
{
	return profile_text(resolver->profile, job_row(resolver, job)->symbol_reason);
}

/* Every report comes here, so a module that has all it can have must cost next to nothing. */
static void find_module(void *context, size_t item, __attribute__((unused)) unsigned worker)
{
	const struct resolver *resolver = context;
	struct job *job = &resolver->jobs.items[item];
	enum profile_module_kind kind = job_row(resolver, job)->kind;
	if (!job->frames.count || kind > PROFILE_MODULE_VDSO || job->module ||
	    !(needs_module(resolver, job) ||
	      (resolver->options->again && unknown_may_be_resolved(job_reason(resolver, job)))))
		return;
	job->failure = module_find(resolver->profile, job->row, resolver->settings, &job->found);
	job->owns_found = true;
	if (!job->found && resolver->settings->mapper != MAPPER_BUILTIN &&
	    kind == PROFILE_MODULE_FILE)
		log_at(LOG_NOTICE, "addr2line is not asked: %s", job->failure->message);
}

/* A file is parsed once, under however many paths the profile has it. */
static struct error *share_modules(struct resolver *resolver)
{
	SCOPED(hash_index_fini) struct hash_index owners = {0};
	vec_each(job, &resolver->jobs) {
		if (!job->found)
			continue;
		uint32_t hash = hash_u64(module_image(job->found)->bytes.size);
		hash_index_each(row, &owners, hash) {
			struct module *earlier = resolver->jobs.items[row].found;
			if (job->owns_found &&
			    elf_image_is_same(module_image(earlier), module_image(job->found))) {
				module_free(job->found);
				job->found = earlier;
				job->owns_found = false;
			}
		}
		if (job->owns_found && !hash_index_add(&owners, hash, job->row))
			return error_no_memory();
	}
	return NULL;
}

static bool may_tell_more(const struct resolver *resolver, const struct job *job)
{
	return needs_module(resolver, job) || unknown_is_missing_file(job_reason(resolver, job)) ||
	       module_has_lines(job->found) || module_debug_image(job->found) ||
	       module_refusal(job->found);
}

/* Has the module parse all that its frames need, and demangles the names. */
static void warm_module(const struct resolver *resolver, const struct job *job)
{
	SCOPED(vec_fini) VEC(uint64_t) elf_addrs = {0};
	vec_each(row, &job->frames) {
		const struct profile_frame *frame = &resolver->profile->frames.items[*row];
		uint64_t elf_addr;
		if (is_due(resolver, frame) && frame_elf_addr(resolver, job, frame, &elf_addr) &&
		    !vec_push(&elf_addrs, elf_addr))
			return;
	}
	module_prepare(job->module, elf_addrs.items, elf_addrs.count);
	vec_each(elf_addr, &elf_addrs) {
		struct symbol_answer answer;
		if (!module_lookup(job->module, *elf_addr, PROFILE_LOOKUP, &answer))
			continue;
		for (uint32_t i = 0; i < answer.frame_count; i++)
			name_cache_frame(resolver->namer.names, &answer.frames[i]);
	}
}

static int compare_moments(const void *left, const void *right)
{
	const struct map_moment *a = left, *b = right;
	return COMPARE(a->runtime_addr, b->runtime_addr) ?: COMPARE(a->map_size, b->map_size);
}

/* See recorder/perf_map_watch.h. */
static struct map_moment moment_of(const struct profile_frame *frame)
{
	return (struct map_moment){.runtime_addr = frame->address, .map_size = frame->generation};
}

static struct error *list_moments(const struct profile *profile, struct job *job)
{
	vec_each(row, &job->frames)
		if (profile->frames.items[*row].generation &&
		    !vec_push(&job->moments, moment_of(&profile->frames.items[*row])))
			return error_no_memory();
	vec_sort(&job->moments, compare_moments);
	return NULL;
}

static void ask_table(const struct job *job, const struct profile_frame *frame,
		      struct choice *choice)
{
	struct map_moment key = moment_of(frame);
	const struct map_moment *moment =
		job->moments.count ? bsearch(&key, job->moments.items, job->moments.count,
					     sizeof(key), compare_moments)
				   : NULL;
	if (!moment || !moment->symbol.name) {
		choice_ask(choice, job->table->ops->name, job->table, 0);
		return;
	}
	struct symbol_answer answer;
	symbol_answer_set_listed(&answer, &moment->symbol, 1);
	answer.provider = job->table->ops->name;
	choice_offer(choice, answer.provider, &answer);
}

static void read_perf_map(const struct resolver *resolver, struct job *job)
{
	char name[48];
	snprintf(name, sizeof(name), "the perf map of process %u",
		 resolver->profile->processes.items[job_row(resolver, job)->process].pid);
	job->failure = list_moments(resolver->profile, job)
			       ?: map_file_read_at(job->perf_map_fd, name, job->moments.items,
						   job->moments.count, &job->perf_map);
	job->table = job->perf_map;
	if (job->failure)
		log_at(LOG_NOTICE, "%s", job->failure->message);
}

/* The slow part. It only reads the profile. */
static void read_sources(void *context, size_t item, __attribute__((unused)) unsigned worker)
{
	const struct resolver *resolver = context;
	struct job *job = &resolver->jobs.items[item];
	if (!job->frames.count)
		return;
	enum profile_module_kind kind = job_row(resolver, job)->kind;
	if (job->perf_map_fd >= 0)
		read_perf_map(resolver, job);
	else if (kind == PROFILE_MODULE_KERNEL && job->has_new_frames &&
		 resolver->options->kernel_symbols)
		job->failure = kernel_symbols_get(resolver->options->kernel_symbols, &job->table);
	else if (job->found && may_tell_more(resolver, job))
		job->module = job->found;
	if (job->module)
		warm_module(resolver, job);
}

static void log_frame(const struct profile *profile, const struct profile_frame *frame)
{
	const struct profile_location *location = &profile->locations.items[frame->location];
	log_at(LOG_ADDRESSES, "%#" PRIx64 " in %s: %s at %s:%u, by %s", frame->address,
	       profile_text(profile, profile->modules.items[frame->module].path),
	       profile_text(profile, profile->functions.items[location->function].name),
	       location->file ? profile_text(profile, location->file) : "no file", location->line,
	       frame->provider ? profile_text(profile, frame->provider) : "no provider");
}

static struct error *name_frame(struct resolver *resolver, struct job *job,
				struct profile_frame *frame)
{
	const struct profile *profile = resolver->profile;
	struct symbol_answer answer;
	struct choice choice = {.lookup_flags = PROFILE_LOOKUP, .best = &answer};
	bool is_elf_addr = frame_elf_addr(resolver, job, frame, &choice.addr);
	uint64_t bias = frame->address - choice.addr;
	if (job->module && is_elf_addr)
		module_ask(job->module, &choice);
	// Other code may have taken the place since the frame was named.
	if (job->table && lacks_name(profile, frame->location))
		ask_table(job, frame, &choice);

	bool stored_by_map = frame_is_named_by_map(profile, frame);
	if (!stored_by_map)
		frame_offer_stored(profile, frame, bias, &choice);
	if (job->has_maps && is_elf_addr)
		map_set_ask_module(resolver->settings->maps, job_path(resolver, job), &choice);
	if (stored_by_map)
		frame_offer_stored(profile, frame, bias, &choice);

	uint32_t before = frame->location;
	TRY(frame_namer_apply(&resolver->namer, &choice, bias, frame));
	job->changed |= frame->location != before;
	if (frame->location != before)
		profile_frame_forget_code(frame);
	if (log_enabled(LOG_ADDRESSES))
		log_frame(profile, frame);
	return NULL;
}

static struct error *name_frames(struct resolver *resolver, struct job *job)
{
	if (!job->has_new_frames && !job->module && !job->table && !job->has_maps)
		return NULL;
	log_at(LOG_FILES, "naming %u addresses in %s", job->frames.count, job_path(resolver, job));
	vec_each(row, &job->frames) {
		struct profile_frame *frame = &resolver->profile->frames.items[*row];
		if (is_due(resolver, frame))
			TRY(name_frame(resolver, job, frame));
	}
	return NULL;
}

/* If a file turns out to have been written to meanwhile, none of its answers can be trusted. */
static struct error *name_frames_checked(struct resolver *resolver, struct job *job)
{
	if (!job->module)
		return name_frames(resolver, job);
	struct profile *profile = resolver->profile;
	SCOPED(vec_fini) VEC(struct profile_frame) before = {0};
	vec_each(row, &job->frames)
		if (!vec_push(&before, profile->frames.items[*row]))
			return error_no_memory();
	TRY(name_frames(resolver, job));
	job->failure = module_check_unchanged(job->module);
	if (!job->failure)
		return NULL;

	log_at(LOG_NOTICE, "%s", job->failure->message);
	for (uint32_t i = 0; i < before.count; i++)
		profile->frames.items[job->frames.items[i]] = before.items[i];
	job->module = NULL;
	return name_frames(resolver, job);
}

/* A module that only the loops need is opened this late, so that it changes no name. */
static struct module *module_for_loops(const struct resolver *resolver, struct job *job)
{
	if (job->failure || job_row(resolver, job)->kind > PROFILE_MODULE_VDSO)
		return NULL;
	if (!job->module && !job->found)
		error_free(module_find(resolver->profile, job->row, resolver->settings,
				       &job->only_for_loops));
	return job->module ?: job->found ?: job->only_for_loops;
}

static struct error *find_loops(struct resolver *resolver, struct job *job)
{
	const struct symbol_settings *settings = resolver->settings;
	bool is_newly_named = job->has_new_frames || job->changed;
	// addr2line would have to be asked about every instruction.
	if (!(resolver->options->wants_loops || (is_newly_named && !settings->skips_loops)) ||
	    settings->mapper != MAPPER_BUILTIN)
		return NULL;
	SCOPED(vec_fini) VEC(struct frame_address) unread = {0};
	vec_each(row, &job->frames) {
		const struct profile_frame *frame = &resolver->profile->frames.items[*row];
		struct frame_address at = {.frame = *row, .origin = frame->origin};
		if (!frame->work && frame_elf_addr(resolver, job, frame, &at.elf_addr) &&
		    !vec_push(&unread, at))
			return error_no_memory();
	}
	struct module *module = unread.count ? module_for_loops(resolver, job) : NULL;
	if (!module)
		return NULL;
	uint64_t began = clock_now();
	resolver->namer.vector_bits = resolver->options->vector_bits;
	TRY(frame_loops_store(&resolver->namer, module, unread.items, unread.count));
	log_at(LOG_FILES, "finding loops took %" PRIu64 " us in %s", (clock_now() - began) / 1000,
	       job_path(resolver, job));
	return NULL;
}

static struct unknown_reason find_unknown(const struct resolver *resolver, const struct job *job,
					  enum lack lack)
{
	switch (job_row(resolver, job)->kind) {
	case PROFILE_MODULE_FILE:
		// Without its .dwo file, code has a name and a line, but lacks its inlined calls.
		if (lack == LACKS_NOTHING && job->module && module_problem(job->module))
			lack = LACKS_LINE;
		if (!job->failure && (job->module || job->found))
			return why_unknown_in_module(job->module ?: job->found, lack);
		return job->has_new_frames ? why_unknown_without_file(lack, job->failure)
					   : why_unknown_after_maps(lack);
	case PROFILE_MODULE_VDSO:
		return why_unknown_in_vdso(lack);
	case PROFILE_MODULE_KERNEL:
		return why_unknown_in_kernel(lack, job->failure ? job->failure->message : NULL);
	case PROFILE_MODULE_ANONYMOUS:
		return why_unknown_in_generated_code(lack);
	default:
		return why_unknown_outside_mappings(lack);
	}
}

/* What was stored stands unless something has been learnt since. */
static struct error *store_unknown(struct resolver *resolver, const struct job *job)
{
	struct profile *profile = resolver->profile;
	struct profile_module *row = job_row(resolver, job);
	enum lack lack = job_lack(profile, job);
	bool is_news = job->has_new_frames || lack != job->lack_before ||
		       (job->module && (job->changed || module_refusal(job->module)));
	if (!is_news)
		return NULL;

	struct unknown_reason unknown = find_unknown(resolver, job, lack);
	AUTO(free)
	char *detail = unknown.cause ? text_format("%s (%s)", unknown.detail, unknown.cause) : NULL;
	TRY(profile_intern_string(profile, unknown.reason, &row->symbol_reason));
	TRY(profile_intern_string(profile, detail ?: unknown.detail, &row->symbol_detail));
	return profile_intern_string(profile, unknown.advice, &row->symbol_advice);
}

static void tell_refusal(const struct resolve_options *options, const struct job *job)
{
	const char *refusal = job->module ? module_refusal(job->module) : NULL;
	if (job->failure && job->failure->code == ERROR_NOT_FOUND)
		refusal = job->failure->message;
	if (refusal && options->refused)
		options->refused(options->context, refusal);
}

struct error *resolve_profile(struct profile *profile, const struct resolve_options *options)
{
	static const struct symbol_settings defaults = {0};
	SCOPED(resolver_fini)
	struct resolver resolver = {
		.profile = profile, .options = options, .settings = options->settings ?: &defaults};
	TRY(frame_namer_init(&resolver.namer, profile));
	TRY(plan_jobs(&resolver));
	parallel_for(resolver.jobs.count, find_module, &resolver);
	TRY(share_modules(&resolver));
	parallel_for(resolver.jobs.count, read_sources, &resolver);
	vec_each(job, &resolver.jobs)
		TRY(name_frames_checked(&resolver, job));
	vec_each(job, &resolver.jobs)
		TRY(find_loops(&resolver, job));
	tell_unused_sources(profile, resolver.settings);
	if (options->splits)
		TRY(resolve_by_process_maps(&resolver.namer, resolver.settings, options->splits));
	vec_each(job, &resolver.jobs) {
		TRY(store_unknown(&resolver, job));
		tell_refusal(options, job);
	}
	return profile_move_sources(profile, resolver.settings->path_rules);
}
