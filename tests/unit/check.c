#include "check.h"

#include <stdbool.h>
#include <string.h>

void check_error(struct error *err, const char *fragment, const char *file, int line)
{
	bool as_expected = fragment ? err && strstr(err->message, fragment) : !err;
	if (!as_expected)
		print_error("expected \"%s\", got \"%s\"\n", fragment ?: "success",
			    err ? err->message : "success");
	error_free(err);
	if (!as_expected)
		_fail(file, line);
}
