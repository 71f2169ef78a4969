/* Writes a large profile of a made-up program, the same for the same arguments.
 *
 * Its stacks are walks of 8 to 40 frames over a call graph, in which one call in three is inlined,
 * and they are sampled with a skew, on every thread alike. */
#include <assert.h>
#include <errno.h>
#include <fcntl.h>

#include "base/clock.h"
#include "base/text/text.h"
#include "profile/writer.h"

enum { MODULES = 20, CALLEES = 6, PERIOD = 1003009, LEAST_DEPTH = 8, MOST_DEPTH = 40 };

struct generator {
	struct profile *profile;
	uint64_t samples, stacks, threads, functions, draws;
	VEC(uint32_t) frames; // CALLEES for each function: one at each of its calls
	VEC(uint32_t) leaves; // the stacks that get samples
};

static void generator_fini(struct generator *generator)
{
	profile_free(generator->profile);
	vec_fini(&generator->frames);
	vec_fini(&generator->leaves);
}

static uint64_t draw(struct generator *generator, uint64_t below)
{
	return hash_u64(hash_u64(++generator->draws)) % below;
}

/* Takes `text` over. */
static struct error *intern(struct profile *profile, char *text, profile_string *out)
{
	AUTO(free) char *owned = text;
	return owned ? profile_intern_string(profile, owned, out) : error_no_memory();
}

static struct error *add_program(struct generator *generator)
{
	struct profile *profile = generator->profile;
	struct profile_run run = {.duration_ns = generator->samples / generator->threads * PERIOD,
				  .user_ns = generator->samples * PERIOD,
				  .flags = PROFILE_RUN_CPU_TIME};
	struct profile_event event = {.period = PERIOD};
	struct profile_process process = {.pid = 1000, .rank = NO_INDEX};
	TRY(profile_intern_string(profile, "cpu-clock", &event.name));
	TRY(profile_intern_string(profile, "generated", &process.name));
	run.command = process.command_line = process.name;
	bool added = vec_push(&profile->runs, run) && vec_push(&profile->events, event) &&
		     vec_push(&profile->processes, process);
	for (uint32_t i = 0; i < generator->threads; i++) {
		struct profile_thread thread = {.tid = process.pid + i};
		TRY(intern(profile, text_format("worker %u", i), &thread.name));
		added = added && vec_push(&profile->threads, thread);
	}
	for (uint32_t i = 0; i < MODULES; i++) {
		struct profile_module module = {.process = NO_INDEX};
		TRY(intern(profile, text_format("/generated/libpart%u.so", i), &module.path));
		added = added && vec_push(&profile->modules, module);
	}
	return added ? NULL : error_no_memory();
}

static struct error *add_location(struct profile *profile, uint32_t module, uint32_t number,
				  uint32_t call, uint32_t *location)
{
	struct profile_function function = {.module = module, .line = 1 + number % 20 * 50};
	struct profile_location place = {.line = function.line + 1 + call, .caller = *location};
	const char *verb = place.caller == NO_INDEX ? "step" : "at";
	TRY(intern(profile,
		   text_format("part%u::grid%u::%s%u(int)", module, number / 20, verb, number),
		   &function.name));
	TRY(intern(profile, text_format("/generated/grid%u.cc", number / 20), &function.file));
	place.file = function.file;
	TRY(profile_intern_function(profile, &function, &place.function));
	return profile_intern_location(profile, &place, location);
}

static struct error *add_frames(struct generator *generator)
{
	struct profile *profile = generator->profile;
	for (uint32_t i = 0; i < generator->functions * CALLEES; i++) {
		uint32_t number = i / CALLEES, module = number / 20 % MODULES, frame,
			 location = NO_INDEX;
		TRY(add_location(profile, module, number, i % CALLEES, &location));
		if (draw(generator, 3) == 0)
			TRY(add_location(profile, module, number, 0, &location));
		TRY(profile_intern_frame(profile, module, 0x1000 + 16ULL * i, 0, FRAME_TABLES,
					 &frame));
		profile->frames.items[frame].location = location;
		if (!vec_push(&generator->frames, frame))
			return error_no_memory();
	}
	return NULL;
}

/* Near the root nearly every walk takes a function's first call, as in a real program. */
static struct error *add_stack(struct generator *generator)
{
	uint32_t stack, known = generator->profile->stacks.count;
	TRY(profile_intern_root(generator->profile, STACK_COMPLETE, &stack));
	uint64_t depth = LEAST_DEPTH + draw(generator, MOST_DEPTH - LEAST_DEPTH + 1), function = 0;
	for (uint64_t level = 0; level < depth; level++) {
		uint64_t call =
			draw(generator, 2 * MOST_DEPTH) < level ? draw(generator, CALLEES) : 0;
		uint64_t site = function * CALLEES + call;
		TRY(profile_intern_call(generator->profile, stack, generator->frames.items[site],
					&stack));
		function = hash_u64(site) % generator->functions;
	}
	return stack < known || vec_push(&generator->leaves, stack) ? NULL : error_no_memory();
}

static struct error *write_samples(struct generator *generator, int fd, const char *path)
{
	AUTO(profile_writer_free) struct profile_writer *writer = NULL;
	TRY(profile_writer_new(generator->profile, fd, path, &writer));
	assert(generator->stacks && generator->threads);
	for (uint64_t i = 0; i < generator->samples; i++) {
		uint64_t leaf = i;
		if (i >= generator->stacks)
			leaf = draw(generator, (generator->stacks >> draw(generator, 12)) + 1) %
			       generator->stacks;
		uint32_t thread = i % generator->threads;
		struct profile_sample sample = {
			.activity = {.thread = thread, .stack = generator->leaves.items[leaf]},
			.time = (i / generator->threads + 1) * PERIOD + draw(generator, 4000),
			.weight = PERIOD,
			.cpu = thread,
		};
		TRY(profile_writer_add_sample(writer, &sample));
	}
	generator->profile->runs.items[0].flags |= PROFILE_RUN_FINISHED;
	return profile_writer_flush(writer);
}

static struct error *generate(int argc, char **argv)
{
	SCOPED(generator_fini) struct generator generator = {.threads = 8};
	uint64_t *numbers[] = {&generator.samples, &generator.stacks, &generator.threads,
			       &generator.draws};
	for (int i = 2; i < argc && i < 6; i++)
		*numbers[i - 2] = strtoull(argv[i], NULL, 10);
	if (argc > 6 || !generator.samples || !generator.stacks || !generator.threads)
		return error_new(ERROR_USAGE,
				 "usage: generate_profile FILE SAMPLES STACKS [THREADS [SEED]]");
	generator.draws <<= 40;
	generator.functions = MAX(generator.stacks / 10, 100);
	TRY(profile_new(&generator.profile));
	TRY(add_program(&generator));
	TRY(add_frames(&generator));
	while (generator.leaves.count < generator.stacks)
		TRY(add_stack(&generator));

	int fd = open(argv[1], O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
	if (fd < 0)
		return error_system(errno, "%s", argv[1]);
	struct error *err = write_samples(&generator, fd, argv[1]);
	if (close(fd) != 0 && !err)
		err = error_system(errno, "%s", argv[1]);
	return err;
}

int main(int argc, char **argv)
{
	AUTO(error_free) struct error *err = generate(argc, argv);
	if (err)
		fprintf(stderr, "%s\n", err->message);
	return err ? EXIT_FAILURE : EXIT_SUCCESS;
}
