#include "analysis/quality/stack_notes.h"

#include "analysis/quality/runtime_advice.h"
#include "analysis/quality/stack_check.h"
#include "base/text/text.h"
#include "symbols/unknown_reason.h"

/* A note with a share says so if that is not of the running time. */
static const char *prefix_of(const struct stack_check *check)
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

static struct error *note_cuts(const struct stack_check *check)
{
	struct quality *quality = check->quality;
	vec_each(cut, &check->cuts) {
		const char *module = cut->module == NO_INDEX
					     ? NULL
					     : profile_module_name(check->profile, cut->module);
		cut->note =
			arena_format(&quality->texts, "%sstacks are cut%s%s: %s", prefix_of(check),
				     module ? " in " : "", module ?: "", stack_end_name(cut->end));
		TRY(quality_add_note(
			quality,
			(struct quality_note){.reason = "cut-stack",
					      .module = module,
					      .text = cut->note,
					      .advice = advice_on_cut(check->profile, cut),
					      .share = share_of(cut->weight, check->whole)}));
	}
	return NULL;
}

static struct error *note_missing_scripts(struct stack_check *check)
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
	return quality_add_note(
		check->quality,
		(struct quality_note){.reason = "no-python-frames",
				      .text = check->on_scripts,
				      .advice = advice,
				      .share = share_of(check->without_script, check->whole)});
}

static struct error *add_module_note(const struct stack_check *check, uint32_t row,
				     struct quality_note note, uint64_t weight, const char **text)
{
	note.module = profile_module_name(check->profile, row);
	note.share = share_of(weight, check->whole);
	*text = note.text = arena_format(&check->quality->texts, "%s%s %s", prefix_of(check),
					 note.module, note.text);
	return quality_add_note(check->quality, note);
}

/* A module stores the reason for the worst that it lacks. Where that is names, the code that does
 * have one gets a note of its own. */
static struct error *note_module(const struct stack_check *check, uint32_t row)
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

static const char *module_note_of(const struct stack_check *check, struct verdict verdict)
{
	if (verdict.module == NO_INDEX)
		return NULL;
	const struct module_unknowns *gaps = &check->modules[verdict.module];
	if (gaps->on_all || !verdict_has(verdict, QUALITY_NAMED))
		return gaps->on_all ?: gaps->on_unnamed;
	return verdict_has(verdict, QUALITY_WITH_LINE) ? NULL : gaps->on_without_line;
}

/* Once the notes are written. */
static struct error *mark_totals(struct stack_check *check)
{
	const struct profile *profile = check->profile;
	vec_each(total, &profile->totals) {
		if (!stack_check_covers(check, total))
			continue;
		struct verdict verdict;
		TRY(stack_check_judge(check, total->activity.stack, &verdict));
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

struct error *stack_notes_add(struct quality *quality, const struct profile *profile,
			      bool is_of_blocked)
{
	SCOPED(stack_check_fini)
	struct stack_check check = {
		.quality = quality, .profile = profile, .is_of_blocked = is_of_blocked};
	TRY(stack_check_run(&check));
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
