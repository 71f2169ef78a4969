#include "process/unused_sources.h"

#include <sys/stat.h>

#include "base/log.h"
#include "process/module_find.h"
#include "symbols/maps/map_set.h"

static void check_map(const struct profile *profile, const struct map *map)
{
	bool has_use = false;
	vec_each(module, &profile->modules)
		has_use |= map_is_for_module(map, profile_text(profile, module->path));
	vec_each(process, &profile->processes)
		has_use |= map_is_for_process(map, process->pid);
	if (!has_use && map->module)
		log_at(LOG_NOTICE, "%s is not used: the profile has no module %s", map->path,
		       map->module);
	else if (!has_use && map->pid != ANY_PID)
		log_at(LOG_NOTICE,
		       "%s is not used: the profile has no process %u; "
		       "give it as FILE@PID or FILE@all",
		       map->path, map->pid);
}

static void check_debug_file(const struct profile *profile, const char *path)
{
	struct stat status;
	if (stat(path, &status) || !S_ISREG(status.st_mode))
		return;
	AUTO(error_free) struct error *err = module_check_debug_file(profile, path);
	if (err)
		log_at(LOG_NOTICE, "refused: %s", err->message);
}

void tell_unused_sources(const struct profile *profile, const struct symbol_settings *settings)
{
	// A saved map of a process can be of another rank than the one that is read.
	for (uint32_t i = 0; i < MAX(settings->given_maps, settings->own_maps); i++)
		if (i < settings->given_maps || settings->maps->maps.items[i].module)
			check_map(profile, &settings->maps->maps.items[i]);
	for (uint32_t i = 0; i < settings->given_debug_dirs; i++)
		check_debug_file(profile, settings->search.debug_dirs[i]);
}
