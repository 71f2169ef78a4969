/* The script is one call of _arguments for each command. */
#include "cli/framework/help/completion.h"

/* Inside single quotes, and inside the brackets or fields of _arguments. */
static void write_quoted(const char *text, FILE *stream)
{
	for (; *text; text++) {
		if (strchr("[]:\\", *text))
			fputc('\\', stream);
		fputs(*text == '\'' ? "'\\''" : (char[]){*text, '\0'}, stream);
	}
}

static void write_value(const struct option_spec *spec, FILE *stream)
{
	static const char *const actions[] = {[COMPLETE_NOTHING] = " ",
					      [COMPLETE_WORDS] = "(",
					      [COMPLETE_FILES] = "_files",
					      [COMPLETE_FOLDERS] = "_files -/",
					      [COMPLETE_PIDS] = "_pids"};
	enum completion completion = completion_of_value(spec);
	fputc(':', stream);
	write_quoted(spec->value ?: spec->name, stream);
	fprintf(stream, ":%s", actions[completion]);
	if (completion == COMPLETE_WORDS) {
		completion_write_choices(spec, stream);
		fputc(')', stream);
	}
}

static void write_option(const struct option_spec *spec, FILE *stream)
{
	bool has_value = option_needs_value(spec);
	fputs(" \\\n\t\t", stream);
	if (spec->kind == OPTION_LIST || spec->kind == OPTION_COUNTER)
		fputs("'*'", stream);
	else if (spec->letter)
		fprintf(stream, "'(-%c --%s)'", spec->letter, spec->name);
	if (spec->letter)
		fprintf(stream, "{-%c%s,", spec->letter, has_value ? "+" : "");
	fprintf(stream, "--%s%s%s'[", spec->name, has_value ? "=" : "", spec->letter ? "}" : "");
	write_quoted(spec->help, stream);
	fputc(']', stream);
	if (has_value)
		write_value(spec, stream);
	fputc('\'', stream);
}

static void write_operands(const struct command *command, FILE *stream)
{
	if (completion_has_actions(command)) {
		fputs("'1:action:(", stream);
		completion_write_actions(command, stream);
		fputs(")' ", stream);
	}
	if (command->commands)
		fprintf(stream, "'*:: :_%s_commands'", command->name);
	else
		fputs(command->runs_program ? "'*:: :_normal'" : "'*:file:_files'", stream);
}

static void write_arguments(const struct command *command, FILE *stream)
{
	fprintf(stream, "\t_arguments -s -S%s :",
		command->runs_program || command->commands ? " -A '-*'" : "");
	each_option(group, spec, command->groups)
		if (spec->help)
			write_option(spec, stream);
	fputs(" \\\n\t\t", stream);
	write_operands(command, stream);
	fputc('\n', stream);
}

static void write_commands(const struct command *program, FILE *stream)
{
	fprintf(stream, "_%s_commands() {\n\tlocal -a commands=(\n", program->name);
	for (const struct command *const *command = program->commands; *command; command++) {
		fprintf(stream, "\t\t'%s:", (*command)->name);
		write_quoted((*command)->summary, stream);
		fputs("'\n", stream);
	}
	fputs("\t)\n\tlocal name=help\n\t((CURRENT > 1)) && name=$words[1]\n\tcase $name in\n"
	      "\thelp) _describe command commands ;;\n",
	      stream);
	for (const struct command *const *command = program->commands; *command; command++) {
		fprintf(stream, "\t%s)\n", (*command)->name);
		write_arguments(*command, stream);
		fputs("\t\t;;\n", stream);
	}
	fputs("\tesac\n}\n\n", stream);
}

void completion_write_zsh(const struct command *program, FILE *stream)
{
	fprintf(stream, "#compdef %1$s\n# Written by '%1$s --generate zsh'.\n\n", program->name);
	if (program->commands)
		write_commands(program, stream);
	fprintf(stream, "_%s() {\n", program->name);
	write_arguments(program, stream);
	fprintf(stream,
		"}\n\n# From fpath it is called; sourced, it has to register.\n"
		"if [[ $funcstack[1] == _%1$s ]]; then _%1$s \"$@\"; else compdef _%1$s %1$s; fi\n",
		program->name);
}
