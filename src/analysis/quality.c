#include "analysis/quality.h"

#include "analysis/memory/resident.h"
#include "analysis/runtime_advice.h"
#include "base/containers/huge_pages.h"
#include "base/containers/id_map.h"
#include "base/text/text.h"
#include "process/frame_names.h"
#include "runtimes/python/names.h"
#include "symbols/unknown_reason.h"

static const double least_share = 0.01; // of a note that is no trifle

/* What a stack inherits from its callers. */
struct ancestry {
	uint32_t outermost; // its first stack with a frame, or its root
	bool is_root, is_inferred, is_sampled;
	bool is_beyond_cut; // it has only a script's frames, which were found without its callers
	bool has_evaluator, has_script;
};

struct module_unknowns {
	uint64_t unnamed, without_line; // the first is part of the second
	uint64_t all;
	bool has_unnamed;				   // anywhere on a stack
	const char *on_unnamed, *on_without_line, *on_all; // the texts of their notes
};

struct cut {
	uint32_t end, module;
	uint64_t weight;
	const char *note;
};

/* What is found of one stack. */
struct verdict {
	uint32_t traits;      // a bit for each enum quality_trait
	uint32_t cut, module; // or NO_INDEX
	bool lacks_script;
};

/* Of either the running or the blocked samples. Threads that sleep, in well-described libraries,
 * would otherwise hide whatever is unknown about those that work. */
struct quality_check {
	struct quality *quality;
	const struct profile *profile;
	bool is_of_blocked;
	uint64_t whole;
	struct ancestry *stacks;
	uint64_t *weights; // by stack
	struct module_unknowns *modules;
	VEC(struct cut) cuts;
	struct id_map cut_index;
	uint64_t with_trait[QUALITY_TRAIT_COUNT], without_script;
	const char *on_scripts;
};

static void quality_check_fini(struct quality_check *check)
{
	free(check->stacks);
	free(check->weights);
	free(check->modules);
	vec_fini(&check->cuts);
	id_map_fini(&check->cut_index);
}

enum frame_fault {
	FRAME_IS_INFERRED = 1 << 0,
	FRAME_IS_UNNAMED = 1 << 1,
	FRAME_IS_EVALUATOR = 1 << 2
};

static void trace_ancestry(struct quality_check *check, uint8_t *faults)
{
	const struct profile *profile = check->profile;
	const struct profile_stack *stacks = profile->stacks.items;
	for (uint32_t i = 0; i < profile->frames.count; i++) {
		const struct profile_frame *frame = &profile->frames.items[i];
		faults[i] = frame_origin_is_inferred(frame->origin) ? FRAME_IS_INFERRED : 0;
		if (profile_function_at(profile, frame->location)->flags & PROFILE_FUNCTION_UNNAMED)
			faults[i] |= FRAME_IS_UNNAMED;
		if (text_equal(profile_text(profile,
					    location_outermost(profile, frame->location)->name),
			       PYTHON_EVALUATOR))
			faults[i] |= FRAME_IS_EVALUATOR;
	}
	for (uint32_t i = profile->stacks.count; i--;)
		if (check->stacks[i].is_sampled && stacks[i].parent != NO_INDEX)
			check->stacks[stacks[i].parent].is_sampled = true;
	for (uint32_t i = 0; i < profile->stacks.count; i++) {
		struct ancestry *own = &check->stacks[i];
		own->outermost = i;
		own->is_beyond_cut = own->is_root = stacks[i].parent == NO_INDEX;
		if (!own->is_sampled || own->is_root)
			continue;
		const struct ancestry *caller = &check->stacks[stacks[i].parent];
		uint32_t frame = stacks[i].frame;
		bool is_script = profile->frames.items[frame].origin == FRAME_SCRIPT;
		if (!caller->is_beyond_cut)
			own->outermost = caller->outermost;
		else if (!caller->is_root || is_script)
			own->is_beyond_cut = is_script || profile->frames.items[frame].origin ==
								  FRAME_FRAME_POINTER;
		own->has_evaluator = caller->has_evaluator || faults[frame] & FRAME_IS_EVALUATOR;
		own->has_script = caller->has_script || is_script;
		own->is_inferred = caller->is_inferred || faults[frame] & FRAME_IS_INFERRED;
		if (faults[frame] & FRAME_IS_UNNAMED)
			check->modules[profile->frames.items[frame].module].has_unnamed = true;
	}
}

static struct error *check_end(struct quality_check *check, uint32_t stack, struct verdict *verdict)
{
	const struct profile *profile = check->profile;
	struct profile_stack outermost = profile->stacks.items[check->stacks[stack].outermost];
	struct cut cut = {.module = NO_INDEX};
	if (outermost.parent != NO_INDEX)
		cut.module = profile->frames.items[outermost.frame].module;
	while (outermost.parent != NO_INDEX)
		outermost = profile->stacks.items[outermost.parent];
	cut.end = outermost.end;
	if (cut.end == STACK_COMPLETE) {
		verdict->traits |= 1 << QUALITY_COMPLETE;
		return NULL;
	}
	// Where the stack merely ran out, the module of its last frame is not to blame.
	if (cut.end == STACK_CUT_COPY_ENDED || cut.end == STACK_CUT_TOO_DEEP ||
	    cut.end == STACK_CUT_NOT_RECORDED || cut.end == STACK_CUT_DAMAGED)
		cut.module = NO_INDEX;
	uint32_t path = cut.module == NO_INDEX ? NO_INDEX : profile->modules.items[cut.module].path;
	uint64_t key = (uint64_t)cut.end << 32 | path;
	if (id_map_get(&check->cut_index, key) == NO_INDEX &&
	    !(id_map_set(&check->cut_index, key, check->cuts.count) && vec_push(&check->cuts, cut)))
		return error_no_memory();
	verdict->cut = id_map_get(&check->cut_index, key);
	return NULL;
}

static void check_leaf(const struct quality_check *check, uint32_t stack, struct verdict *verdict)
{
	const struct profile *profile = check->profile;
	for (struct profile_stack at = profile->stacks.items[stack]; at.parent != NO_INDEX;
	     at = profile->stacks.items[at.parent]) {
		const struct profile_frame *frame = &profile->frames.items[at.frame];
		uint32_t flags = profile_function_at(profile, frame->location)->flags;
		if (profile_module_is_state(profile, frame->module))
			continue;
		verdict->module = frame->module;
		if (!(flags & PROFILE_FUNCTION_UNNAMED))
			verdict->traits |= 1 << QUALITY_NAMED;
		if (profile->locations.items[frame->location].line)
			verdict->traits |= 1 << QUALITY_WITH_LINE;
		return;
	}
}

static struct error *judge_stack(struct quality_check *check, uint32_t stack, struct verdict *out)
{
	const struct ancestry *ancestry = &check->stacks[stack];
	*out = (struct verdict){.traits = ancestry->is_inferred << QUALITY_INFERRED,
				.cut = NO_INDEX,
				.module = NO_INDEX,
				.lacks_script = ancestry->has_evaluator && !ancestry->has_script};
	check_leaf(check, stack, out);
	return check_end(check, stack, out);
}

static bool has_trait(struct verdict verdict, enum quality_trait trait)
{
	return verdict.traits >> trait & 1;
}

static void add_verdict(struct quality_check *check, struct verdict verdict, uint64_t weight)
{
	for (enum quality_trait trait = 0; trait < QUALITY_TRAIT_COUNT; trait++)
		check->with_trait[trait] += has_trait(verdict, trait) ? weight : 0;
	check->without_script += verdict.lacks_script ? weight : 0;
	if (verdict.cut < check->cuts.count)
		check->cuts.items[verdict.cut].weight += weight;
	if (verdict.module == NO_INDEX)
		return;
	struct module_unknowns *gaps = &check->modules[verdict.module];
	gaps->all += weight;
	gaps->unnamed += has_trait(verdict, QUALITY_NAMED) ? 0 : weight;
	gaps->without_line += has_trait(verdict, QUALITY_WITH_LINE) ? 0 : weight;
}

static bool is_checked(const struct quality_check *check, const struct profile_total *total)
{
	enum profile_state state = total->activity.state;
	return profile_state_has_stack(state) &&
	       (state == PROFILE_STATE_BLOCKED) == check->is_of_blocked;
}

static struct error *check_stacks(struct quality_check *check)
{
	const struct profile *profile = check->profile;
	check->stacks = huge_pages_calloc(profile->stacks.count, sizeof(*check->stacks));
	check->weights = huge_pages_calloc(profile->stacks.count, sizeof(*check->weights));
	check->modules = huge_pages_calloc(profile->modules.count, sizeof(*check->modules));
	AUTO(free) uint8_t *faults = huge_pages_calloc(profile->frames.count, sizeof(*faults));
	if (!faults || !check->stacks || !check->weights || !check->modules)
		return error_no_memory();
	vec_each(total, &profile->totals) {
		if (!is_checked(check, total))
			continue;
		check->whole += total->weight;
		check->stacks[total->activity.stack].is_sampled = true;
		check->weights[total->activity.stack] += total->weight;
	}
	trace_ancestry(check, faults);
	for (uint32_t stack = 0; stack < profile->stacks.count; stack++) {
		uint64_t weight = check->weights[stack];
		if (!weight)
			continue;
		struct verdict verdict;
		TRY(judge_stack(check, stack, &verdict));
		add_verdict(check, verdict, weight);
	}
	return NULL;
}

static struct error *add_note(struct quality *quality, struct quality_note note)
{
	if (note.advice && !*note.advice)
		note.advice = NULL;
	return note.text && vec_push(&quality->notes, note) ? NULL : error_no_memory();
}

/* A note with a share says so if that is not of the running time. */
static const char *prefix_of(const struct quality_check *check)
{
	return check->is_of_blocked ? "while blocked, " : "";
}

static bool has_note(const struct profile *profile, const char *reason)
{
	vec_each(note, &profile->notes)
		if (text_equal(profile_text(profile, note->reason), reason))
			return true;
	return false;
}

static bool used_sampler(const struct profile *profile, const char *name)
{
	return profile->runs.count &&
	       text_equal(profile_text(profile, profile->runs.items[0].sampler), name);
}

/* The usual advice, unless the profile shows that it cannot help. */
static const char *advice_on_cut(const struct profile *profile, const struct cut *cut)
{
	if (cut->end == STACK_CUT_NO_TABLES && cut->module != NO_INDEX &&
	    profile->modules.items[cut->module].kind == PROFILE_MODULE_ANONYMOUS)
		return runtime_of_code(profile, cut->module)->on_cut_stacks;
	if (cut->end == STACK_CUT_COPY_ENDED &&
	    (has_note(profile, "stacks-unreadable") || has_note(profile, "not-preempted")))
		return "another note says why they could not be read further";
	if (cut->end == STACK_CUT_COPY_ENDED && used_sampler(profile, "preempt"))
		return "the thread ran on before these could be read further";
	if (cut->end == STACK_CUT_NO_REGISTER && used_sampler(profile, "stop"))
		return stack_end_advice(STACK_CUT_BAD_TABLES);
	return stack_end_advice(cut->end);
}

static struct error *note_cuts(const struct quality_check *check)
{
	struct quality *quality = check->quality;
	vec_each(cut, &check->cuts) {
		const char *module = cut->module == NO_INDEX
					     ? NULL
					     : profile_module_name(check->profile, cut->module);
		cut->note =
			arena_format(&quality->texts, "%sstacks are cut%s%s: %s", prefix_of(check),
				     module ? " in " : "", module ?: "", stack_end_name(cut->end));
		TRY(add_note(quality,
			     (struct quality_note){.reason = "cut-stack",
						   .module = module,
						   .text = cut->note,
						   .advice = advice_on_cut(check->profile, cut),
						   .share = share_of(cut->weight, check->whole)}));
	}
	return NULL;
}

static struct error *note_missing_scripts(struct quality_check *check)
{
	if (!check->without_script || has_note(check->profile, "unknown-interpreter"))
		return NULL;
	const char *advice = "the thread ran on before they could be read";
	if (used_sampler(check->profile, "copy"))
		advice = "record without --sampler copy";
	else if (!used_sampler(check->profile, "auto") &&
		 !used_sampler(check->profile, "preempt") && !used_sampler(check->profile, "stop"))
		advice = "record with Sonde";
	check->on_scripts = arena_format(&check->quality->texts,
					 "%sstacks lack their Python frames", prefix_of(check));
	return add_note(
		check->quality,
		(struct quality_note){.reason = "no-python-frames",
				      .text = check->on_scripts,
				      .advice = advice,
				      .share = share_of(check->without_script, check->whole)});
}

static struct error *add_module_note(const struct quality_check *check, uint32_t row,
				     struct quality_note note, uint64_t weight, const char **text)
{
	note.module = profile_module_name(check->profile, row);
	note.share = share_of(weight, check->whole);
	*text = note.text = arena_format(&check->quality->texts, "%s%s %s", prefix_of(check),
					 note.module, note.text);
	return add_note(check->quality, note);
}

/* A module stores the reason for the worst that it lacks. Where that is names, the code that does
 * have one gets a note of its own. */
static struct error *note_module(const struct quality_check *check, uint32_t row)
{
	const struct profile *profile = check->profile;
	const struct profile_module *module = &profile->modules.items[row];
	struct module_unknowns *gaps = &check->modules[row];
	bool has_unnamed_callers =
		!check->is_of_blocked && gaps->has_unnamed && module->symbol_reason;
	bool is_damaged =
		gaps->all && unknown_is_damage(profile_text(profile, module->symbol_reason));
	if (!gaps->unnamed && !gaps->without_line && !has_unnamed_callers && !is_damaged)
		return NULL;
	struct quality_note stored = {.reason = profile_text(profile, module->symbol_reason),
				      .text = profile_text(profile, module->symbol_detail),
				      .advice = profile_text(profile, module->symbol_advice)};
	struct quality_note names = stored, lines = stored;
	if (!module->symbol_reason) {
		names = (struct quality_note){.reason = "no-symbol",
					      .text = "has code that no symbol covers",
					      .advice = "name it with 'sonde symbols add'"};
		lines.advice =
			"build all of it with -g; code that the compiler or linker made up has none";
	} else if (!unknown_is_about_names(stored.reason) &&
		   module->kind != PROFILE_MODULE_ANONYMOUS) {
		if (is_damaged)
			return add_module_note(check, row, stored, gaps->all, &gaps->on_all);
		TRY(add_module_note(check, row, stored, MAX(gaps->unnamed, gaps->without_line),
				    &gaps->on_without_line));
		gaps->on_unnamed = gaps->on_without_line;
		return NULL;
	}
	lines.reason = "no-line";
	lines.text = "has code with a name but no source line";
	if (module->kind == PROFILE_MODULE_ANONYMOUS) {
		const struct runtime_advice *runtime = runtime_of_code(profile, row);
		names.advice = profile->runs.items[0].rotation_id && runtime->on_late_names
				       ? runtime->on_late_names
				       : runtime->on_missing_names;
		lines.advice = runtime->on_missing_lines;
	}
	if (gaps->unnamed || has_unnamed_callers)
		TRY(add_module_note(check, row, names, gaps->unnamed, &gaps->on_unnamed));
	return gaps->without_line > gaps->unnamed
		       ? add_module_note(check, row, lines, gaps->without_line - gaps->unnamed,
					 &gaps->on_without_line)
		       : NULL;
}

static int compare_texts(const void *left, const void *right)
{
	const struct quality_note *a = left, *b = right;
	return strcmp(a->text, b->text) ?: strcmp(a->reason, b->reason);
}

/* A note on the whole recording has no share, and comes between the large ones and the trifles. */
static int compare_shares(const void *left, const void *right)
{
	const struct quality_note *a = left, *b = right;
	double a_share = isnan(a->share) ? least_share : a->share;
	double b_share = isnan(b->share) ? least_share : b->share;
	return COMPARE(b_share, a_share) ?: compare_texts(a, b);
}

/* Ranks, and the JIT code of several processes, tend to say the same. */
static void join_notes(struct quality *quality)
{
	vec_sort(&quality->notes, compare_texts);
	uint32_t kept = 0;
	vec_each(note, &quality->notes) {
		if (kept && compare_texts(note, &quality->notes.items[kept - 1]) == 0)
			quality->notes.items[kept - 1].share += note->share;
		else
			quality->notes.items[kept++] = *note;
	}
	quality->notes.count = kept;
	vec_each(note, &quality->notes)
		note->is_trifle = note->share < least_share;
	vec_sort(&quality->notes, compare_shares);
}

static struct error *copy_stored_notes(struct quality *quality, const struct profile *profile)
{
	vec_each(note, &profile->notes) {
		double share = (double)note->share_ppm / 1e6 / profile->runs.count;
		TRY(add_note(quality,
			     (struct quality_note){.reason = profile_text(profile, note->reason),
						   .module = NULL,
						   .text = profile_text(profile, note->text),
						   .advice = profile_text(profile, note->advice),
						   .share = note->share_ppm ? share : NAN}));
	}
	return NULL;
}

static const char *module_note_of(const struct quality_check *check, struct verdict verdict)
{
	if (verdict.module == NO_INDEX)
		return NULL;
	const struct module_unknowns *gaps = &check->modules[verdict.module];
	if (gaps->on_all || !has_trait(verdict, QUALITY_NAMED))
		return gaps->on_all ?: gaps->on_unnamed;
	return has_trait(verdict, QUALITY_WITH_LINE) ? NULL : gaps->on_without_line;
}

/* Once the notes are written. */
static struct error *mark_totals(struct quality_check *check)
{
	const struct profile *profile = check->profile;
	vec_each(total, &profile->totals) {
		if (!is_checked(check, total) || !check->weights[total->activity.stack])
			continue;
		struct verdict verdict;
		TRY(judge_stack(check, total->activity.stack, &verdict));
		check->quality->marks[total - profile->totals.items] = (struct quality_marks){
			.traits = verdict.traits,
			.notes = {verdict.cut < check->cuts.count
					  ? check->cuts.items[verdict.cut].note
					  : NULL,
				  verdict.lacks_script ? check->on_scripts : NULL,
				  module_note_of(check, verdict)}};
	}
	return NULL;
}

static struct error *judge_samples(struct quality *quality, const struct profile *profile,
				   bool is_of_blocked)
{
	SCOPED(quality_check_fini)
	struct quality_check check = {
		.quality = quality, .profile = profile, .is_of_blocked = is_of_blocked};
	TRY(check_stacks(&check));
	TRY(note_cuts(&check));
	TRY(note_missing_scripts(&check));
	for (uint32_t module = 0; module < profile->modules.count; module++)
		TRY(note_module(&check, module));
	if (quality->marks)
		TRY(mark_totals(&check));
	if (is_of_blocked && !isnan(quality->named))
		return NULL;
	double whole = check.whole ? (double)check.whole : NAN;
	quality->complete_stacks = (double)check.with_trait[QUALITY_COMPLETE] / whole;
	quality->inferred_stacks = (double)check.with_trait[QUALITY_INFERRED] / whole;
	quality->named = (double)check.with_trait[QUALITY_NAMED] / whole;
	quality->with_line = (double)check.with_trait[QUALITY_WITH_LINE] / whole;
	return NULL;
}

static double seconds(uint64_t nanoseconds)
{
	return (double)nanoseconds / NS_PER_SECOND;
}

static void sum_runs(struct quality *quality, const struct profile *profile)
{
	bool has_cpu_time = profile->runs.count, has_split = true;
	quality->has_sample_count = true;
	quality->finished = profile_is_finished(profile);
	vec_each(run, &profile->runs) {
		quality->lost_samples += run->lost_samples;
		quality->throttled_samples += run->throttled_samples;
		quality->has_wall_time |= !!(run->flags & PROFILE_RUN_WALL);
		has_cpu_time &= !!(run->flags & PROFILE_RUN_CPU_TIME);
		has_split &= !(run->flags & PROFILE_RUN_OWN_SPLIT);
		quality->has_sample_count &= !(run->flags & PROFILE_RUN_WEIGHTS_ONLY);
		quality->user_seconds += seconds(run->user_ns);
		quality->system_seconds += seconds(run->system_ns);
		quality->cpu_seconds += seconds(run->user_ns + run->system_ns);
		quality->unsampled_system_seconds += seconds(run->unsampled_system_ns);
		quality->elapsed_seconds = MAX(quality->elapsed_seconds, seconds(run->duration_ns));
	}
	if (!has_cpu_time)
		quality->cpu_seconds = quality->unsampled_system_seconds = NAN;
	if (!has_cpu_time || !has_split)
		quality->user_seconds = quality->system_seconds = NAN;
	if (quality->elapsed_seconds == 0)
		quality->elapsed_seconds = NAN;
}

static struct error *count_samples(struct quality *quality, const struct profile *profile)
{
	AUTO(free) bool *threads = huge_pages_calloc(profile->threads.count, sizeof(bool));
	AUTO(free) bool *processes = huge_pages_calloc(profile->processes.count, sizeof(bool));
	if (!threads || !processes)
		return error_no_memory();
	vec_each(total, &profile->totals) {
		uint32_t thread = total->activity.thread;
		uint32_t process = profile->threads.items[thread].process;
		cost_add(&quality->whole, cost_of(total));
		quality->in_state[total->activity.state] += total->weight;
		quality->threads += !threads[thread];
		quality->processes += !processes[process];
		threads[thread] = processes[process] = true;
	}
	return NULL;
}

static struct error *note_time_without_stack(struct quality *quality, const struct view *view)
{
	const uint64_t *in = quality->in_state;
	uint64_t with_stack = in[PROFILE_STATE_RUNNING] + in[PROFILE_STATE_SYSTEM];
	uint64_t running = with_stack + in[PROFILE_STATE_KERNEL] + in[PROFILE_STATE_NOT_SAMPLED];
	quality->with_stack = running ? share_of(with_stack, running) : NAN;
	quality->sampled_seconds = view_is_timed(view) ? seconds(with_stack) : NAN;
	quality->not_sampled_seconds =
		view_is_timed(view) ? seconds(in[PROFILE_STATE_NOT_SAMPLED]) : NAN;
	struct quality_note kernel = {
		.reason = "kernel-caller-unknown",
		.text = "is in the kernel for no known caller: interrupts, switches, the start and end of processes, and rare calls",
		.share = share_of(in[PROFILE_STATE_KERNEL], running),
	};
	struct quality_note missed = {
		.reason = "time-missed",
		.text = "was not sampled: the ends of short tasks, and samples that were lost or late",
		.share = share_of(in[PROFILE_STATE_NOT_SAMPLED], running),
	};
	if (resident_event_meaning(view))
		missed = (struct quality_note){
			.reason = "memory-unexplained",
			.text = "has no stack: libraries and other files that had no sample, pages that the kernel touched first, as in read(), and those from before a fork or the recording",
			.share = missed.share};
	for (uint32_t i = 0; quality->marks && i < view->profile->totals.count; i++) {
		enum profile_state state = view->profile->totals.items[i].activity.state;
		if (state == PROFILE_STATE_KERNEL || state == PROFILE_STATE_NOT_SAMPLED)
			quality->marks[i].notes[0] =
				state == PROFILE_STATE_KERNEL ? kernel.text : missed.text;
	}
	// Their rows show them anyway, and every run has a little of both.
	uint64_t least = MAX(running / 20, 5 * view->event.period);
	if (in[PROFILE_STATE_KERNEL] > least)
		TRY(add_note(quality, kernel));
	return in[PROFILE_STATE_NOT_SAMPLED] > least ? add_note(quality, missed) : NULL;
}

static struct error *note_parked_tasks(struct quality *quality, const struct profile *profile)
{
	const char *tasks = runtime_parked_tasks(profile);
	if (!tasks)
		return NULL;
	const char *text = arena_format(
		&quality->texts,
		"%s that wait are on no thread, so their waiting time cannot be seen", tasks);
	return add_note(quality, (struct quality_note){
					 .reason = "parked-tasks", .text = text, .share = NAN});
}

static struct error *judge_view(struct quality *quality, const struct view *view)
{
	TRY(count_samples(quality, view->profile));
	TRY(copy_stored_notes(quality, view->profile));
	TRY(judge_samples(quality, view->profile, false));
	if (quality->whole.blocked)
		TRY(judge_samples(quality, view->profile, true));
	sum_runs(quality, view->profile);
	quality->has_wall_time |= quality->whole.blocked > 0;
	quality->has_wall_time &= !resident_event_meaning(view);
	TRY(note_time_without_stack(quality, view));
	if (quality->has_wall_time)
		TRY(note_parked_tasks(quality, view->profile));
	if (resident_event_meaning(view))
		TRY(add_note(quality, (struct quality_note){.reason = "first-touch",
							    .text = resident_event_meaning(view),
							    .share = NAN}));
	if (view->other_events)
		TRY(add_note(quality,
			     (struct quality_note){
				     .reason = "other-events",
				     .text = profile_text(view->profile, view->other_events),
				     .advice = "choose one with --event",
				     .share = NAN}));
	join_notes(quality);
	return NULL;
}

struct error *quality_init(struct quality *quality, const struct view *view)
{
	*quality = (struct quality){0};
	return judge_view(quality, view);
}

struct error *quality_init_with_marks(struct quality *quality, const struct view *view)
{
	*quality = (struct quality){
		.marks = huge_pages_calloc(view->profile->totals.count, sizeof(*quality->marks))};
	return quality->marks ? judge_view(quality, view) : error_no_memory();
}

void quality_fini(struct quality *quality)
{
	free(TAKE(quality->marks));
	vec_fini(&quality->notes);
	arena_fini(&quality->texts);
}
