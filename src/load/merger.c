#include "load/merger.h"

#include "base/parallel.h"
#include "load/gather.h"
#include "process/resolve.h"
#include "profile/sample_sums.h"
#include "profile/writer.h"

/* One input's samples and totals on their way to the file. */
struct parcel {
	struct input *input;
	struct profile_packer packer;
	struct error *error;
};

static struct error *drop_timeline(void *context, struct input *input)
{
	(void)context;
	bool is_summed = false;
	if (input->reader)
		TRY(profile_reader_add_summary(input->reader, input->profile, &is_summed));
	SCOPED(sample_sums_fini) struct sample_sums sums = {.profile = input->profile};
	return is_summed ? NULL : input_stream(input, sample_sums_add, &sums);
}

static struct error *pack_samples(void *context, struct profile_sample *samples, size_t count)
{
	struct parcel *parcel = context;
	for (size_t i = 0; i < count; i++)
		profile_renumber(&parcel->input->renumbering, &samples[i].activity);
	return profile_packer_add_samples(&parcel->packer, samples, count);
}

struct merger {
	struct profile_writer *writer;
	bool keeps_timeline;
	VEC(struct parcel) parcels; // of the present batch
};

static void merger_fini(struct merger *merger)
{
	profile_writer_free(merger->writer);
	vec_each(parcel, &merger->parcels) {
		profile_packer_fini(&parcel->packer);
		error_free(parcel->error);
	}
	vec_fini(&merger->parcels);
}

static struct error *pack(const struct merger *merger, struct parcel *parcel)
{
	struct profile *own = parcel->input->profile;
	if (!own)
		return NULL;
	vec_each(total, &own->totals)
		profile_renumber(&parcel->input->renumbering, &total->activity);
	TRY(profile_packer_add_totals(&parcel->packer, TABLE_TOTALS, own->totals.items,
				      own->totals.count));
	return merger->keeps_timeline ? input_stream(parcel->input, pack_samples, parcel) : NULL;
}

static void pack_job(void *context, size_t item, unsigned worker)
{
	(void)worker;
	struct merger *merger = context;
	merger->parcels.items[item].error = pack(merger, &merger->parcels.items[item]);
}

static struct error *write_batch(void *context, struct profile *joined, struct input *batch,
				 size_t count)
{
	(void)joined;
	struct merger *merger = context;
	if (count > merger->parcels.count && !vec_resize(&merger->parcels, count))
		return error_no_memory();
	for (size_t i = 0; i < count; i++)
		merger->parcels.items[i].input = &batch[i];
	parallel_for(count, pack_job, merger);
	for (size_t i = 0; i < count; i++) {
		TRY(TAKE(merger->parcels.items[i].error));
		TRY(profile_writer_add_packed(merger->writer, &merger->parcels.items[i].packer));
	}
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
	// A killed recorder leaves frames without symbols, and the result should stand alone.
	TRY(resolve_profile(profile, &(struct resolve_options){0}));
	return profile_writer_flush(merger.writer);
}
