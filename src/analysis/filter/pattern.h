/* A pattern for names. It matches wherever it occurs in one, either letter for letter or as a POSIX
 * extended regular expression, so that "operator()" and "[libm.so.6+0x40]" need no escaping. */
#pragma once

#include <regex.h>
#include <stdbool.h>

struct pattern {
	const char *text;
	bool is_expression;
	regex_t expression;
};

/* Borrows the text. */
void pattern_init(struct pattern *pattern, const char *text);
void pattern_fini(struct pattern *pattern);

bool pattern_matches(const struct pattern *pattern, const char *name);
