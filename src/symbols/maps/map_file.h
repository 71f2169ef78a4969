/* Providers made from files of text: mapping files and the kernel's own list. */
#pragma once

#include <sys/types.h>

#include "base/error.h"
#include "symbols/provider.h"

/* Reads a mapping file (see map_parse.h) or a jitdump to its end. Bad lines in a
 * good file are skipped, with one notice in the log. `name` is for messages. */
MUST_USE struct error *map_file_read(int fd, const char *name, struct provider **out);

/* Opens the perf-PID.map in `tmp_fd`, the /tmp that the process sees, by the pid
 * that it sees. Anyone can put files there, so links, files of another owner, and
 * files last written before the process began are refused. -1 if there is none. */
int perf_map_open(int tmp_fd, uint32_t pid, uid_t owner, uint64_t process_start_unix_ns);

/* The running kernel's symbols. Fails if it hides their addresses from this user. */
MUST_USE struct error *kallsyms_read(struct provider **out);
