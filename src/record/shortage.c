#include "record/shortage.h"

#include <errno.h>

static const struct shortage of_descriptors = {
	"short-of-descriptors",
	"Sonde ran out of file descriptors, so some threads, stacks or names may be missing",
	"raise 'ulimit -Hn'"};
static const struct shortage of_memory = {
	"short-of-memory",
	"Sonde ran out of memory, so some threads, stacks or names may be missing", ""};

static const struct shortage *_Atomic latest;

bool shortage_remember(int errnum)
{
	if (errnum != EMFILE && errnum != ENFILE && errnum != ENOMEM)
		return false;
	latest = errnum == ENOMEM ? &of_memory : &of_descriptors;
	return true;
}

void shortage_remember_error(const struct error *err)
{
	if (err)
		shortage_remember(err->code == ERROR_NO_MEMORY ? ENOMEM : err->errnum);
}

const struct shortage *shortage_seen(void)
{
	return latest;
}
