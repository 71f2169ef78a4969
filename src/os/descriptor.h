/* What another thread's descriptor leads to, as /proc shows it. */
#pragma once

#include "os/wait_object.h"

struct descriptor_path {
	char text[48];
};

/* /proc/TID/fd/FD */
struct descriptor_path descriptor_path(uint32_t tid, int fd);

/* The text of its link: a path, "socket:[INODE]" or the like. AT_FDCWD gives the working directory.
 * False if it is closed or hidden. */
bool descriptor_read_link(uint32_t tid, int fd, char link[static PATH_MAX]);

/* Makes the object of such a link, whose room its name takes over. */
struct wait_object descriptor_object(uint32_t tid, int fd, char link[static PATH_MAX]);
