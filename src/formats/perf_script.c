#include "formats/perf_script.h"

#include <errno.h>
#include <inttypes.h>

#include "base/text.h"
#include "formats/field.h"

/* Each thread's and each frame's text is made once, and then only copied. */
struct script {
	const struct view *view;
	FILE *stream;
	char *text;
	VEC(size_t) starts; // of the frames' texts, the threads', the event's, and the end
};

static void script_fini(struct script *script)
{
	free(script->text);
	vec_fini(&script->starts);
}

static void write_frame(FILE *stream, const struct profile *profile,
			const struct profile_frame *frame)
{
	const char *path = profile_text(profile, profile->modules.items[frame->module].path);
	uint32_t chain[PROFILE_MAX_CHAIN];
	size_t length = profile_chain(profile, frame->location, chain);
	for (size_t i = 0; i < length; i++) {
		const struct profile_function *function = profile_function_at(profile, chain[i]);
		fprintf(stream, "\t%16" PRIx64 " ", frame->address);
		field_write(stream,
			    function->name ? profile_text(profile, function->name) : "[unnamed]",
			    "");
		// With an offset, readers cannot take the end of a name for one.
		bool has_start = function->address && function->address <= frame->address;
		fprintf(stream, "+0x%" PRIx64 " (",
			has_start ? frame->address - function->address : 0);
		field_write(stream, i + 1 < length || frame->is_inlined ? "inlined" : path, "()");
		fputs(")\n", stream);
	}
}

static void write_thread(FILE *stream, const struct profile *profile,
			 const struct profile_thread *thread)
{
	const struct profile_process *process = &profile->processes.items[thread->process];
	profile_string name = thread->name ?: process->name;
	// A line that begins with # is a comment.
	field_write(stream, name ? profile_text(profile, name) : "[unnamed]", "#");
	fprintf(stream, " %5u/%-5u ", process->pid, thread->tid);
}

static struct error *prepare_texts(struct script *script)
{
	const struct profile *profile = script->view->profile;
	size_t size;
	if (!vec_reserve(&script->starts, profile->frames.count + 2ULL + profile->threads.count))
		return error_no_memory();
	FILE *memory = open_memstream(&script->text, &size);
	if (!memory)
		return error_no_memory();
	size_t *start = script->starts.items;
	vec_each(frame, &profile->frames) {
		*start++ = ftell(memory);
		write_frame(memory, profile, frame);
	}
	vec_each(thread, &profile->threads) {
		*start++ = ftell(memory);
		write_thread(memory, profile, thread);
	}
	*start++ = ftell(memory);
	field_write(memory,
		    *view_event_name(script->view) ? view_event_name(script->view) : "event", " ");
	fputs(": \n", memory);
	*start = ftell(memory);
	bool failed = ferror(memory);
	return fclose(memory) != 0 || failed || !script->text ? error_no_memory() : NULL;
}

static void copy_text(const struct script *script, size_t number)
{
	const size_t *start = &script->starts.items[number];
	fwrite_unlocked(script->text + start[0], 1, start[1] - start[0], script->stream);
}

static void write_sample(const struct script *script, const struct profile_sample *sample)
{
	const struct profile *profile = script->view->profile;
	copy_text(script, profile->frames.count + (size_t)sample->activity.thread);
	if (sample->cpu != NO_INDEX)
		fprintf(script->stream, "[%03u] ", sample->cpu);
	fprintf(script->stream, "%5" PRIu64 ".%06" PRIu64 ": %10" PRIu64 " ",
		sample->time / NS_PER_SECOND, sample->time % NS_PER_SECOND / NS_PER_US,
		sample->weight);
	copy_text(script, profile->frames.count + (size_t)profile->threads.count);

	const struct profile_stack *innermost = &profile->stacks.items[sample->activity.stack];
	const struct profile_stack *stack = innermost;
	for (; stack->parent != NO_INDEX; stack = &profile->stacks.items[stack->parent])
		copy_text(script, stack->frame);
	if (stack->end != STACK_COMPLETE)
		fprintf(script->stream, "\t%16d [cut: %s] ([unknown])\n", 0,
			stack_end_name(stack->end));
	else if (stack == innermost)
		fprintf(script->stream, "\t%16d [no frames] ([unknown])\n", 0);
	putc_unlocked('\n', script->stream);
}

static struct error *write_samples(void *context, struct profile_sample *samples, size_t count)
{
	const struct script *script = context;
	for (size_t i = 0; i < count; i++)
		write_sample(script, &samples[i]);
	return ferror(script->stream) ? error_system(errno, "writing the samples") : NULL;
}

struct error *perf_script_write(struct loaded *loaded, FILE *stream)
{
	SCOPED(script_fini) struct script script = {loaded_view(loaded), stream};
	if (!loaded_has_timeline(loaded))
		return error_new(ERROR_UNSUPPORTED,
				 "%s has only totals, and perf-script needs each sample's time; "
				 "export it as folded or pprof",
				 script.view->title);
	TRY(prepare_texts(&script));
	return loaded_stream(loaded, write_samples, &script);
}
