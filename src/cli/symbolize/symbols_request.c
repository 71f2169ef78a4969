#include "cli/symbolize/symbols_request.h"

#include <inttypes.h>
#include <sys/stat.h>

#include "base/io/file.h"
#include "load/find_profiles.h"
#include "load/load.h"
#include "process/module_find.h"
#include "profile/reader.h"

struct reading {
	const struct symbols_arguments *arguments;
	struct symbols_request *request;
};

void symbols_request_fini(struct symbols_request *request)
{
	vec_fini(&request->profiles);
	vec_fini(&request->settings);
	arena_fini(&request->text);
}

static struct error *add_setting(void *context, enum setting_kind kind, const char *value)
{
	const struct reading *reading = context;
	struct symbols_request *request = reading->request;
	if (kind == SETTING_MAP && reading->arguments->pid != ANY_PID) {
		SCOPED(map_fini) struct map map = {0};
		TRY(map_init(&map, value));
		if (map.module)
			return error_new(ERROR_USAGE,
					 "%s is for a module, so it cannot be for a pid", value);
		value = arena_format(&request->text, "%s@%" PRIu64, map.path,
				     reading->arguments->pid);
	}
	return value && vec_push(&request->settings, (struct setting){.kind = kind, .value = value})
		       ? NULL
		       : error_no_memory();
}

static bool is_profile(const char *path, const struct stat *status)
{
	SCOPED(profile_paths_fini) struct profile_paths paths = {0};
	SCOPED(file_unmap) struct bytes bytes = {0};
	AUTO(error_free)
	struct error *err = S_ISDIR(status->st_mode)
				    ? find_profiles((char *const *)&path, 1, &paths)
				    : file_map(path, &bytes);
	return !err && (paths.files.count || (bytes.size && profile_file_is(bytes)));
}

static bool is_elf(const char *path)
{
	SCOPED(file_unmap) struct bytes bytes = {0};
	error_free(file_map(path, &bytes));
	return bytes.size >= SELFMAG && !memcmp(bytes.data, ELFMAG, SELFMAG);
}

static struct error *add_operand(struct reading *reading, const char *operand)
{
	struct stat status;
	if (stat(operand, &status)) {
		SCOPED(map_fini) struct map map = {0};
		TRY(map_init(&map, operand));
		enum setting_kind kind = !access(map.path, F_OK) ? SETTING_MAP
					 : strchr(operand, '=')	 ? SETTING_SOURCE_PATH
								 : SETTING_NONE;
		return add_setting(reading, kind, operand);
	}
	// Once a profile is named, a folder is for debug files, whatever else lies in it.
	bool is_folder = S_ISDIR(status.st_mode);
	if (!(is_folder && reading->request->profiles.count) && is_profile(operand, &status))
		return vec_push(&reading->request->profiles, operand) ? NULL : error_no_memory();
	return add_setting(reading,
			   is_folder	     ? SETTING_DEBUG_DIR
			   : is_elf(operand) ? SETTING_DEBUG_FILE
					     : SETTING_MAP,
			   operand);
}

struct error *symbols_request_read(const struct symbols_arguments *arguments, char *const *operands,
				   struct symbols_request *request)
{
	struct reading reading = {arguments, request};
	request->mapper = arguments->symbols.mapper;
	if (arguments->profile && !vec_push(&request->profiles, arguments->profile))
		return error_no_memory();
	TRY(symbol_options_visit(&arguments->symbols, add_setting, &reading));
	for (; *operands; operands++)
		TRY(add_operand(&reading, *operands));
	return NULL;
}

struct error *symbols_request_check_builds(const struct symbols_request *request)
{
	struct load_request load = {.operands = (char *const *)request->profiles.items,
				    .operand_count = request->profiles.count};
	AUTO(loaded_free) struct loaded *loaded = NULL;
	vec_each(setting, &request->settings) {
		if (setting->kind != SETTING_DEBUG_FILE)
			continue;
		if (!loaded)
			TRY(load_profiles(&load, &loaded));
		const struct view *view = loaded_view(loaded);
		TRY(error_wrap(module_check_debug_file(view->profile, setting->value), "%s",
			       view->title));
	}
	return NULL;
}
