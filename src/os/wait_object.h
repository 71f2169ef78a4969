/* Finds what a thread's system call works on or waits for, from outside: a file, a kind of socket,
 * a lock and its holder. It needs nothing of a recording. It reads /proc and, of the program's
 * memory, only a call's path or descriptor and the words of a mutex. No file is opened or asked
 * for its status, so a file system that hangs cannot hang us. */
#pragma once

#include <limits.h>

#include "arch/registers.h"
#include "profile/rows.h"

struct wait_object {
	enum profile_object_kind kind;
	uint32_t holder_tid;   // of a pthread mutex, or the thread that is joined; or 0
	uint64_t runtime_addr; // of a futex; symbols/data_symbol.h can name it
	bool has_time_limit;   // likewise
	const char *name;      // a path or a protocol; empty if there is none
};

/* The answer holds only if the thread was in that one call throughout. Its name may lie in `room`.
 */
struct wait_object wait_object_find(uint32_t pid, uint32_t tid, const struct stopped_thread *thread,
				    char room[static PATH_MAX]);

enum call_target { CALL_ON_OTHER, CALL_ON_DESCRIPTOR, CALL_ON_SOCKET, CALL_ON_PATH };

/* What a call of this name works on. *fd is set for a descriptor or a socket. */
enum call_target wait_object_target(const char *call, const struct unwind_registers *registers,
				    int *fd);
