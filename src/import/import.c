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

/* The text formats come last, because their tests are the loosest. */
static const struct importer {
	bool (*recognizes)(struct bytes file);
	struct error *(*read)(struct import *import);
	bool is_text;
} importers[] = {
	{.recognizes = perf_data_is, .read = perf_data_import},
	{.recognizes = pprof_is, .read = pprof_import},
	{.recognizes = perf_script_is, .read = perf_script_import, .is_text = true},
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

static struct error *write_converted(struct import import, int fd)
{
	SCOPED(buffer_fini) struct buffer inflated = {0};
	import.most_memory = import_most_memory(import.file.size);
	if (gzip_is(import.file))
		TRY(inflate(&import, &inflated));
	if (needs_no_conversion(import.file))
		return file_write_all(fd, "its inflated copy", import.file);
	struct bytes start = {import.file.data, MIN(import.file.size, BYTES_CHECKED)};
	AUTO(error_free) struct error *not_text = lines_check(start);
	for (size_t i = 0; i < COUNT_OF(importers); i++)
		if (!(importers[i].is_text && not_text) && importers[i].recognizes(import.file))
			return convert(&importers[i], import, fd);
	return error_new(ERROR_DAMAGED,
			 "not a Sonde profile, nor perf.data, the text of perf script, folded "
			 "stacks, pprof or PerfSuite's XML, plain or in gzip%s%s",
			 not_text ? ": " : "", not_text ? not_text->message : "");
}

struct error *import_map(const char *path, const struct symbol_settings *settings,
			 struct bytes *out)
{
	static const struct symbol_settings defaults = {0};
	TRY(input_file_map(path, out));
	if (needs_no_conversion(*out))
		return NULL;
	SCOPED(file_unmap) struct bytes foreign = *out;
	AUTO(close) int fd = -1;
	*out = (struct bytes){0};
	TRY(file_open_in_memory(&fd));
	TRY(error_wrap(write_converted((struct import){.path = path,
						       .file = foreign,
						       .settings = settings ?: &defaults},
				       fd),
		       "%s", path));
	return file_map_fd(fd, path, out);
}
