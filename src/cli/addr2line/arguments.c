#include "cli/addr2line/arguments.h"

#include "base/text/text.h"
#include "cli/framework/help/help.h"

struct settings {
	struct arguments arguments;
	const char *demangle_style, *unused_target;
	bool unused_flag, help, version;
	enum help_form form;
};

#define FIELD(name) offsetof(struct settings, name)
#define STYLE(name) FIELD(arguments.style.name)

static const struct option_spec answer_options[] = {
	{"exe", 'e', OPTION_TEXT, FIELD(arguments.file), "FILE", .help = "the ELF file (a.out)"},
	{"section", 'j', OPTION_TEXT, FIELD(arguments.section), "NAME",
	 .help = "take addresses as offsets into this section"},
	{"addresses", 'a', OPTION_FLAG, STYLE(addresses),
	 .help = "show each address before its answer"},
	{"functions", 'f', OPTION_FLAG, STYLE(functions), .help = "show function names"},
	{"inlines", 'i', OPTION_FLAG, STYLE(inlines),
	 .help = "show the callers of inlined functions too"},
	{"demangle", 'C', OPTION_SWITCH, FIELD(demangle_style), "STYLE",
	 .help = "demangle C++ and Rust names, unless STYLE is none"},
	{"pretty-print", 'p', OPTION_FLAG, STYLE(pretty), .help = "put each frame on one line"},
	{"basenames", 's', OPTION_FLAG, STYLE(base_names), .help = "leave out directories"},
	{"target", 'b', OPTION_TEXT, FIELD(unused_target), "NAME",
	 .help = "accepted; the format is told from the file"},
	{"no-recurse-limit", 'r', OPTION_FLAG, FIELD(unused_flag), .help = "accepted"},
	{"no-recursion-limit", 'r', OPTION_FLAG, .field = FIELD(unused_flag)},
	{"recurse-limit", 'R', OPTION_FLAG, FIELD(unused_flag), .help = "accepted"},
	{"recursion-limit", 'R', OPTION_FLAG, .field = FIELD(unused_flag)},
	{0},
};

/* Not those of our other programs: here -v is the version. */
static const struct option_spec general_options[] = {
	{"help", 'h', OPTION_FLAG, FIELD(help), .help = "show this help"},
	{"", 'H', OPTION_FLAG, .field = FIELD(help)},
	{"version", 'v', OPTION_FLAG, FIELD(version), .help = "show the version"},
	{"", 'V', OPTION_FLAG, .field = FIELD(version)},
	HELP_GENERATE_OPTION(FIELD(form)),
	{0},
};

static const struct command command = {
	.name = "sonde-addr2line",
	.summary = "Turn addresses into file names and line numbers, as GNU addr2line does",
	.usage = "[OPTION...] [@FILE] [ADDRESS...]",
	.details = "An ADDRESS is hexadecimal, or SYMBOL+OFFSET. Without any, they are read from\n"
		   "standard input, one a line. @FILE holds more arguments.\n\n"
		   "Examples:\n"
		   "  sonde-addr2line -e ./sim -fiC 0x1168\n",
	.groups = (const struct option_group[]){{"Options", answer_options, 0},
						{"General", general_options, 0},
						{0}},
	.is_program = true,
};

struct error *arguments_parse(int argc, char **argv, struct arguments *out)
{
	struct settings settings = {.arguments.file = "a.out"};
	struct error *err = options_parse(command.groups, false, argc, argv, &settings,
					  &settings.arguments.addresses);
	*out = settings.arguments;
	out->style.demangle = !text_equal(settings.demangle_style ?: "none", "none");
	out->style.for_terminal = isatty(STDOUT_FILENO);
	out->is_answered = settings.help || settings.version || settings.form;
	if (err)
		return error_advise(err, "see '%s --help'", command.name);
	if (settings.version)
		puts("sonde-addr2line " SONDE_VERSION " (compatible with GNU addr2line 2.40)");
	else if (out->is_answered)
		help_write(&command, settings.form, stdout);
	return NULL;
}

void arguments_fini(struct arguments *arguments)
{
	vec_fini(&arguments->addresses);
}
