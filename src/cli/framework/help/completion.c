#include "cli/framework/help/completion.h"

#include <ctype.h>

#include "base/text/text.h"

static bool begins_with_words(const char *text)
{
	return islower((unsigned char)*text);
}

enum completion completion_of_value(const struct option_spec *spec)
{
	const char *name = spec->value;
	if (!name || begins_with_words(name))
		return COMPLETE_WORDS;
	if (strstr(name, "FILE") || text_equal(name, "BINARY") || spec->kind == OPTION_DIVIDER)
		return COMPLETE_FILES;
	if (text_equal(name, "DIR"))
		return COMPLETE_FOLDERS;
	return text_starts_with(name, "PID") ? COMPLETE_PIDS : COMPLETE_NOTHING;
}

static void write_words(const char *text, FILE *stream)
{
	for (; *text && *text != ' '; text++)
		fputc(*text == '|' ? ' ' : *text, stream);
}

void completion_write_choices(const struct option_spec *spec, FILE *stream)
{
	SCOPED(buffer_fini) struct buffer storage = {0};
	write_words(option_value_name(spec, &storage), stream);
}

bool completion_has_actions(const struct command *command)
{
	return begins_with_words(command->usage);
}

void completion_write_actions(const struct command *command, FILE *stream)
{
	if (completion_has_actions(command))
		write_words(command->usage, stream);
}
