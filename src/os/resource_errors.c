#include "os/resource_errors.h"

#include <errno.h>

static const struct resource_error of_descriptors = {
	"short-of-descriptors",
	"Sonde ran out of file descriptors, so some threads, stacks or names may be missing",
	"raise 'ulimit -Hn'"};
static const struct resource_error of_memory = {
	"short-of-memory",
	"Sonde ran out of memory, so some threads, stacks or names may be missing", ""};

static const struct resource_error *_Atomic latest;

bool resource_errors_remember_errno(int errnum)
{
	if (errnum != EMFILE && errnum != ENFILE && errnum != ENOMEM)
		return false;
	latest = errnum == ENOMEM ? &of_memory : &of_descriptors;
	return true;
}

void resource_errors_remember(const struct error *err)
{
	if (err)
		resource_errors_remember_errno(err->code == ERROR_NO_MEMORY ? ENOMEM : err->errnum);
}

const struct resource_error *resource_errors_latest(void)
{
	return latest;
}
