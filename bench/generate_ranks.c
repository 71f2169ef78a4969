/* Makes the files of a large job from one real recording. Each rank has all of the recording's
 * tables, and samples drawn from it at random. */
#include <errno.h>
#include <fcntl.h>

#include "base/parallel.h"
#include "base/text/text.h"
#include "load/load.h"
#include "profile/merge.h"
#include "profile/writer.h"

typedef VEC(struct profile_sample) sample_list;

static struct error *keep_samples(void *context, struct profile_sample *samples, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (!vec_push((sample_list *)context, samples[i]))
			return error_no_memory();
	return NULL;
}

static struct error *write_samples(struct profile *profile, const sample_list *real,
				   const struct profile_renumbering *renumbering, uint32_t rank,
				   uint64_t count, int fd, const char *path)
{
	AUTO(profile_writer_free) struct profile_writer *writer = NULL;
	TRY(profile_writer_new(profile, fd, path, &writer));
	uint64_t time = profile->runs.items[0].start_time;
	for (uint64_t i = 0; i < count; i++) {
		uint64_t draw = hash_pair(rank, hash_u64(i));
		struct profile_sample sample = real->items[draw % real->count];
		profile_renumber(renumbering, &sample.activity);
		time += sample.weight;
		sample.time = time + (draw >> 52);
		TRY(profile_writer_add_sample(writer, &sample));
	}
	return profile_writer_flush(writer);
}

struct job {
	const struct profile *profile;
	const sample_list *real;
	uint64_t samples;
	const char *folder;
};

static struct error *write_rank(void *context, size_t rank)
{
	const struct job *job = context;
	AUTO(profile_free) struct profile *profile = NULL;
	SCOPED(profile_renumbering_fini) struct profile_renumbering renumbering = {0};
	TRY(profile_new(&profile));
	TRY(profile_merge_tables(profile, job->profile, &renumbering));
	vec_each(process, &profile->processes)
		process->rank = rank;
	AUTO(free) char *path = text_format("%s/%zu.sonde", job->folder, rank);
	if (!path)
		return error_no_memory();
	int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
	if (fd < 0)
		return error_system(errno, "%s", path);
	struct error *err =
		write_samples(profile, job->real, &renumbering, rank, job->samples, fd, path);
	if (close(fd) != 0 && !err)
		err = error_system(errno, "%s", path);
	return err;
}

static struct error *generate(int argc, char **argv)
{
	if (argc != 5)
		return error_new(ERROR_USAGE, "usage: generate_ranks PROFILE FOLDER RANKS SAMPLES");
	AUTO(loaded_free) struct loaded *loaded = NULL;
	TRY(load_profiles(
		&(struct load_request){.operands = argv + 1, .operand_count = 1, .timeline = true},
		&loaded));
	SCOPED(vec_fini) sample_list real = {0};
	TRY(loaded_stream(loaded, keep_samples, &real));
	if (!real.count)
		return error_new(ERROR_OTHER, "%s has no samples", argv[1]);
	struct profile *profile = loaded_view(loaded)->profile;
	struct job job = {.profile = profile,
			  .real = &real,
			  .samples = strtoull(argv[4], NULL, 10),
			  .folder = argv[2]};
	uint32_t ranks = profile->runs.items[0].job_size = strtoul(argv[3], NULL, 10);
	return parallel_try(ranks, write_rank, &job);
}

int main(int argc, char **argv)
{
	AUTO(error_free) struct error *err = generate(argc, argv);
	if (err)
		fprintf(stderr, "%s\n", err->message);
	return err ? EXIT_FAILURE : EXIT_SUCCESS;
}
