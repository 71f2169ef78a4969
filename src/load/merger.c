#include "load/merger.h"

#include "base/parallel.h"
#include "load/gather.h"
#include "os/job/own_job.h"
#include "process/resolve.h"
#include "profile/sample_sums.h"
#include "profile/writer.h"

/* One input's samples and totals on their way to the file. */
struct packed_input {
	struct input *input;
	struct profile_packer packer;
};

static struct error *drop_timeline(void *context, struct input *input)
{
	(void)context;
	bool is_summed = false;
	TRY(input_add_summary(input, &is_summed));
	SCOPED(sample_sums_fini) struct sample_sums sums = {.profile = input->profile};
	return is_summed ? NULL : input_stream(input, sample_sums_add, &sums);
}

static struct error *pack_samples(void *context, struct profile_sample *samples, size_t count)
{
	struct packed_input *packed = context;
	for (size_t i = 0; i < count; i++)
		profile_renumber(&packed->input->renumbering, &samples[i].activity);
	return profile_packer_add_samples(&packed->packer, samples, count);
}

struct merger {
	struct profile_writer *writer;
	bool keeps_timeline;
	VEC(struct packed_input) packed_inputs; // of the present batch
};

static void merger_fini(struct merger *merger)
{
	profile_writer_free(merger->writer);
	vec_each(packed, &merger->packed_inputs)
		profile_packer_fini(&packed->packer);
	vec_fini(&merger->packed_inputs);
}

static struct error *pack(void *context, size_t item)
{
	const struct merger *merger = context;
	struct packed_input *packed = &merger->packed_inputs.items[item];
	struct profile *own = packed->input->profile;
	if (!own)
		return NULL;
	vec_each(total, &own->totals)
		profile_renumber(&packed->input->renumbering, &total->activity);
	TRY(profile_packer_add_totals(&packed->packer, TABLE_TOTALS, own->totals.items,
				      own->totals.count));
	return merger->keeps_timeline ? input_stream(packed->input, pack_samples, packed) : NULL;
}

static struct error *write_batch(void *context, struct profile *joined, struct input *batch,
				 size_t count)
{
	(void)joined;
	struct merger *merger = context;
	if (count > merger->packed_inputs.count && !vec_resize(&merger->packed_inputs, count))
		return error_no_memory();
	for (size_t i = 0; i < count; i++)
		merger->packed_inputs.items[i].input = &batch[i];
	TRY(parallel_try(count, pack, merger));
	for (size_t i = 0; i < count; i++)
		TRY(profile_writer_add_packed(merger->writer,
					      &merger->packed_inputs.items[i].packer));
	return NULL;
}

struct error *merger_write(struct input *inputs, size_t count, bool keeps_timeline, int fd,
			   const char *name)
{
	AUTO(profile_free) struct profile *profile = NULL;
	TRY(profile_new(&profile));
	SCOPED(merger_fini) struct merger merger = {.keeps_timeline = keeps_timeline};
	TRY(profile_writer_new(profile, fd, name, &merger.writer));
	TRY(gather(&(struct gathering){.inputs = inputs,
				       .count = count,
				       .profile = profile,
				       .prepare = keeps_timeline ? NULL : drop_timeline,
				       .finish = write_batch,
				       .context = &merger}));
	if (profile->runs.count && inputs[0].folder)
		TRY(profile_add_fact(profile, 0, FACT_WHOLE_JOB, ""));
	// A killed recorder leaves frames without symbols, and the result should stand alone.
	TRY(resolve_profile(profile, &(struct resolve_options){0}));
	return profile_writer_flush(merger.writer);
}
