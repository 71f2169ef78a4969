#include <limits.h>

#include "base/clock.h"
#include "base/io/line_reader.h"
#include "base/log.h"
#include "cli/framework/command.h"
#include "cli/options/symbol_options.h"
#include "cli/symbolize/address_input.h"
#include "cli/symbolize/answer_output.h"
#include "cli/symbolize/batch.h"
#include "load/load.h"
#include "process/recorded_target.h"
#include "recorder/live_target.h"

struct settings {
	const char *binary, *profile;
	uint64_t pid;
	bool live, explain;
	double time;
	enum answer_format format;
	struct symbol_options symbols;
};

#define FIELD(name) offsetof(struct settings, name)

static const struct option_spec options[] = {
	{"exe", 'e', OPTION_TEXT, FIELD(binary), "BINARY",
	 .help = "the addresses are this file's, as nm shows them"},
	{"pid", 'p', OPTION_INTEGER, FIELD(pid), "PID",
	 "they are those of this process or thread, whose own maps come first", .most = INT_MAX},
	{"live", 0, OPTION_FLAG, FIELD(live), .help = "take the mappings of the running process"},
	{"profile", 0, OPTION_TEXT, FIELD(profile), "PROFILE",
	 .help = "take its mappings from this profile"},
	{"time", 0, OPTION_NUMBER, FIELD(time), "SECONDS",
	 "as they were so long into the recording (default: the last)", .most = 1e9},
	{"explain", 0, OPTION_FLAG, FIELD(explain),
	 .help = "show the mapping, the files tried, every answer, and why one won"},
	{"format", 'f', OPTION_CHOICE, FIELD(format),
	 .help = "text, or a line of JSON for each address",
	 .choices = (const char *const[]){"text", "json", NULL}},
	{0},
};

struct session {
	struct symbol_sources sources;
	struct loaded *loaded;
	struct target target;
	struct answer_printer printer;
	struct address_batch batch;
	size_t first_item; // of the part of the batch that is being written
	bool had_bad_input, had_address;
};

static void session_fini(struct session *session)
{
	address_batch_fini(&session->batch);
	name_cache_free(session->printer.names);
	target_fini(&session->target);
	loaded_free(session->loaded);
	symbol_sources_fini(&session->sources);
}

static struct error *check_usage(const struct settings *settings)
{
	if (!!settings->binary + !!settings->profile + settings->live > 1)
		return error_new(ERROR_USAGE, "-e, --live and --profile exclude one another");
	if (settings->live && settings->pid == ANY_PID)
		return error_new(ERROR_USAGE, "--live needs --pid");
	if (settings->time >= 0 && !settings->profile)
		return error_new(ERROR_USAGE, "--time needs --profile");
	return NULL;
}

static struct error *use_binary(struct target *target, const struct settings *settings)
{
	TRY(target_use_binary(target, settings->binary));
	vec_each(path, &settings->symbols.debug_files) {
		AUTO(elf_image_free) struct elf_image *debug = NULL;
		TRY(elf_image_open(*path, &debug));
		TRY(debug_file_check(module_image(target->modules.items[0]->module), debug));
	}
	vec_each(given, &settings->symbols.maps) {
		SCOPED(map_fini) struct map map = {0};
		TRY(map_init(&map, *given));
		if (map.module && !map_is_for_module(&map, settings->binary))
			log_at(LOG_NOTICE, "%s is not used: it is for %s, not for %s", map.path,
			       map.module, settings->binary);
	}
	return NULL;
}

static struct error *use_profile(struct session *session, const struct settings *settings)
{
	TRY(load_profiles(&(struct load_request){.operands = (char *const *)&settings->profile,
						 .operand_count = 1},
			  &session->loaded));
	uint64_t time_ns =
		settings->time < 0 ? UINT64_MAX : (uint64_t)(settings->time * NS_PER_SECOND);
	return error_wrap(target_use_profile(&session->target,
					     loaded_view(session->loaded)->profile, time_ns),
			  "%s", settings->profile);
}

static struct error *open_target(struct session *session, const struct settings *settings)
{
	struct target *target = &session->target;
	target_init(target, &session->sources.settings, settings->pid);
	target->keeps_files_tried = settings->explain;
	if (settings->binary)
		return use_binary(target, settings);
	if (settings->live)
		return target_use_live_process(target);
	if (settings->profile)
		return use_profile(session, settings);
	if (!target->settings->maps || !target->settings->maps->maps.count)
		return error_new(ERROR_USAGE,
				 "say where the addresses are from: -e BINARY, --map FILE, "
				 "--pid PID --live or --profile PROFILE");
	return NULL;
}

static void put_answer(void *context, size_t item, uint64_t addr, struct batch_output *out)
{
	const struct session *session = context;
	const char *bad_input =
		address_batch_bad_input(&session->batch, session->first_item + item);
	if (bad_input)
		answer_put_bad_address(&session->printer, bad_input, &out->text);
	else
		answer_put(&session->printer, addr, out);
}

static struct error *check_answers(void *context)
{
	const struct session *session = context;
	vec_each(module, &session->target.modules)
		if ((*module)->module)
			TRY(module_check_unchanged((*module)->module));
	return name_cache_problem(session->printer.names) ? error_no_memory() : NULL;
}

static struct error *answer_batch(struct session *session)
{
	struct address_batch *batch = &session->batch;
	vec_each(input, &batch->bad_inputs)
		log_at(LOG_NOTICE, "'%s' is not a hexadecimal address of up to 64 bits", *input);
	session->had_address |= batch->addrs.count > 0;
	session->had_bad_input |= batch->bad_inputs.count > 0;

	TRY(target_prepare(&session->target, batch->addrs.items, batch->addrs.count));
	// Explanations draw on the files tried so far, so they are made one after another.
	size_t step = session->printer.explain ? 1 : batch->addrs.count;
	for (session->first_item = 0; session->first_item < batch->addrs.count;
	     session->first_item += step)
		TRY(batch_write(batch->addrs.items + session->first_item, step, put_answer,
				check_answers, session));
	address_batch_fini(batch);
	*batch = (struct address_batch){0};
	return NULL;
}

static struct error *answer_all(struct session *session, const struct invocation *invocation)
{
	const char *binary = ((const struct settings *)invocation->settings)->binary;
	for (char **word = invocation->operands; *word; word++)
		if (!address_batch_add(&session->batch, text_bytes(*word), binary))
			return error_no_memory();
	if (invocation->operand_count)
		return answer_batch(session);

	SCOPED(line_reader_fini) struct line_reader reader = {.fd = STDIN_FILENO};
	bool had_text = false;
	while (!reader.at_end) {
		struct lines lines;
		TRY(error_wrap(line_reader_next(&reader, &lines), "standard input"));
		had_text |= lines.rest.size > 0;
		while (lines_next(&lines))
			if (!address_batch_add(&session->batch, lines.line, binary))
				return error_no_memory();
		TRY(answer_batch(session));
	}
	if (had_text && !session->had_address)
		log_at(LOG_NOTICE, "standard input holds no address");
	return NULL;
}

/* Once for each module, and only what the user can do something about. */
static void tell_unknowns(const struct target *target)
{
	for (uint32_t i = 0; i < target->modules.count; i++) {
		struct target_module *module = target->modules.items[i];
		struct unknown_reason unknown = target_module_why_unknown(module, module->lack);
		if (unknown.reason && unknown_may_be_resolved(unknown.reason))
			log_at(LOG_NOTICE, "%s %s%s%s; %s", text_base_name(module->path),
			       unknown.detail, unknown.cause ? ": " : "", unknown.cause ?: "",
			       unknown.advice);
		else if (module->module && module_problem(module->module))
			log_at(LOG_NOTICE, "%s",
			       module_problem(module->module)); // inlined calls may lack
	}
}

static struct error *run(struct invocation *invocation)
{
	const struct settings *settings = invocation->settings;
	TRY(check_usage(settings));
	SCOPED(session_fini) struct session session = {0};
	session.printer = (struct answer_printer){.target = &session.target,
						  .format = settings->format,
						  .explain = settings->explain};
	TRY(name_cache_new(&session.printer.names));
	TRY(symbol_options_load(&settings->symbols, &settings->profile, !!settings->profile,
				&session.sources));
	TRY(open_target(&session, settings));
	TRY(answer_all(&session, invocation));
	if (!settings->explain)
		tell_unknowns(&session.target);
	invocation->exit_status = session.had_bad_input ? EXIT_STATUS_FAILURE : 0;
	return NULL;
}

const struct command command_symbolize = {
	.name = "symbolize",
	.summary = "Name addresses of a binary, of mapping files, or of a process",
	.usage = "[OPTION...] [ADDRESS...]",
	.details = "Addresses are hexadecimal. Without any, they are read from standard input.\n"
		   "\n"
		   "Examples:\n"
		   "  sonde symbolize -e ./sim 0x1149\n"
		   "  sonde symbolize --map perf-42.map 7f3a1c004a10\n"
		   "  sonde symbolize --pid 4242 --live --explain 0x55d0c1a3b149\n",
	.groups = (const struct option_group[]){{"Options", options, 0},
						{"Symbols", symbol_option_specs, FIELD(symbols)},
						{0}},
	.settings_size = sizeof(struct settings),
	.defaults = &(struct settings){.pid = ANY_PID, .time = -1},
	.run = run,
};
