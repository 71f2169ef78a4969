#include "process/recorded_target.h"

#include "base/containers/sort.h"
#include "process/frame_names.h"

struct stored_frame {
	uint64_t address;
	uint32_t row;
};

/* The frames of one module, as a provider. */
struct stored_names {
	struct provider provider;
	const struct profile *profile;
	VEC(struct stored_frame) frames; // sorted
};

/* Only sampled addresses have lines. But a function holds all from its start to any of those. */
static bool stored_lookup(struct provider *provider, uint64_t addr,
			  __attribute__((unused)) unsigned lookup_flags,
			  struct symbol_answer *answer)
{
	const struct stored_names *stored = (const struct stored_names *)provider;
	const struct stored_frame *next = stored->frames.items;
	for (uint32_t left = stored->frames.count; left > 1; left -= left / 2)
		next += next[left / 2 - 1].address < addr ? left / 2 : 0;
	if (next->address < addr)
		return false;

	const struct profile_frame *frame = &stored->profile->frames.items[next->row];
	frame_stored_answer(stored->profile, frame, answer);
	if (next->address != addr) {
		answer->frames[0] =
			(struct symbol_frame){.name = answer->frames[answer->frame_count - 1].name};
		answer->frame_count = 1;
	}
	return answer->start <= addr;
}

static void stored_free(struct provider *provider)
{
	struct stored_names *stored = (struct stored_names *)provider;
	vec_fini(&stored->frames);
	free(stored);
}

static struct error *gather_stored_names(struct target *target)
{
	static const struct provider_ops ops = {
		.name = "profile", .lookup = stored_lookup, .free = stored_free};
	const struct profile *profile = target->profile;
	// Backward, so that of JIT code that held one address in turn, the last comes first.
	for (uint32_t row = profile->frames.count; row--;) {
		const struct profile_frame *frame = &profile->frames.items[row];
		struct provider **provider = &target->modules.items[frame->module]->stored;
		if (frame->location == NO_INDEX || !frame->provider)
			continue;
		struct stored_names *stored =
			(struct stored_names *)*provider ?: calloc(1, sizeof(*stored));
		if (!stored)
			return error_no_memory();
		stored->provider.ops = &ops;
		stored->profile = profile;
		*provider = &stored->provider;
		if (!vec_push(&stored->frames, (struct stored_frame){frame->address, row}))
			return error_no_memory();
	}
	for (uint32_t i = 0; i < target->modules.count; i++) {
		struct stored_names *stored =
			(struct stored_names *)target->modules.items[i]->stored;
		if (stored && !sort_by_key(stored->frames.items, stored->frames.count,
					   sizeof(struct stored_frame)))
			return error_no_memory();
	}
	return NULL;
}

static struct error *settle_pid(struct target *target)
{
	const struct profile *profile = target->profile;
	uint32_t only_pid = profile->processes.count ? profile->processes.items[0].pid : ANY_PID;
	vec_each(process, &profile->processes) {
		if (process->pid == target->pid)
			return NULL;
		if (process->pid != only_pid)
			only_pid = ANY_PID;
	}
	vec_each(thread, &profile->threads) {
		if (thread->tid == target->pid) {
			target->pid = profile->processes.items[thread->process].pid;
			return NULL;
		}
	}
	if (target->pid != ANY_PID)
		return error_new(ERROR_NOT_FOUND,
				 "it has no process %u; 'sonde report --by process' lists them",
				 target->pid);
	target->pid = only_pid;
	if (only_pid == ANY_PID)
		return error_new(ERROR_USAGE, "choose one of its processes with --pid");
	return NULL;
}

static bool is_current(const struct profile *profile, const struct profile_process *process,
		       uint64_t start_time, uint64_t end_time, uint64_t time_ns)
{
	uint64_t time = profile->runs.items[process->run].start_time + time_ns;
	return time_ns == UINT64_MAX || (start_time <= time && (!end_time || time < end_time));
}

/* exec gives a pid another row: this is the last one, or that of the time. */
static uint32_t find_process(const struct target *target, uint64_t time_ns)
{
	const struct profile *profile = target->profile;
	for (uint32_t row = profile->processes.count; row--;) {
		const struct profile_process *process = &profile->processes.items[row];
		if (process->pid == target->pid &&
		    is_current(profile, process, process->start_time, process->end_time, time_ns))
			return row;
	}
	return NO_INDEX;
}

static struct error *add_modules(struct target *target)
{
	const struct profile *profile = target->profile;
	for (uint32_t row = 0; row < profile->modules.count; row++) {
		const struct profile_module *recorded = &profile->modules.items[row];
		struct target_module *module;
		TRY(target_add_module(target, profile_text(profile, recorded->path), recorded->kind,
				      &module));
		module->by_file_offset = recorded->address_kind == PROFILE_ADDRESS_FILE_OFFSET;
		if (recorded->kind == PROFILE_MODULE_FILE)
			module->row_to_open = row;
		struct mapping upper_half = {
			.start = 1ULL << 63, .end = UINT64_MAX, .module_id = row};
		if (recorded->kind == PROFILE_MODULE_KERNEL)
			TRY(address_space_map(&target->space, &upper_half));
	}
	return NULL;
}

struct error *target_use_profile(struct target *target, const struct profile *profile,
				 uint64_t time_ns)
{
	target->profile = profile;
	target->has_mappings = true;
	TRY(settle_pid(target));
	uint32_t process = find_process(target, time_ns);
	if (process == NO_INDEX)
		return error_new(ERROR_NOT_FOUND, "process %u did not live at that time",
				 target->pid);
	TRY(add_modules(target));
	vec_each(recorded, &profile->mappings) {
		struct mapping mapping = {.start = recorded->start,
					  .end = recorded->end,
					  .bias = recorded->bias,
					  .module_id = recorded->module};
		if (recorded->process == process && mapping.start < mapping.end &&
		    is_current(profile, &profile->processes.items[process], recorded->start_time,
			       recorded->end_time, time_ns))
			TRY(address_space_map(&target->space, &mapping));
	}
	return gather_stored_names(target);
}
