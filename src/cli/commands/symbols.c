#include <errno.h>
#include <limits.h>

#include "base/log.h"
#include "base/text/escape.h"
#include "base/text/text.h"
#include "cli/framework/command.h"
#include "cli/symbolize/symbols_request.h"
#include "symbols/providers/dwarf.h"

#define FIELD(name) offsetof(struct symbols_arguments, name)

static const struct option_spec options[] = {
	{"profile", 0, OPTION_TEXT, FIELD(profile), "PROFILE",
	 .help = "the settings of this profile alone, kept in PROFILE.symbols"},
	{"pid", 'p', OPTION_INTEGER, FIELD(pid), "PID",
	 "the maps are for this process, whatever their names", .most = INT_MAX},
	{0},
};

static struct error *check_all_exist(const struct symbols_request *request)
{
	vec_each(setting, &request->settings)
		if (setting->kind == SETTING_NONE)
			return error_system(access(setting->value, F_OK) ? errno : ENOENT, "%s",
					    setting->value);
	return NULL;
}

static struct error *open_settings(const struct symbols_request *request,
				   struct settings_file *file)
{
	if (request->profiles.count > 1)
		return error_new(ERROR_USAGE, "name one profile or one folder of them");
	return settings_file_read_locked(file, request->profiles.count ? request->profiles.items[0]
								       : NULL);
}

static struct error *add(struct symbols_request *request)
{
	if (!request->settings.count)
		return error_new(ERROR_USAGE,
				 "say what to add; a folder that holds profiles needs --debug-dir");
	TRY(check_all_exist(request));
	SCOPED(settings_file_fini) struct settings_file file = {0};
	SCOPED(symbol_sources_fini) struct symbol_sources trial = {0};
	TRY(open_settings(request, &file));
	vec_each(setting, &request->settings) {
		TRY(symbol_sources_add_lasting(&trial, setting->kind, setting->value));
		TRY(settings_file_add(&file, setting->kind, setting->value, setting));
	}
	if (request->profiles.count)
		TRY(symbols_request_check_builds(request));
	TRY(settings_file_write(&file));
	vec_each(setting, &request->settings)
		log_at(LOG_NOTICE, "%s %s is saved in %s", setting_kind_name(setting->kind),
		       setting->value, file.path);
	return NULL;
}

static struct error *forget(struct symbols_request *request)
{
	if (!request->settings.count)
		return error_new(
			ERROR_USAGE,
			"say what to remove; a folder that holds profiles needs --debug-dir");
	SCOPED(settings_file_fini) struct settings_file file = {0};
	TRY(open_settings(request, &file));
	vec_each(setting, &request->settings)
		TRY(settings_file_remove(&file, setting->value));
	return settings_file_write(&file);
}

/* In the form of the file itself. */
static struct error *list_file(const char *profile_path)
{
	SCOPED(settings_file_fini) struct settings_file file = {0};
	TRY(settings_file_read(&file, profile_path));
	bool any = false;
	vec_each(setting, &file.settings) {
		if (setting->kind == SETTING_NONE)
			continue;
		if (!any) {
			fputs("# ", stdout);
			escape_write(stdout, file.path);
			putchar('\n');
		}
		any = true;
		printf("%s ", setting_kind_name(setting->kind));
		escape_write(stdout, setting->value);
		putchar('\n');
	}
	if (!any && file.path)
		log_at(LOG_NOTICE, "no settings are saved in %s", file.path);
	return NULL;
}

static struct error *list(struct symbols_request *request)
{
	TRY(check_all_exist(request));
	if (request->settings.count)
		return error_new(ERROR_USAGE, "list takes only a profile");
	vec_each(profile, &request->profiles)
		TRY(access(*profile, F_OK) ? error_system(errno, "%s", *profile)
					   : list_file(*profile));
	return list_file(NULL);
}

static struct error *apply(struct symbols_request *request)
{
	return check_all_exist(request) ?: symbols_request_apply(request);
}

static struct error *index_binaries(const struct symbols_arguments *arguments, char *const *paths)
{
	if (!*paths)
		return error_new(ERROR_USAGE, "name the binary to index");
	SCOPED(symbol_sources_fini) struct symbol_sources sources = {0};
	TRY(symbol_options_load(&arguments->symbols, NULL, 0, &sources));
	for (; *paths; paths++) {
		AUTO(module_free) struct module *module = NULL;
		AUTO(free) char *index_path = NULL;
		TRY(module_open(*paths, &sources.settings, &module));
		TRY(dwarf_index_build(module, &index_path));
		escape_write(stdout, index_path);
		putchar('\n');
	}
	return NULL;
}

static struct error *run(struct invocation *invocation)
{
	static const struct {
		const char *name;
		struct error *(*run)(struct symbols_request *request);
	} actions[] = {{"add", add}, {"list", list}, {"remove", forget}, {"apply", apply}};
	const struct symbols_arguments *arguments = invocation->settings;
	const char *action = invocation->operands[0] ?: "";
	if (text_equal(action, "index"))
		return index_binaries(arguments, invocation->operands + 1);
	if (arguments->symbols.mapper != MAPPER_BUILTIN && !text_equal(action, "apply"))
		return error_new(ERROR_USAGE,
				 "--mapper is for apply; it is not a setting that lasts");
	for (size_t i = 0; i < COUNT_OF(actions); i++) {
		if (!text_equal(action, actions[i].name))
			continue;
		SCOPED(symbols_request_fini) struct symbols_request request = {0};
		return symbols_request_read(arguments, invocation->operands + 1, &request)
			       ?: actions[i].run(&request);
	}
	return error_new(ERROR_USAGE, "%s%sthe actions are add, list, remove, index and apply",
			 action, *action ? " is unknown: " : "");
}

const struct command command_symbols = {
	.name = "symbols",
	.summary = "Keep where symbols are, index a binary, or give a profile better symbols",
	.usage = "add|list|remove|index|apply [OPTION...] [WHAT...]",
	.details = "  add [PROFILE] WHAT...      have every later command use these\n"
		   "  list [PROFILE]             show what is saved, and in which file\n"
		   "  remove [PROFILE] WHAT...   forget them\n"
		   "  index BINARY...            index it in the cache, for instant look-ups\n"
		   "  apply [PROFILE] [WHAT...]  store better symbols in the profile itself\n"
		   "\n"
		   "WHAT is a mapping file, a debug file, a folder of debug files, OLD=NEW for\n"
		   "source files that have moved, or one of the options.\n"
		   "\n"
		   "Examples:\n"
		   "  sonde symbols add sim.debug\n"
		   "  sonde symbols add run.sonde kernels.nm@libkernels.so\n"
		   "  sonde symbols apply run.sonde --sysroot /mnt/cluster\n",
	.groups = (const struct option_group[]){{"Options", options, 0},
						{"Symbols", symbol_option_specs, FIELD(symbols)},
						{0}},
	.settings_size = sizeof(struct symbols_arguments),
	.defaults = &(struct symbols_arguments){.pid = ANY_PID},
	.run = run,
};
