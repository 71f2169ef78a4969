/* Opens files as root without being led astray by another user.
 *
 * Anyone can plant a link in a folder such as /tmp. The kernel's fs.protected_* settings refuse
 * some of those, but they are often off, and they do not reach a folder that the planter made. */
#pragma once

#include <sys/types.h>

/* open() with O_CLOEXEC. For root it also fails with EACCES, within or below a sticky folder that
 * all may write to, for:
 * - another user's symbolic link, at any step of the path;
 * - with O_CREAT, an existing file that has hard links or, right in that folder, another owner. */
int safe_open(const char *path, int flags, mode_t mode);

/* mkdir() by the same rule for links. */
int safe_mkdir(const char *path, mode_t mode);

/* What to add to the message when either has failed with `errnum`; NULL if nothing. */
const char *safe_open_advice(int errnum);
