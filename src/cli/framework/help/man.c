/* A manual page, in the macros of man(7). */
#include <ctype.h>

#include "base/text/text.h"
#include "cli/framework/help/help.h"

/* So that what is copied from the page is what has to be typed. */
static const char *escape_for(char c)
{
	switch (c) {
	case '-':
		return "\\-";
	case '\\':
		return "\\e";
	case '\'':
		return "\\(aq";
	case '~':
		return "\\(ti";
	case '|':
		return "|\\:"; // a line may end here
	default:
		return NULL;
	}
}

static void write_span(const char *text, size_t length, FILE *stream)
{
	fputs(*text == '.' ? "\\&" : "", stream);
	for (size_t i = 0; i < length; i++)
		fputs(escape_for(text[i]) ?: (char[]){text[i], '\0'}, stream);
}

/* `before` and `after` are markup. */
static void write_between(const char *before, const char *text, const char *after, FILE *stream)
{
	fputs(before, stream);
	write_span(text, strlen(text), stream);
	fputs(after, stream);
}

static bool is_heading(const char *line, size_t length)
{
	return isupper((unsigned char)*line) && line[length - 1] == ':' && length < 20;
}

static void write_heading(const char *line, size_t length, FILE *stream)
{
	fputs(".SH ", stream);
	for (size_t i = 0; i < length - 1; i++)
		fputc(toupper((unsigned char)line[i]), stream);
	fputc('\n', stream);
}

/* The lines from `text` up to `end`. */
static void write_prose(const char *text, const char *end, FILE *stream)
{
	for (bool follows_blank = false; text < end;) {
		size_t length = strcspn(text, "\n");
		if (is_heading(text, length)) {
			write_heading(text, length, stream);
		} else if (length) {
			size_t indent = text_starts_with(text, "  ") ? 2 : 0;
			fprintf(stream, "%s%s", follows_blank ? ".PP\n" : "",
				indent ? ".EX\n" : "");
			write_span(text + indent, length - indent, stream);
			fputs(indent ? "\n.EE\n" : "\n", stream);
		}
		follows_blank = !length;
		text += length + 1;
	}
}

/* What comes before it describes the command, and so goes before the options. */
static const char *first_heading(const char *text)
{
	while (*text && !is_heading(text, strcspn(text, "\n")))
		text += strcspn(text, "\n") + 1;
	return text;
}

static void write_option(const struct option_spec *spec, FILE *stream)
{
	SCOPED(buffer_fini) struct buffer storage = {0};
	const char *value = option_value_name(spec, &storage);
	fputs(".TP\n", stream);
	if (spec->letter)
		fprintf(stream, "\\fB\\-%c\\fR, ", spec->letter);
	write_between("\\fB\\-\\-", spec->name, "\\fR", stream);
	if (spec->kind == OPTION_SWITCH)
		write_between("[=\\fI", value, "\\fR]", stream);
	else if (*value)
		write_between(" \\fI", value, "\\fR", stream);
	write_between("\n", spec->help, "\n", stream);
}

static void write_opening(const struct command *command, FILE *stream)
{
	fprintf(stream, ".TH %s", help_prefix(command, "SONDE-"));
	for (const char *c = command->name; *c; c++)
		fputc(toupper((unsigned char)*c), stream);
	fputs(" 1 \"\" \"Sonde " SONDE_VERSION "\" \"Sonde Manual\"\n.nh\n.ad l\n.SH NAME\n",
	      stream);
	write_between(help_prefix(command, "sonde\\-"), command->name, " \\- ", stream);
	write_between("", command->summary, "\n.SH SYNOPSIS\n.B ", stream);
	write_between(help_prefix(command, "sonde "), command->name, "\n", stream);
	write_between("", command->usage, "\n.SH DESCRIPTION\n", stream);
	write_between("", command->summary, ".\n", stream);
}

static void write_commands(const struct command *const *commands, FILE *stream)
{
	for (fputs(".SH COMMANDS\n", stream); *commands; commands++) {
		write_between(".TP\n.BR sonde\\-", (*commands)->name, " (1)\n", stream);
		write_between("", (*commands)->summary, "\n", stream);
	}
}

void help_write_man(const struct command *command, FILE *stream)
{
	const char *details = command->details ?: "", *sections = first_heading(details);
	write_opening(command, stream);
	fputs(sections > details ? ".PP\n" : "", stream);
	write_prose(details, sections, stream);
	if (command->commands)
		write_commands(command->commands, stream);
	fputs(".SH OPTIONS\n", stream);
	each_option(group, spec, command->groups) {
		if (spec == group->options && group->title && !text_equal(group->title, "Options"))
			write_between(".SS ", group->title, "\n", stream);
		if (spec->help)
			write_option(spec, stream);
	}
	write_prose(sections, strchr(sections, '\0'), stream);
	if (command->manual)
		write_prose(command->manual, strchr(command->manual, '\0'), stream);
	fprintf(stream, ".SH SEE ALSO\n.BR %s (1)\n",
		command->commands ? "sonde\\-addr2line (1),\n.BR psrun" : "sonde");
}
