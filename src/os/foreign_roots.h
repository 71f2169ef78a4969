/* The roots of other mount namespaces, kept alive so that their debug files can be read when their
 * processes are gone. A build may make thousands of sandboxes, so only so many are held. */
#pragma once

#include "base/containers/vec.h"

enum { FOREIGN_ROOTS_HELD = 64 };

struct foreign_root {
	uint64_t inode; // of the namespace
	uint32_t pid;	// the last that was seen in it
	int namespace_fd, root_fd;
	char *path;
};

/* Zeroed but for its first two fields, it is empty. */
struct foreign_roots {
	/* The last chance to open something under a path, which will then lead nowhere. */
	void (*before_release)(void *context, const char *path);
	void *context;
	VEC(struct foreign_root) held; // oldest first
	VEC(char *) paths;
};

void foreign_roots_fini(struct foreign_roots *roots);

/* A path to the root of a process in another mount namespace, or NULL. The string lasts as long as
 * `roots`. */
const char *foreign_roots_find(struct foreign_roots *roots, uint32_t pid);
