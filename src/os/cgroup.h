/* Control groups, as folders of their file system. */
#pragma once

#include "base/error.h"
#include "os/procfs.h"

/* Takes the folder itself, or the name that /proc/PID/cgroup gives. */
MUST_USE struct error *cgroup_open(const char *path, int *fd);

/* Appends its processes and those of the groups below it. False without memory. */
MUST_USE bool cgroup_list_processes(int fd, pid_list *out);
