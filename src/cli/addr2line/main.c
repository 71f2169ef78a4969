/* sonde-addr2line: GNU addr2line's command line, on Sonde's symbolizer. */
#include <errno.h>
#include <libiberty/libiberty.h>

#include "base/io/line_reader.h"
#include "cli/addr2line/arguments.h"
#include "cli/framework/console.h"
#include "cli/symbolize/batch.h"

typedef VEC(uint64_t) address_list;

struct questions {
	struct answerer *answerer;
	address_list addrs;
};

static void write_answer(void *answerer, size_t item, uint64_t addr, struct batch_output *out)
{
	(void)item;
	answerer_write(answerer, addr, out);
}

static struct error *check_answers(void *context)
{
	struct answerer *answerer = context;
	TRY(module_check_unchanged(answerer->module));
	bool lacked_memory = answerer->symbols.lacked_memory ||
			     (answerer->names && name_cache_problem(answerer->names));
	return lacked_memory ? error_no_memory() : NULL;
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
	TRY(batch_write(questions->addrs.items, questions->addrs.count, write_answer, check_answers,
			questions->answerer));
	questions->addrs.count = 0;
	return NULL;
}

static struct error *answer_input(struct questions *questions)
{
	SCOPED(line_reader_fini) struct line_reader reader = {.fd = STDIN_FILENO};
	while (!reader.at_end) {
		struct lines lines;
		TRY(error_wrap(line_reader_next(&reader, &lines), "standard input"));
		while (lines_next(&lines)) {
			char *line = (char *)lines.line.data;
			line[lines.line.size] = '\0';
			TRY(add_question(questions, line));
		}
		TRY(answer_all(questions));
	}
	return NULL;
}

static struct error *answer_questions(struct answerer *answerer, const struct arguments *arguments)
{
	struct questions questions = {.answerer = answerer};
	struct error *err = NULL;
	for (uint32_t i = 0; i < arguments->addresses.count && !err; i++)
		err = add_question(&questions, arguments->addresses.items[i]);
	if (!err)
		err = arguments->addresses.count ? answer_all(&questions)
						 : answer_input(&questions);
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
	struct answerer answerer = {.style = arguments->style,
				    .module = module,
				    .names = names,
				    .symbols = {.module = module}};
	if (arguments->section) {
		answerer.section = elf_image_find_section(module_image(module), arguments->section);
		if (!answerer.section)
			return error_new(ERROR_NOT_FOUND, "%s: cannot find section %s",
					 arguments->file, arguments->section);
	}
	struct error *err = answer_questions(&answerer, arguments);
	raw_symbols_fini(&answerer.symbols);
	const char *warning = module_problem(module) ?: module_refusal(module);
	if (warning && !err)
		console_message(warning);
	return err;
}

int main(int argc, char **argv)
{
	console_start(0);
	char **given = argv;
	expandargv(&argc, &argv);
	SCOPED(arguments_fini) struct arguments arguments = {0};
	AUTO(error_free) struct error *err = arguments_parse(argc, argv, &arguments);
	if (!err)
		err = arguments.is_answered ? console_flush_output() : run(&arguments);
	if (err)
		console_message(err->message);
	if (argv != given)
		freeargv(argv);
	return err ? EXIT_FAILURE : EXIT_SUCCESS;
}
