#include "os/foreign_roots.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "base/text/text.h"
#include "os/procfs.h"
#include "os/resource_errors.h"

void foreign_roots_fini(struct foreign_roots *roots)
{
	vec_each(root, &roots->held) {
		close(root->namespace_fd);
		close(root->root_fd);
	}
	vec_each(path, &roots->paths)
		free(*path);
	vec_fini(&roots->held);
	vec_fini(&roots->paths);
}

/* The oldest whose process has ended, or else the oldest. */
static void release_one(struct foreign_roots *roots)
{
	struct foreign_root *root = roots->held.items, *end = root + roots->held.count;
	while (root < end && procfs_is_alive(root->pid))
		root++;
	root = root < end ? root : roots->held.items;
	roots->before_release(roots->context, root->path);
	// The descriptor's number will be used again.
	memcpy(root->path, "/dev/null", sizeof("/dev/null"));
	close(root->namespace_fd);
	close(root->root_fd);
	memmove(root, root + 1, (end - root - 1) * sizeof(*root));
	roots->held.count--;
}

const char *foreign_roots_find(struct foreign_roots *roots, uint32_t pid)
{
	AUTO(close) int namespace_fd = procfs_open(pid, "ns/mnt", O_RDONLY);
	struct stat theirs, ours;
	if (namespace_fd < 0 || fstat(namespace_fd, &theirs) != 0 ||
	    stat("/proc/self/ns/mnt", &ours) != 0 || theirs.st_ino == ours.st_ino)
		return NULL;
	AUTO(close) int root_fd = procfs_open(pid, "root", O_PATH);
	vec_each(root, &roots->held) {
		if (root->inode != theirs.st_ino)
			continue;
		// The container may have changed its root since.
		if (root_fd >= 0)
			dup3(root_fd, root->root_fd, O_CLOEXEC);
		root->pid = pid;
		return root->path;
	}
	if (root_fd < 0)
		return NULL;

	if (roots->held.count == FOREIGN_ROOTS_HELD)
		release_one(roots);
	char *path = text_format("/proc/self/fd/%d", root_fd);
	if (!path || !vec_reserve(&roots->held, 1) || !vec_push(&roots->paths, path)) {
		resource_errors_remember(error_no_memory());
		free(path);
		return NULL;
	}
	roots->held.items[roots->held.count++] =
		(struct foreign_root){.inode = theirs.st_ino,
				      .pid = pid,
				      .namespace_fd = TAKE_FD(namespace_fd),
				      .root_fd = TAKE_FD(root_fd),
				      .path = path};
	return path;
}
