/* What /proc/PID/task/TID/syscall shows of a thread that is off the CPU. */
#pragma once

#include "arch/registers.h"
#include "os/thread_file.h"

/* False if it is runnable and, with errno set, if the file cannot be read. */
bool blocked_thread_read(struct thread_file *syscall_file, struct stopped_thread *out);
