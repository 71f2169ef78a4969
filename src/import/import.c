#include "import/import.h"

#include "base/io/file.h"
#include "base/io/input_file.h"
#include "import/gunzip.h"
#include "import/importers.h"
#include "import/stack_text.h"
#include "perfsuite/import.h"
#include "profile/reader.h"

/* Our own files are compressed already. */
enum { OWN_FILE_RATIO = 32 };

/* Enough of a text to tell how it was saved. */
enum { BYTES_CHECKED = 4096 };

/* Of what comes through a pipe and cannot be read as a stream, which is held in memory. */
static const uint64_t pipe_limit = UINT64_C(4) << 30;

/* Enough of a stream to tell its format. */
enum { BYTES_PEEKED = 64 << 10 };

/* The text formats come last, because their tests are the loosest. */
static const struct importer {
	bool (*recognizes)(struct bytes file);
	struct error *(*read)(struct import *import);
	bool is_text;
	bool takes_stream; // however large it is
} importers[] = {
	{.recognizes = perf_data_is, .read = perf_data_import},
	{.recognizes = pprof_is, .read = pprof_import},
	{.recognizes = perf_script_is,
	 .read = perf_script_import,
	 .is_text = true,
	 .takes_stream = true},
	{.recognizes = folded_is, .read = folded_import, .is_text = true},
};

static void average_periods(struct profile *profile)
{
	uint64_t weights[IMPORT_MAX_EVENTS] = {0}, samples[IMPORT_MAX_EVENTS] = {0};
	vec_each(total, &profile->totals) {
		weights[total->activity.event] += total->weight;
		samples[total->activity.event] += total->samples;
	}
	for (uint32_t i = 0; i < profile->events.count; i++)
		if (!profile->events.items[i].period && samples[i])
			profile->events.items[i].period = MAX(weights[i] / samples[i], 1);
}

static struct error *convert(const struct importer *importer, struct import import, int fd)
{
	AUTO(profile_free) struct profile *profile = NULL;
	AUTO(profile_writer_free) struct profile_writer *writer = NULL;
	TRY(profile_new(&profile));
	if (!vec_push(&profile->runs, (struct profile_run){.flags = PROFILE_RUN_FINISHED}))
		return error_no_memory();
	TRY(profile_writer_new(profile, fd, "its converted copy", &writer));
	import.profile = profile;
	import.writer = writer;
	TRY(importer->read(&import));
	average_periods(profile);
	return profile_writer_flush(writer);
}

/* PerfSuite's reports have no timeline, and their reader makes a profile directly. */
static bool needs_no_conversion(struct bytes file)
{
	return !file.size || profile_file_is(file) || perfsuite_is(file);
}

static struct error *inflate(struct import *import, struct buffer *out)
{
	size_t stored_size = import->file.size;
	TRY(gunzip(import->file, out));
	import->file = buffer_bytes(out);
	import->most_memory -= out->size;
	// The limits on a file of ours go by its size, which must not be a bomb's.
	if (profile_file_is(import->file) && out->size / OWN_FILE_RATIO > stored_size)
		return error_new(ERROR_LIMIT, "it inflates more than %d times; gunzip it first",
				 OWN_FILE_RATIO);
	return NULL;
}

static struct error *check_text(struct bytes file)
{
	return lines_check((struct bytes){file.data, MIN(file.size, BYTES_CHECKED)});
}

/* NULL if there is none. */
static const struct importer *find_importer(struct bytes file)
{
	AUTO(error_free) struct error *not_text = check_text(file);
	for (size_t i = 0; i < COUNT_OF(importers); i++)
		if (!(importers[i].is_text && not_text) && importers[i].recognizes(file))
			return &importers[i];
	return NULL;
}

/* NULL unless what begins so can be read as a stream. */
static const struct importer *find_stream_importer(struct bytes start)
{
	const struct importer *importer =
		gzip_is(start) || needs_no_conversion(start) ? NULL : find_importer(start);
	return importer && importer->takes_stream ? importer : NULL;
}

static struct error *find_gzip_importer(struct bytes file, const struct importer **out)
{
	AUTO(gzip_stream_free) struct gzip_stream *stream = NULL;
	SCOPED(buffer_fini) struct buffer start = {0};
	TRY(gzip_stream_new(file, &stream));
	if (stream) // whoever reads the file will meet the same damage
		error_free(gzip_stream_read(stream, BYTES_PEEKED, &start));
	*out = find_stream_importer(buffer_bytes(&start));
	return NULL;
}

static struct error *convert_stream(const struct importer *importer, struct import import, int fd)
{
	AUTO(gzip_stream_free) struct gzip_stream *stream = NULL;
	TRY(gzip_stream_new(import.file, &stream));
	import.inflater = stream;
	return convert(importer, import, fd);
}

static struct error *write_converted(struct import import, int fd)
{
	SCOPED(buffer_fini) struct buffer inflated = {0};
	const struct importer *importer = NULL;
	if (gzip_is(import.file)) {
		TRY(find_gzip_importer(import.file, &importer));
		if (importer)
			return convert_stream(importer, import, fd);
		TRY(inflate(&import, &inflated));
	}
	if (needs_no_conversion(import.file))
		return file_write_all(fd, "its inflated copy", import.file);
	importer = find_importer(import.file);
	if (importer)
		return convert(importer, import, fd);
	AUTO(error_free) struct error *not_text = check_text(import.file);
	return error_new(ERROR_DAMAGED,
			 "not a Sonde profile, nor perf.data, the text of perf script, folded "
			 "stacks, pprof or PerfSuite's XML, plain or in gzip%s%s",
			 not_text ? ": " : "", not_text ? not_text->message : "");
}

struct error *import_map(const char *path, const struct symbol_settings *settings,
			 struct bytes *out)
{
	static const struct symbol_settings defaults = {0};
	*out = (struct bytes){0};
	SCOPED(input_file_close) struct input_file input = {0};
	SCOPED(file_unmap) struct bytes file = {0};
	TRY(input_file_open(&input, path) ?: input_file_peek(&input, BYTES_PEEKED));
	const struct importer *streamed = find_stream_importer(buffer_bytes(&input.start));
	if (!streamed) {
		TRY(input_file_map(&input, pipe_limit, &file));
		streamed = find_stream_importer(file);
	}
	if (!streamed && needs_no_conversion(file)) {
		*out = file;
		file = (struct bytes){0};
		return NULL;
	}
	struct import import = {.path = path,
				.file = file,
				.plain = streamed ? &input : NULL,
				.settings = settings ?: &defaults,
				.most_memory = import_most_memory(file.size)};
	AUTO(close) int fd = -1;
	TRY(file_open_in_memory(&fd));
	TRY(error_wrap(streamed ? convert(streamed, import, fd) : write_converted(import, fd), "%s",
		       path));
	return file_map_fd(fd, path, out);
}
