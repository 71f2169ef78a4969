#include "sampling/recording_file.h"

#include "base/log.h"
#include "base/text/text.h"
#include "profile/chunk.h"

static struct error *open_output(struct recording_file *file, const char *name)
{
	const struct record_options *options = file->options;
	if (options->take_part)
		return output_file_open_in_memory(&file->output);
	return file->rotation ? rotating_files_open_next(file->rotation, &file->output)
			      : job_output_open(&file->output, options->job, options->output, name);
}

struct error *recording_file_new(const struct record_options *options, const char *name,
				 struct rotating_files *rotation, struct recording_file **out)
{
	AUTO(recording_file_free) struct recording_file *file = calloc(1, sizeof(*file));
	if (!file)
		return error_no_memory();
	file->options = options;
	file->rotation = rotation;
	TRY(open_output(file, name));
	TRY(profile_new(&file->profile));
	*out = TAKE(file);
	return NULL;
}

void recording_file_free(struct recording_file *file)
{
	if (!file)
		return;
	error_free(recording_file_wait(file));
	naming_fini(&file->naming);
	profile_writer_free(file->writer);
	profile_free(file->profile);
	output_file_fini(&file->output);
	free(file);
}

static struct error *start_writer(struct recording_file *file)
{
	return profile_writer_new(file->profile, file->output.fd, file->output.path, &file->writer);
}

struct error *recording_file_begin(struct recording_file *file, struct recorder *recorder)
{
	TRY(output_file_begin(&file->output));
	TRY(start_writer(file));
	return recorder_write_to(recorder, file->profile, file->writer);
}

struct error *recording_file_end(struct recording_file *file, struct recorder *recorder)
{
	return recorder_prepare_naming(recorder, &file->naming);
}

/* The timeline was only in the file, but the totals are still here. */
static struct error *rewrite_if_overwritten(struct recording_file *file)
{
	struct output_file *output = &file->output;
	struct bytes magic = {(const uint8_t *)PROFILE_MAGIC, PROFILE_MAGIC_SIZE};
	if (output_file_is_intact(output, magic, profile_writer_size(file->writer)))
		return NULL;
	AUTO(free)
	char *text = text_format(
		"something else wrote to %s, so this copy of the profile has no timeline",
		output->path);
	TRY(text ? profile_add_note(file->profile, 0, "timeline-lost", text, "")
		 : error_no_memory());
	TRY(output_file_start_over(output));
	profile_writer_free(TAKE(file->writer));
	TRY(start_writer(file));
	vec_each(total, &file->profile->totals)
		TRY(profile_writer_add_total(file->writer, total));
	return profile_writer_flush(file->writer);
}

static struct error *name_and_close(struct recording_file *file)
{
	const struct record_options *options = file->options;
	log_at(LOG_STEPS, "looking up %u addresses", file->profile->frames.count);
	TRY(naming_run(&file->naming));
	file->profile->runs.items[0].flags |= PROFILE_RUN_FINISHED;
	TRY(profile_writer_flush(file->writer));
	TRY(options->take_part ? options->take_part(options->part_context, file->output.fd)
			       : rewrite_if_overwritten(file));
	TRY(output_file_close(&file->output));
	return file->rotation ? rotating_files_keep(file->rotation, file->output.path) : NULL;
}

static void *run_finisher(void *argument)
{
	struct recording_file *file = argument;
	file->failure = name_and_close(file);
	file->is_finished = true;
	return NULL;
}

void recording_file_finish(struct recording_file *file, bool at_once)
{
	file->has_finisher =
		!at_once && pthread_create(&file->finisher, NULL, run_finisher, file) == 0;
	if (!file->has_finisher)
		run_finisher(file);
}

struct error *recording_file_wait(struct recording_file *file)
{
	if (file->has_finisher)
		pthread_join(file->finisher, NULL);
	file->has_finisher = false;
	return TAKE(file->failure);
}
