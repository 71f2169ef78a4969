#include "export/perf_script.h"

#include <inttypes.h>

#include "export/common/field.h"
#include "export/common/output.h"
#include "export/common/snippets.h"

/* Long inline chains can make the text of all frames far larger than the profile. */
enum { MOST_PREPARED = 128 << 20 };

struct script {
	const struct view *view;
	struct output out;
	struct snippets frames, threads;
	struct buffer event;
};

static void script_fini(struct script *script)
{
	output_fini(&script->out);
	snippets_fini(&script->frames);
	snippets_fini(&script->threads);
	buffer_fini(&script->event);
}

static void put_frame(struct buffer *text, const struct profile *profile,
		      const struct profile_frame *frame)
{
	const char *path = profile_text(profile, profile->modules.items[frame->module].path);
	uint32_t chain[PROFILE_MAX_CHAIN];
	size_t length = profile_chain(profile, frame->location, chain);
	for (size_t i = 0; i < length; i++) {
		const struct profile_function *function = profile_function_at(profile, chain[i]);
		field_put_format(text, "\t%16" PRIx64 " ", frame->address);
		field_put_text(text,
			       function->name ? profile_text(profile, function->name) : "[unnamed]",
			       "");
		// With an offset, readers cannot take the end of a name for one.
		bool has_start = function->address && function->address <= frame->address;
		field_put_format(text, "+0x%" PRIx64 " (",
				 has_start ? frame->address - function->address : 0);
		field_put_text(text, i + 1 < length || frame->is_inlined ? "inlined" : path, "()");
		buffer_put_text(text, ")\n");
	}
}

static void put_thread(struct buffer *text, const struct profile *profile,
		       const struct profile_thread *thread)
{
	const struct profile_process *process = &profile->processes.items[thread->process];
	profile_string name = thread->name ?: process->name;
	// A line that begins with # is a comment.
	field_put_text(text, name ? profile_text(profile, name) : "[unnamed]", "#");
	field_put_format(text, " %5u/%-5u ", process->pid, thread->tid);
}

static struct error *prepare_snippets(struct script *script)
{
	const struct profile *profile = script->view->profile;
	vec_each(frame, &profile->frames) {
		if (script->frames.text.size > MOST_PREPARED)
			break;
		put_frame(&script->frames.text, profile, frame);
		TRY(snippets_add(&script->frames));
	}
	vec_each(thread, &profile->threads) {
		put_thread(&script->threads.text, profile, thread);
		TRY(snippets_add(&script->threads));
	}
	const char *event = view_event_name(script->view);
	field_put_text(&script->event, *event ? event : "event", " ");
	buffer_put_text(&script->event, ": \n");
	return script->event.failed ? error_no_memory() : NULL;
}

static void put_head(struct script *script, const struct profile_sample *sample)
{
	struct buffer *text = &script->out.text;
	snippets_copy(&script->threads, sample->activity.thread, text);
	if (sample->cpu != NO_INDEX) {
		buffer_put_u8(text, '[');
		field_put_digits(text, sample->cpu, 3);
		buffer_put_text(text, "] ");
	}
	field_put_fixed(text, sample->time / NS_PER_US, 6, 12);
	buffer_put_text(text, ": ");
	field_put_number(text, sample->weight, 10);
	buffer_put_u8(text, ' ');
	buffer_put(text, script->event.data, script->event.size);
}

static struct error *write_sample(struct script *script, const struct profile_sample *sample)
{
	const struct profile *profile = script->view->profile;
	const struct profile_stack *stacks = profile->stacks.items;
	const struct profile_stack *innermost = &stacks[sample->activity.stack], *stack = innermost;
	struct buffer *text = &script->out.text;
	put_head(script, sample);
	for (; stack->parent != NO_INDEX; stack = &stacks[stack->parent]) {
		if (stack->frame < script->frames.ends.count)
			snippets_copy(&script->frames, stack->frame, text);
		else
			put_frame(text, profile, &profile->frames.items[stack->frame]);
		TRY(output_pass_on(&script->out));
	}
	if (stack->end != STACK_COMPLETE)
		field_put_format(text, "\t%16d [cut: %s] ([unknown])\n", 0,
				 stack_end_name(stack->end));
	else if (stack == innermost)
		field_put_format(text, "\t%16d [no frames] ([unknown])\n", 0);
	buffer_put_u8(text, '\n');
	return output_pass_on(&script->out);
}

static struct error *write_samples(void *script, struct profile_sample *samples, size_t count)
{
	for (size_t i = 0; i < count; i++)
		TRY(write_sample(script, &samples[i]));
	return NULL;
}

struct error *perf_script_write(struct loaded *loaded, FILE *stream)
{
	SCOPED(script_fini)
	struct script script = {.view = loaded_view(loaded), .out = {.stream = stream}};
	if (!loaded_has_timeline(loaded))
		return error_new(ERROR_UNSUPPORTED,
				 "%s has only totals, and perf-script needs each sample's time; "
				 "export it as folded or pprof",
				 script.view->title);
	TRY(prepare_snippets(&script));
	TRY(loaded_stream(loaded, write_samples, &script));
	return output_flush(&script.out);
}
