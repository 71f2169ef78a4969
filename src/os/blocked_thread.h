/* What /proc/PID/task/TID/syscall shows of a thread that is off the CPU. */
#pragma once

#include "arch/registers.h"
#include "os/thread_file.h"

/* False with errno 0 if it is runnable. Any other errno means that it has no user state to show. */
bool blocked_thread_read(struct thread_file *syscall_file, struct stopped_thread *out);
