/* The script has two functions: one that is the tables, and one that walks the command line.
 * It uses the package bash-completion only to complete the command that is to be run. */
#include "cli/framework/help/completion.h"

/* @ stands for the program's name. */
static const char walk[] =
	"_@() {\n"
	"\tlocal word=$2 command='' options actions runs takes='' i\n"
	"\tlocal -A values\n"
	"\t_@_tables\n"
	"\tfor ((i = 1; i <= COMP_CWORD; i++)); do\n"
	"\t\tlocal this=${COMP_WORDS[i]}\n"
	"\t\t# bash splits --by=line and cycles:u into three words.\n"
	"\t\t[[ $this == [=:] ]] && takes=${takes:-:nothing} && continue\n"
	"\t\t((i == COMP_CWORD)) && break\n"
	"\t\tif [[ $takes ]]; then\n"
	"\t\t\ttakes=''\n"
	"\t\telif [[ $this == -* ]]; then\n"
	"\t\t\ttakes=${values[$this]-}\n"
	"\t\telif [[ $runs ]]; then\n"
	"\t\t\tbreak\n"
	"\t\telif [[ $this != help ]]; then\n"
	"\t\t\tactions=''\n"
	"\t\t\t[[ $command ]] || { command=$this && _@_tables; }\n"
	"\t\tfi\n"
	"\tdone\n"
	"\tif [[ ! $takes && $word == -* ]] && ((i == COMP_CWORD)); then\n"
	"\t\ttakes=$options\n"
	"\telif [[ ! $takes && $runs ]] && declare -F _command_offset >/dev/null; then\n"
	"\t\t_command_offset \"$i\"\n"
	"\t\treturn\n"
	"\telif [[ ! $takes && $runs && $word != */* ]] && ((i == COMP_CWORD)); then\n"
	"\t\ttakes=:commands\n"
	"\tfi\n"
	"\tcase ${takes:=${actions:-:files}} in\n"
	"\t:nothing) ;;\n"
	"\t:files) compopt -o default ;;\n"
	"\t:folders) compopt -o dirnames ;;\n"
	"\t:commands) mapfile -t COMPREPLY < <(compgen -c -- \"$word\") ;;\n"
	"\t:pids) mapfile -t COMPREPLY < <(cd /proc && compgen -d -X '![0-9]*' -- \"$word\") ;;\n"
	"\t*) mapfile -t COMPREPLY < <(compgen -W \"$takes\" -- \"$word\") ;;\n"
	"\tesac\n"
	"}\n";

static void write_value(const struct option_spec *spec, FILE *stream)
{
	static const char *const names[] = {[COMPLETE_NOTHING] = ":nothing",
					    [COMPLETE_WORDS] = "",
					    [COMPLETE_FILES] = ":files",
					    [COMPLETE_FOLDERS] = ":folders",
					    [COMPLETE_PIDS] = ":pids"};
	enum completion completion = completion_of_value(spec);
	fprintf(stream, "]='%s", names[completion]);
	if (completion == COMPLETE_WORDS)
		completion_write_choices(spec, stream);
	fputc('\'', stream);
}

static void write_tables(const struct command *command, FILE *stream)
{
	fprintf(stream, "\t%s)\n\t\truns=%s actions='", command->is_program ? "''" : command->name,
		command->runs_program ? "yes" : "''");
	completion_write_actions(command, stream);
	for (size_t i = 0; command->commands && command->commands[i]; i++)
		fprintf(stream, " %s", command->commands[i]->name);
	fputs("'\n\t\toptions='", stream);
	each_option(group, spec, command->groups)
		if (spec->help)
			fprintf(stream, " --%s", spec->name);
	fputs("'\n\t\tvalues=(", stream);
	each_option(group, spec, command->groups) {
		if (!option_needs_value(spec))
			continue;
		fprintf(stream, "\n\t\t\t[--%s", spec->name);
		write_value(spec, stream);
		if (spec->letter) {
			fprintf(stream, " [-%c", spec->letter);
			write_value(spec, stream);
		}
	}
	fputs(") ;;\n", stream);
}

void completion_write_bash(const struct command *program, FILE *stream)
{
	fprintf(stream,
		"# Written by '%1$s --generate bash'.\n\n_%1$s_tables() {\n\tcase $command in\n",
		program->name);
	write_tables(program, stream);
	for (size_t i = 0; program->commands && program->commands[i]; i++)
		write_tables(program->commands[i], stream);
	fputs("\tesac\n}\n\n", stream);
	for (const char *c = walk; *c; c++)
		fputs(*c == '@' ? program->name : (char[]){*c, '\0'}, stream);
	fprintf(stream, "\ncomplete -F _%1$s %1$s\n", program->name);
}
