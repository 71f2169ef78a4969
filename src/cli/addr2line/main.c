/* sonde-addr2line: GNU addr2line's command line, on Sonde's symbolizer. */
#include <errno.h>
#include <getopt.h>
#include <libiberty/libiberty.h>

#include "base/text.h"
#include "cli/addr2line/answer.h"
#include "cli/batch.h"
#include "cli/console.h"

enum { READ_SIZE = 4 << 20 };

static const char usage[] =
	"Usage: %s [OPTION]... [ADDRESS]...\n"
	"Turns addresses into file names and line numbers, as GNU addr2line does.\n"
	"An ADDRESS is hexadecimal, or SYMBOL+OFFSET. Without any, they are read from\n"
	"standard input, one a line.\n"
	"\n"
	"  @FILE                   read options from FILE\n"
	"  -a, --addresses         show each address before its answer\n"
	"  -b, --target=NAME       accepted; the format is told from the file\n"
	"  -C, --demangle[=STYLE]  demangle C++ and Rust names, unless STYLE is none\n"
	"  -e, --exe=FILE          the ELF file (a.out)\n"
	"  -f, --functions         show function names\n"
	"  -i, --inlines           show the callers of inlined functions too\n"
	"  -j, --section=NAME      take addresses as offsets into this section\n"
	"  -p, --pretty-print      put each frame on one line\n"
	"  -r, --no-recurse-limit  accepted\n"
	"  -R, --recurse-limit     accepted\n"
	"  -s, --basenames         leave out directories\n"
	"  -h, --help              show this help\n"
	"  -v, --version           show the version\n";

struct arguments {
	struct answer_style style;
	const char *file, *section;
	char **addresses;
	int address_count;
};

typedef VEC(uint64_t) address_list;

struct questions {
	struct answerer *answerer;
	address_list addrs;
};

/* Exits after the help, the version or wrong usage; with 1 for that, as GNU's does. */
static struct arguments parse_arguments(int argc, char **argv)
{
	static const struct option options[] = {
		{"addresses", no_argument, NULL, 'a'},
		{"target", required_argument, NULL, 'b'},
		{"demangle", optional_argument, NULL, 'C'},
		{"exe", required_argument, NULL, 'e'},
		{"functions", no_argument, NULL, 'f'},
		{"inlines", no_argument, NULL, 'i'},
		{"section", required_argument, NULL, 'j'},
		{"pretty-print", no_argument, NULL, 'p'},
		{"no-recurse-limit", no_argument, NULL, 'r'},
		{"no-recursion-limit", no_argument, NULL, 'r'},
		{"recurse-limit", no_argument, NULL, 'R'},
		{"recursion-limit", no_argument, NULL, 'R'},
		{"basenames", no_argument, NULL, 's'},
		{"help", no_argument, NULL, 'h'},
		{"version", no_argument, NULL, 'v'},
		{0},
	};
	struct arguments parsed = {.file = "a.out", .style.for_terminal = isatty(STDOUT_FILENO)};
	for (int letter;
	     (letter = getopt_long(argc, argv, "ab:Ce:fHhij:pRrsVv", options, NULL)) >= 0;) {
		switch (letter) {
		case 'a':
			parsed.style.addresses = true;
			break;
		case 'C':
			parsed.style.demangle = !optarg || !text_equal(optarg, "none");
			break;
		case 'e':
			parsed.file = optarg;
			break;
		case 'f':
			parsed.style.functions = true;
			break;
		case 'i':
			parsed.style.inlines = true;
			break;
		case 'j':
			parsed.section = optarg;
			break;
		case 'p':
			parsed.style.pretty = true;
			break;
		case 's':
			parsed.style.base_names = true;
			break;
		case 'b':
		case 'r':
		case 'R':
			break;
		case 'h':
		case 'H':
			printf(usage, program_invocation_short_name);
			exit(EXIT_SUCCESS);
		case 'v':
		case 'V':
			puts("sonde-addr2line " SONDE_VERSION
			     " (compatible with GNU addr2line 2.40)");
			exit(EXIT_SUCCESS);
		default:
			fprintf(stderr, usage, program_invocation_short_name);
			exit(EXIT_FAILURE);
		}
	}
	parsed.addresses = argv + optind;
	parsed.address_count = argc - optind;
	return parsed;
}

static void write_answer(void *answerer, size_t item, uint64_t addr, struct batch_output *out)
{
	(void)item;
	answerer_write(answerer, addr, out);
}

static struct error *add_question(struct questions *questions, char *text)
{
	uint64_t addr = answerer_parse(questions->answerer, text);
	return vec_push(&questions->addrs, addr) ? NULL : error_no_memory();
}

static struct error *answer_all(struct questions *questions)
{
	if (!questions->answerer->section)
		module_prepare(questions->answerer->module, questions->addrs.items,
			       questions->addrs.count);
	TRY(batch_write(questions->addrs.items, questions->addrs.count, write_answer,
			questions->answerer));
	questions->addrs.count = 0;
	return NULL;
}

/* Answers whatever whole lines have arrived before it waits for more. So a file
 * is one large batch, and a program that asks line by line gets each answer at once. */
static struct error *answer_input(struct questions *questions)
{
	AUTO(free) char *input = malloc(READ_SIZE + 1);
	if (!input)
		return error_no_memory();
	for (size_t kept = 0;;) {
		ssize_t got =
			TEMP_FAILURE_RETRY(read(STDIN_FILENO, input + kept, READ_SIZE - kept));
		if (got < 0)
			return error_system(errno, "reading standard input");
		char *line = input, *end = input + kept + got;
		if (!got && kept)
			*end++ = '\n';
		for (char *stop; (stop = memchr(line, '\n', end - line)); line = stop + 1) {
			*stop = '\0';
			TRY(add_question(questions, line));
		}
		TRY(answer_all(questions));
		if (!got)
			return NULL;
		kept = end - line;
		if (kept == READ_SIZE)
			return error_new(ERROR_LIMIT, "standard input: a line is longer than 4 MB");
		memmove(input, line, kept);
	}
}

static struct error *answer_questions(struct answerer *answerer, const struct arguments *arguments)
{
	struct questions questions = {answerer};
	struct error *err = NULL;
	for (int i = 0; i < arguments->address_count && !err; i++)
		err = add_question(&questions, arguments->addresses[i]);
	if (!err)
		err = arguments->address_count ? answer_all(&questions) : answer_input(&questions);
	vec_fini(&questions.addrs);
	return err;
}

static struct error *run(const struct arguments *arguments)
{
	AUTO(module_free) struct module *module = NULL;
	AUTO(name_cache_free) struct name_cache *names = NULL;
	TRY(module_open(arguments->file, NULL, &module));
	if (arguments->style.demangle)
		TRY(name_cache_new(&names));
	struct answerer answerer = {arguments->style, module, .names = names, .symbols = {module}};
	if (arguments->section) {
		answerer.section = elf_image_find_section(module_image(module), arguments->section);
		if (!answerer.section)
			return error_new(ERROR_NOT_FOUND, "%s: cannot find section %s",
					 arguments->file, arguments->section);
	}
	struct error *err = answer_questions(&answerer, arguments);
	raw_symbols_fini(&answerer.symbols);
	const char *warning = module_problem(module) ?: module_refusal(module);
	if (warning)
		console_message(warning);
	return err;
}

int main(int argc, char **argv)
{
	console_start(0);
	char **given = argv;
	expandargv(&argc, &argv);
	struct arguments arguments = parse_arguments(argc, argv);
	AUTO(error_free) struct error *err = run(&arguments);
	if (err)
		console_message(err->message);
	if (argv != given)
		freeargv(argv);
	return err ? EXIT_FAILURE : EXIT_SUCCESS;
}
