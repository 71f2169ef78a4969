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
	pattern->is_expression = pattern->is_compiled =
		strpbrk(text, ".[]()*+?{}|^$\\") && !is_bracketed_name(text) &&
		regcomp(&pattern->expression, text, REG_EXTENDED | REG_NOSUB) == 0;
}

void pattern_fini(struct pattern *pattern)
{
	if (pattern->is_compiled)
		regfree(&pattern->expression);
}

void pattern_meet(struct pattern *pattern, const char *name)
{
	pattern->is_expression = pattern->is_expression && !strstr(name, pattern->text);
}

bool pattern_matches(const struct pattern *pattern, const char *name)
{
	return pattern->is_expression ? regexec(&pattern->expression, name, 0, NULL, 0) == 0
				      : strstr(name, pattern->text) != NULL;
}
