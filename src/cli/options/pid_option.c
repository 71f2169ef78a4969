#include "cli/options/pid_option.h"

#include <ctype.h>
#include <limits.h>

static struct error *parse_list(const char *list, pid_list *out)
{
	static const char separators[] = ", \t\r\n";
	for (const char *at = list; *(at += strspn(at, separators));) {
		char *end;
		unsigned long pid = strtoul(at, &end, 10);
		if (!isdigit((unsigned char)*at) || !pid || pid > INT_MAX ||
		    !strchr(separators, *end))
			return error_new(
				ERROR_USAGE,
				"process ids are numbers, not '%s'; pgrep finds those of a name",
				list);
		if (!vec_push(out, pid))
			return error_no_memory();
		at = end;
	}
	return NULL;
}

struct error *pid_option_parse(const text_list *lists, pid_list *out)
{
	vec_each(list, lists)
		TRY(parse_list(*list, out));
	return NULL;
}
