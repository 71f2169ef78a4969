/* A pattern for names, which matches wherever it occurs in one. If any name has it letter for
 * letter, that is what it means, so "operator()" and "[libm.so.6+0x40]" need no escaping. Otherwise
 * it is a POSIX extended regular expression. */
#pragma once

#include <regex.h>
#include <stdbool.h>

struct pattern {
	const char *text;
	bool is_compiled, is_expression;
	regex_t expression;
};

/* Borrows the text. */
void pattern_init(struct pattern *pattern, const char *text);
void pattern_fini(struct pattern *pattern);

/* To be called with all the names, before any is matched. */
void pattern_meet(struct pattern *pattern, const char *name);

bool pattern_matches(const struct pattern *pattern, const char *name);
