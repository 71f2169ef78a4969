#include "record/trace/schedstat.h"

#include "record/procfs.h"

bool schedstat_read(int fd, struct schedstat *out)
{
	char text[80], *rest = text;
	if (!procfs_reread(fd, text, sizeof(text)))
		return false;
	out->cpu_ns = strtoull(rest, &rest, 10);
	out->waiting_ns = strtoull(rest, &rest, 10);
	out->runs = strtoull(rest, &rest, 10);
	return true;
}
