#include "import/import.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "base/io/file.h"
#include "base/text/text.h"
#include "import/gunzip.h"
#include "import/importers.h"
#include "import/lines.h"
#include "perfsuite/import.h"
#include "profile/reader.h"

/* Our own files are compressed already. */
enum { OWN_FILE_RATIO = 32 };

/* The text formats come last, because their tests are the loosest. */
static const struct importer {
	bool (*recognizes)(struct bytes file);
	struct error *(*read)(struct import *import);
} importers[] = {
	{perf_data_is, perf_data_import},
	{pprof_is, pprof_import},
	{perf_script_is, perf_script_import},
	{folded_is, folded_import},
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

/* What a profile often comes wrapped in, and we leave to other tools. */
static const struct wrapping {
	size_t offset;
	const char *magic, *name, *advice;
} wrappings[] = {
	{0, "\xff\xfe", "text in UTF-16", "convert it with 'iconv -f UTF-16 -t UTF-8'"},
	{0, "\xfe\xff", "text in UTF-16", "convert it with 'iconv -f UTF-16 -t UTF-8'"},
	{0, "\x28\xb5\x2f\xfd", "compressed with zstd", "unpack it first"},
	{0, "\3757zXZ", "compressed with xz", "unpack it first"},
	{4, "1AY&SY", "compressed with bzip2", "unpack it first"},
	{0, "\x1f\x8b\x08", "compressed with gzip twice", "unpack it first"},
	{0, "PK\3\4", "a zip archive", "unpack it first"},
	{257, "ustar", "a tar archive", "unpack it first"},
	{0, "\177ELF", "a program and not a profile", "profile it with 'sonde record'"},
};

static struct error *explain_unknown(struct bytes file)
{
	for (const struct wrapping *as = wrappings; as < wrappings + COUNT_OF(wrappings); as++)
		if (piece_is(bytes_slice(file, as->offset, strlen(as->magic)), as->magic))
			return error_new(ERROR_UNSUPPORTED, "it is %s; %s", as->name, as->advice);
	return error_new(ERROR_DAMAGED, "not a Sonde profile, nor perf.data, the text of perf "
					"script, folded stacks, pprof or PerfSuite's XML");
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
	for (size_t i = 0; i < COUNT_OF(importers); i++)
		if (importers[i].recognizes(import.file))
			return convert(&importers[i], import, fd);
	return explain_unknown(import.file);
}

static struct error *open_memory_file(int *fd)
{
	*fd = memfd_create("sonde-import", MFD_CLOEXEC);
	return *fd < 0 ? error_system(errno, "making a file in memory") : NULL;
}

/* A device could go on for ever, so only a pipe is read to its end. */
static struct error *map_descriptor(int fd, const char *path, struct bytes *out)
{
	struct stat status;
	if (fstat(fd, &status) != 0 || !(S_ISFIFO(status.st_mode) || S_ISSOCK(status.st_mode)))
		return file_map_fd(fd, path, out);
	AUTO(close) int copy = -1;
	TRY(open_memory_file(&copy));
	uint8_t block[64 << 10];
	for (ssize_t size; (size = TEMP_FAILURE_RETRY(read(fd, block, sizeof(block))));)
		TRY(size < 0 ? error_system(errno, "%s", path)
			     : file_write_all(copy, path, (struct bytes){block, size}));
	return file_map_fd(copy, path, out);
}

static struct error *map_path(const char *path, struct bytes *out)
{
	if (text_equal(path, "-"))
		return map_descriptor(STDIN_FILENO, "standard input", out);
	// A named pipe that nobody writes to must read as empty, and not block.
	AUTO(close) int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	if (fd < 0 || fcntl(fd, F_SETFL, 0) != 0)
		return error_system(errno, "%s", path);
	return map_descriptor(fd, path, out);
}

struct error *import_map(const char *path, const struct symbol_settings *settings,
			 struct bytes *out)
{
	static const struct symbol_settings defaults = {0};
	TRY(map_path(path, out));
	if (needs_no_conversion(*out))
		return NULL;
	SCOPED(file_unmap) struct bytes foreign = *out;
	AUTO(close) int fd = -1;
	*out = (struct bytes){0};
	TRY(open_memory_file(&fd));
	TRY(error_wrap(write_converted((struct import){.path = path,
						       .file = foreign,
						       .settings = settings ?: &defaults},
				       fd),
		       "%s", path));
	return file_map_fd(fd, path, out);
}
