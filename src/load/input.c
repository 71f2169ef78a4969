#include "load/input.h"

#include <errno.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "base/io/file.h"
#include "base/log.h"
#include "base/text/text.h"
#include "import/import.h"
#include "perfsuite/import.h"

enum { RELEASE_STEP = 16 << 20 };

static struct error *read_format(struct input *input)
{
	if (perfsuite_is(input->file))
		return perfsuite_import(input->file, input->path, &input->profile);
	return error_wrap(profile_reader_new(input->file, input_packed(input), &input->profile,
					     &input->reader),
			  "%s", input->path);
}

struct error *input_read(struct input *input)
{
	TRY(import_map(input->path, input->symbols, &input->file));
	if (!input->file.size)
		return error_new(ERROR_DAMAGED, "%s: the file is empty", input->path);
	TRY(read_format(input));
	input_release_pages(input);
	// The recorder may have died before its first flush.
	if (!input->profile->runs.count && !vec_resize(&input->profile->runs, 1))
		return error_no_memory();
	return old_time_convert(input->profile, &input->old_time);
}

struct error *input_peek_run(const struct input *input, struct profile_run *out)
{
	struct stat status;
	// A pipe can be read only once.
	if (stat(input->path, &status) != 0 || !S_ISREG(status.st_mode))
		return NULL;
	SCOPED(file_unmap) struct bytes file = {0};
	error_free(file_map(input->path, &file));
	return profile_file_is(file) ? profile_file_peek_run(file, out) : NULL;
}

void input_release_pages(const struct input *input)
{
	if (input->file.size > RELEASE_STEP)
		madvise((void *)input->file.data, input->file.size, MADV_DONTNEED);
}

struct stream {
	const struct input *input;
	sample_visitor *visit;
	void *context;
	size_t released_at;
};

static struct error *release_and_visit(void *context, struct profile_sample *samples, size_t count)
{
	struct stream *stream = context;
	size_t position = profile_reader_position(stream->input->reader);
	if (position - stream->released_at > RELEASE_STEP) {
		input_release_pages(stream->input);
		stream->released_at = position;
	}
	return stream->visit(stream->context, samples, count);
}

struct error *input_stream(struct input *input, sample_visitor *visit, void *context)
{
	struct stream stream = {.input = input, .visit = visit, .context = context};
	if (input->reader)
		TRY(profile_reader_stream(input->reader, release_and_visit, &stream));
	// Copies, since a visitor may change them.
	vec_each(sample, &input->old_time)
		TRY(visit(context, (struct profile_sample[]){*sample}, 1));
	return NULL;
}

struct error *input_add_summary(struct input *input, bool *is_summed)
{
	if (input->reader)
		TRY(profile_reader_add_summary(input->reader, input->profile, is_summed));
	return *is_summed ? profile_add_samples(input->profile, input->old_time.items,
						input->old_time.count)
			  : NULL;
}

/* Says it at once too, since an export has no place for notes. Takes `text` over. */
static struct error *warn(struct profile *profile, uint32_t run, const char *reason, char *text,
			  const char *advice)
{
	AUTO(free) char *owned = text;
	if (!owned)
		return error_no_memory();
	log_at(LOG_NOTICE, "%s; %s", owned, advice);
	return profile_add_note(profile, run, reason, owned, advice);
}

struct error *input_note_damage(const struct input *input, struct profile *profile, uint32_t run)
{
	// A rotating recording may have deleted it since its folder was listed.
	if (input->error && input->folder && input->error->errnum == ENOENT &&
	    lstat(input->path, &(struct stat){0}) != 0)
		return NULL;
	if (input->error)
		return warn(profile, run, "unreadable", strdup(input->error->message),
			    "it is left out");
	if (!input->reader)
		return NULL;
	struct profile_damage damage = profile_reader_damage(input->reader);
	if (damage.size)
		TRY(warn(profile, run, "damaged",
			 text_format("%s is damaged at offset %zu, and %zu bytes were skipped",
				     input->path, damage.offset, damage.size),
			 "the rest is used"));
	if (damage.cut_offset)
		TRY(warn(profile, run, "cut-short",
			 text_format("%s is cut short after offset %zu", input->path,
				     damage.cut_offset),
			 "all before that is used"));
	return NULL;
}

void input_close(struct input *input)
{
	profile_free(input->profile);
	profile_reader_free(input->reader);
	profile_renumbering_fini(&input->renumbering);
	error_free(input->error);
	window_fini(&input->window);
	vec_fini(&input->outside_window);
	vec_fini(&input->untimed);
	thread_totals_fini(&input->packed);
	vec_fini(&input->old_time);
	file_unmap(&input->file);
	*input = (struct input){.path = input->path, .folder = input->folder};
}
