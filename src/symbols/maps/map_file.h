/* Providers made from files of text: mapping files and the kernel's own list. */
#pragma once

#include <sys/types.h>

#include "base/error.h"
#include "symbols/provider.h"

enum { MAP_FILE_MAX_SIZE = 1 << 30 };

/* Reads a mapping file (see map_parse.h) or a jitdump to its end. Bad lines in a
 * good file are skipped, with one notice in the log. `name` is for messages. */
MUST_USE struct error *map_file_read(int fd, const char *name, struct provider **out);

/* An address, when a perf map that only grows had that size. */
struct map_moment {
	uint64_t runtime_addr;
	uint32_t map_size;
	struct symbol symbol; // the last line by then that holds it; without a name if none does
};

/* map_file_read, which also finds the symbols of these moments. They are in the order of their
 * addresses, and their names last as long as the provider. */
MUST_USE struct error *map_file_read_at(int fd, const char *name, struct map_moment *moments,
					uint32_t count, struct provider **out);

/* Opens the perf-PID.map in `tmp_fd`, the /tmp that the process sees, by the pid
 * that it sees. Anyone can put files there, so links, files of another owner, and
 * files last written before the process began are refused. -1 if there is none. */
int perf_map_open(int tmp_fd, uint32_t pid, uid_t owner, uint64_t process_start_unix_ns);

/* The same without those checks, for whoever takes no name from it. */
int perf_map_peek(int tmp_fd, uint32_t pid);

/* The running kernel's symbols. Fails if it hides their addresses from this user. */
MUST_USE struct error *kallsyms_read(struct provider **out);
