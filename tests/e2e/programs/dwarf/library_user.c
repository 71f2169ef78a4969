/* Checks libsonde's promises: library_user FILE START END. */
#include <assert.h>
#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <sonde/symbolize.h>

enum { THREADS = 8, STRIDE = 61 };

static struct sonde_symbolizer *symbolizer;
static uint64_t start, end;

/* libsonde has functions of these names inside. */
int error_new, pool_alloc, cplus_demangle_v3_callback;

static uint64_t mix(uint64_t digest, const char *text)
{
	for (; text && *text; text++)
		digest = digest * 131 + (unsigned char)*text;
	return digest;
}

static void *digest_all(void *out)
{
	uint64_t digest = 0;
	for (uint64_t addr = start; addr < end; addr += STRIDE) {
		struct sonde_location *location;
		assert(!sonde_symbolize(symbolizer, addr, &location));
		for (size_t i = 0; i < location->frame_count; i++) {
			const struct sonde_frame *frame = location->frames[i];
			digest = mix(mix(digest + frame->line + frame->decl_line, frame->function),
				     frame->file);
		}
		sonde_location_free(location);
	}
	*(uint64_t *)out = digest;
	return NULL;
}

static void check_threads(const char *path)
{
	uint64_t digests[THREADS], alone;
	pthread_t threads[THREADS];
	assert(!sonde_symbolizer_open(path, NULL, &symbolizer));
	for (int i = 0; i < THREADS; i++)
		assert(!pthread_create(&threads[i], NULL, digest_all, &digests[i]));
	for (int i = 0; i < THREADS; i++)
		pthread_join(threads[i], NULL);
	sonde_symbolizer_free(symbolizer);

	struct sonde_symbolizer_opts opts = {sizeof(opts), .flags = SONDE_SYMBOLIZER_NO_CACHE};
	assert(!sonde_symbolizer_open(path, &opts, &symbolizer));
	sonde_symbolizer_prepare(symbolizer, (uint64_t[]){start, end - 1}, 2);
	digest_all(&alone);
	for (int i = 0; i < THREADS; i++)
		assert(alone && digests[i] == alone);
	uint64_t addr;
	assert(sonde_symbolizer_offset_to_addr(symbolizer, 64, &addr) && addr == 64);
	assert(!sonde_symbolizer_offset_to_addr(symbolizer, UINT64_C(1) << 40, &addr));
	assert(!sonde_symbolizer_problem(symbolizer));
	sonde_symbolizer_free(symbolizer);
}

static void check_open(const char *path, const void *opts, const char *message, int errnum)
{
	struct sonde_error *error = sonde_symbolizer_open(path, opts, &symbolizer);
	assert(!error == !message && !symbolizer == !!message);
	assert(!error ||
	       (strstr(sonde_error_message(error), message) && sonde_error_errno(error) == errnum));
	sonde_error_free(error);
	sonde_symbolizer_free(symbolizer);
}

static void check_options(const char *path)
{
	struct {
		struct sonde_symbolizer_opts known;
		uint64_t later;
	} opts = {.known.size = sizeof(opts)};
	check_open(path, &opts, NULL, 0);
	opts.later = 1;
	check_open(path, &opts, "later libsonde", 0);
	opts.known = (struct sonde_symbolizer_opts){sizeof(opts.known), .flags = 1 << 20};
	check_open(path, &opts, "later libsonde", 0);
	opts.known.size = offsetof(struct sonde_symbolizer_opts, flags);
	check_open(path, &opts, NULL, 0);
	opts.known.size = 0;
	check_open(path, &opts, "sizeof", 0);
	check_open("absent", NULL, "absent", ENOENT);
}

int main(int argc, char **argv)
{
	assert(argc == 4);
	start = strtoull(argv[2], NULL, 0);
	end = strtoull(argv[3], NULL, 0);
	check_options(argv[1]);
	check_threads(argv[1]);
	puts("all held");
	return 0;
}
