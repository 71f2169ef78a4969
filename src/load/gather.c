#include "load/gather.h"

#include <sys/stat.h>

#include "base/parallel.h"
#include "base/progress.h"
#include "load/folder_check.h"

enum { BATCH_FILES = 32, BATCH_BYTES = 16 << 20 };

/* One round reads the inputs from `reading` to `end`, and joins those before from `joining` on. */
struct pipeline {
	struct gathering *gathering;
	size_t joining, reading, end;
	struct folder_check folder;
	struct error *error; // of joining
};

static void pipeline_fini(struct pipeline *pipeline)
{
	folder_check_fini(&pipeline->folder);
	error_free(pipeline->error);
}

static struct error *join_tables(struct pipeline *pipeline, struct input *input)
{
	struct gathering *gathering = pipeline->gathering;
	if (input->error) {
		enum error_code code = input->error->code;
		if (!input->folder || code == ERROR_NO_MEMORY || code == ERROR_USAGE)
			return TAKE(input->error);
		struct error *err = TAKE(input->error);
		input_close(input);
		input->error = err;
		return NULL;
	}
	TRY(folder_check_add(&pipeline->folder, input));
	if (gathering->profile)
		return profile_merge_tables(gathering->profile, input->profile,
					    &input->renumbering);
	gathering->profile = input->profile;
	return NULL;
}

static struct error *retire(struct gathering *gathering, struct input *input)
{
	if (!input->profile)
		return NULL;
	const uint32_t *runs = input->renumbering.rows[TABLE_RUNS];
	struct profile *own = TAKE(input->profile);
	if (own != gathering->profile)
		profile_free(own);
	TRY(input_note_damage(input, gathering->profile, runs ? runs[0] : 0));
	if (!gathering->keeps_inputs_open)
		input_close(input);
	return NULL;
}

static struct error *join_batch(struct pipeline *pipeline)
{
	struct gathering *gathering = pipeline->gathering;
	struct input *batch = &gathering->inputs[pipeline->joining];
	size_t count = pipeline->reading - pipeline->joining;
	for (size_t i = 0; i < count; i++)
		TRY(join_tables(pipeline, &batch[i]));
	if (gathering->profile)
		TRY(gathering->finish(gathering->context, gathering->profile, batch, count));
	for (size_t i = 0; i < count; i++)
		TRY(retire(gathering, &batch[i]));
	return NULL;
}

static void work(void *context, size_t item, unsigned worker)
{
	(void)worker;
	struct pipeline *pipeline = context;
	struct gathering *gathering = pipeline->gathering;
	if (pipeline->joining < pipeline->reading && item-- == 0) {
		pipeline->error = join_batch(pipeline);
		return;
	}
	struct input *input = &gathering->inputs[pipeline->reading + item];
	input->error = input_read(input);
	if (!input->error && gathering->prepare)
		input->error = gathering->prepare(gathering->context, input);
}

static size_t end_of_batch(const struct gathering *gathering, size_t first)
{
	size_t end = first;
	for (uint64_t bytes = 0; end < gathering->count && end - first < BATCH_FILES &&
				 (bytes < BATCH_BYTES || end - first < parallel_workers());) {
		struct stat status;
		bytes += stat(gathering->inputs[end++].path, &status) == 0 ? status.st_size : 0;
	}
	return end;
}

static struct error *run_pipeline(struct gathering *gathering)
{
	SCOPED(pipeline_fini) struct pipeline pipeline = {.gathering = gathering};
	while (pipeline.joining < gathering->count && !pipeline.error) {
		progress_post("reading", pipeline.joining,
			      gathering->count > 1 ? gathering->count : 0);
		pipeline.end = end_of_batch(gathering, pipeline.reading);
		parallel_for((pipeline.joining < pipeline.reading) + pipeline.end -
				     pipeline.reading,
			     work, &pipeline);
		pipeline.joining = pipeline.reading;
		pipeline.reading = pipeline.end;
	}
	return TAKE(pipeline.error);
}

struct error *gather(struct gathering *gathering)
{
	struct error *err = run_pipeline(gathering);
	for (size_t i = 0; i < gathering->count; i++)
		if (gathering->inputs[i].profile == gathering->profile)
			gathering->inputs[i].profile = NULL;
	TRY(err);
	if (!gathering->profile || !gathering->profile->runs.count)
		return TAKE(gathering->inputs[0].error);
	for (size_t i = 0; i < gathering->count; i++)
		if (gathering->inputs[i].error)
			TRY(input_note_damage(&gathering->inputs[i], gathering->profile, 0));
	return NULL;
}
