#include "cli/framework/help/help.h"

#include "cli/framework/help/completion.h"

enum { WIDTH = 80, HELP_COLUMN = 28 };

const char *const help_form_names[] = {"help", "man", "bash", "zsh", NULL};

/* Goes on from `column`, breaks at a space or after a bar, and gives the column that it ends in. */
static int write_wrapped(const char *text, int column, int indent, FILE *stream)
{
	while (*text) {
		int space = *text == ' ', length = (int)strcspn(text + space, " |");
		length += text[space + length] == '|';
		if (column + space + length > WIDTH) {
			column = fprintf(stream, "\n%*s", indent, "") - 1;
			text += space;
			space = 0;
		}
		column += fprintf(stream, "%.*s", space + length, text);
		text += space + length;
	}
	return column;
}

static void write_option(const struct option_spec *spec, FILE *stream)
{
	SCOPED(buffer_fini) struct buffer storage = {0};
	const char *value = option_value_name(spec, &storage);
	int column =
		spec->letter ? fprintf(stream, "  -%c, ", spec->letter) : fprintf(stream, "      ");
	column += fprintf(stream, "--%s%s", spec->name, option_needs_value(spec) ? " " : "");
	if (spec->kind == OPTION_SWITCH)
		column += fprintf(stream, "[=%s]", value);
	else
		column = write_wrapped(value, column, column, stream);
	if (column > HELP_COLUMN - 2) {
		fputc('\n', stream);
		column = 0;
	}
	fprintf(stream, "%*s", HELP_COLUMN - column, "");
	write_wrapped(spec->help, HELP_COLUMN, HELP_COLUMN, stream);
	fputc('\n', stream);
}

static void write_text(const struct command *command, FILE *stream)
{
	int column = fprintf(stream, "Usage: %s%s ", help_prefix(command, "sonde "), command->name);
	write_wrapped(command->usage, column, column, stream);
	fprintf(stream, "\n%s\n%s", command->summary, command->commands ? "\nCommands:\n" : "");
	for (size_t i = 0; command->commands && command->commands[i]; i++) {
		column = fprintf(stream, "  %-11s", command->commands[i]->name);
		write_wrapped(command->commands[i]->summary, column, column, stream);
		fputc('\n', stream);
	}
	each_option(group, spec, command->groups) {
		if (spec == group->options && group->title)
			fprintf(stream, "\n%s:\n", group->title);
		if (spec->help)
			write_option(spec, stream);
	}
	if (command->details)
		fprintf(stream, "\n%s", command->details);
}

void help_write(const struct command *command, enum help_form form, FILE *stream)
{
	static void (*const writers[])(const struct command *, FILE *) = {
		[HELP_TEXT] = write_text,
		[HELP_MAN] = help_write_man,
		[HELP_BASH] = completion_write_bash,
		[HELP_ZSH] = completion_write_zsh,
	};
	writers[form](command, stream);
}
