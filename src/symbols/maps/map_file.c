#include "symbols/maps/map_file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>

#include "base/clock.h"
#include "base/containers/huge_pages.h"
#include "base/io/file.h"
#include "base/log.h"
#include "binary/jitdump.h"
#include "symbols/maps/map_parse.h"
#include "symbols/providers/jitdump.h"

#define KALLSYMS "/proc/kallsyms"

/* kallsyms has no sizes, and leaves out some code, such as that of tracing trampolines. */
enum { MAX_KERNEL_FUNCTION = 128 << 10 };

/* Page faults would take a third of the time, so a large file gets huge pages. */
static struct error *read_text(int fd, const char *name, struct buffer *text)
{
	struct stat status;
	size_t size = fstat(fd, &status) == 0 && S_ISREG(status.st_mode) ? status.st_size : 0;
	if (size > MAP_FILE_MAX_SIZE)
		return error_new(ERROR_LIMIT, "%s: a mapping file can have up to 1 GB", name);
	// file_read_fd doubles the room that it asks for. What it does not fill costs nothing.
	text->data = huge_pages_malloc(2 * size + 1);
	text->capacity = text->data ? 2 * size + 1 : 0;
	return file_read_fd(fd, name, MAP_FILE_MAX_SIZE, text);
}

static struct error *read_jitdump(struct bytes dump, const char *name, struct provider **out)
{
	TRY(jitdump_provider_open(dump, name, out));
	const char *problem = (*out)->ops->problem(*out);
	if (problem)
		log_at(LOG_NOTICE, "%s", problem);
	return NULL;
}

/* The list is still in the order of the file, into whose text its names point. */
static void find_moments(const struct symbol_list *list, struct map_moment *moments, uint32_t count)
{
	vec_each(symbol, &list->symbols) {
		uint32_t first = 0;
		for (uint32_t left = count; left; left /= 2)
			if (moments[first + left / 2].runtime_addr < symbol->start)
				first += left-- / 2 + 1;
		size_t offset = symbol->name - (const char *)list->text;
		for (uint32_t i = first; i < count && moments[i].runtime_addr < symbol->end; i++)
			if (offset < moments[i].map_size)
				moments[i].symbol = *symbol;
	}
}

struct error *map_file_read(int fd, const char *name, struct provider **out)
{
	return map_file_read_at(fd, name, NULL, 0, out);
}

struct error *map_file_read_at(int fd, const char *name, struct map_moment *moments, uint32_t count,
			       struct provider **out)
{
	SCOPED(buffer_fini) struct buffer text = {0};
	SCOPED(symbol_list_fini) struct symbol_list list = {0};
	struct map_summary summary = {0};
	TRY(read_text(fd, name, &text));
	if (jitdump_recognize(buffer_bytes(&text)))
		return read_jitdump(buffer_bytes(&text), name, out);
	TRY(error_wrap(map_parse(&text, &list, &summary), "%s is not a mapping file", name));

	const char *format = summary.format == MAP_NM ? "nm-map" : "perf-map";
	log_at(LOG_FILES, "%s: %u symbols, read as %s", name, summary.usable_lines, format);
	if (summary.bad_lines)
		log_at(LOG_NOTICE, "%s: skipped %u bad line%s, the first at line %u", name,
		       summary.bad_lines, summary.bad_lines == 1 ? "" : "s",
		       summary.first_bad_line);
	if (summary.format == MAP_PERF)
		find_moments(&list, moments, count);
	return symbol_table_new(format, &list, SAME_ADDRESS_LATER_WINS, out);
}

static const char *why_untrusted(int fd, uid_t owner, uint64_t process_start_unix_ns)
{
	struct stat status;
	if (fstat(fd, &status) || !S_ISREG(status.st_mode))
		return "it is not a regular file";
	if (status.st_nlink > 1)
		return "it is a hard link";
	if (status.st_uid != owner)
		return "it belongs to another user than the process";
	// File times are coarser than the clock.
	if ((status.st_mtim.tv_sec + 2) * NS_PER_SECOND < process_start_unix_ns)
		return "an earlier process of that number left it";
	return NULL;
}

int perf_map_peek(int tmp_fd, uint32_t pid)
{
	char name[32];
	snprintf(name, sizeof(name), "perf-%u.map", pid);
	return openat(tmp_fd, name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
}

int perf_map_open(int tmp_fd, uint32_t pid, uid_t owner, uint64_t process_start_unix_ns)
{
	AUTO(close) int fd = perf_map_peek(tmp_fd, pid);
	if (fd < 0 && errno == ENOENT) {
		log_at(LOG_FILES, "/tmp/perf-%u.map: no such file", pid);
		return -1;
	}
	const char *reason = fd >= 0	      ? why_untrusted(fd, owner, process_start_unix_ns)
			     : errno == ELOOP ? "it is a symbolic link"
					      : strerror(errno);
	if (!reason)
		return TAKE_FD(fd);
	log_at(LOG_NOTICE, "not reading /tmp/perf-%u.map: %s", pid, reason);
	return -1;
}

struct error *kallsyms_read(struct provider **out)
{
	SCOPED(buffer_fini) struct buffer text = {0};
	SCOPED(symbol_list_fini) struct symbol_list list = {0};
	struct map_summary summary;
	TRY(file_read(KALLSYMS, MAP_FILE_MAX_SIZE, &text));
	TRY(error_wrap(map_parse(&text, &list, &summary), KALLSYMS));

	uint64_t highest = 0;
	vec_each(symbol, &list.symbols) {
		highest = MAX(highest, symbol->start);
		symbol->end = symbol->start + MIN(MAX_KERNEL_FUNCTION, UINT64_MAX - symbol->start);
		symbol->verbatim = false;
	}
	if (!highest)
		return error_new(ERROR_NOT_FOUND, KALLSYMS " hides its addresses from this user");
	return symbol_table_new("kallsyms", &list, SAME_ADDRESS_ALIASES, out);
}
