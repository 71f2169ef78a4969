#include "os/schedstat.h"

bool schedstat_read(struct thread_file *file, struct schedstat *out)
{
	char text[80], *rest = text;
	if (!thread_file_read(file, text, sizeof(text)))
		return false;
	out->cpu_ns = strtoull(rest, &rest, 10);
	out->waiting_ns = strtoull(rest, &rest, 10);
	out->runs = strtoull(rest, &rest, 10);
	return true;
}
