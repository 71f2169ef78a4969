#include "base/io/input_guard.h"

#include <stdbool.h>
#include <sys/stat.h>

static const char *guarded_path;
static struct stat guarded;
static _Atomic bool was_read;

void input_guard_begin(const char *output)
{
	if (output && stat(output, &guarded) == 0 && S_ISREG(guarded.st_mode))
		guarded_path = output;
}

void input_guard_note(int fd)
{
	struct stat input;
	if (guarded_path && fstat(fd, &input) == 0 && input.st_dev == guarded.st_dev &&
	    input.st_ino == guarded.st_ino)
		was_read = true;
}

struct error *input_guard_check(void)
{
	return was_read ? error_new(ERROR_USAGE,
				    "%s is both the output and an input; choose another name",
				    guarded_path)
			: NULL;
}
