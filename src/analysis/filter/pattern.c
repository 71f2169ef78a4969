#include "analysis/filter/pattern.h"

#include "base/text/text.h"

/* Our own names in brackets would be sets of characters, and match nearly everything. */
static bool is_bracketed_name(const char *text)
{
	return text[0] == '[' && strchr(text, ']') == text + strlen(text) - 1;
}

void pattern_init(struct pattern *pattern, const char *text)
{
	pattern->text = text;
	pattern->is_expression = strpbrk(text, ".[]()*+?{}|^$\\") && !is_bracketed_name(text) &&
				 regcomp(&pattern->expression, text, REG_EXTENDED | REG_NOSUB) == 0;
}

void pattern_fini(struct pattern *pattern)
{
	if (pattern->is_expression)
		regfree(&pattern->expression);
}

bool pattern_matches(const struct pattern *pattern, const char *name)
{
	return strstr(name, pattern->text) ||
	       (pattern->is_expression && regexec(&pattern->expression, name, 0, NULL, 0) == 0);
}
