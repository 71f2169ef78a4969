#include "symbols/maps/map_set.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>

#include "base/text/text.h"
#include "symbols/maps/map_file.h"

/* The pid at the start of `text`, or ANY_PID. */
static uint32_t parse_pid(const char *text, char **end)
{
	unsigned long long number = strtoull(text, end, 10);
	return isdigit((unsigned char)*text) && number <= INT_MAX ? number : ANY_PID;
}

/* A digit after the dot makes the number part of a version, as in libc-2.31.map. */
static uint32_t pid_in_name(const char *path)
{
	const char *name = text_base_name(path);
	uint32_t pid = ANY_PID;
	for (const char *dash = name; *dash && (dash = strchr(dash + 1, '-'));) {
		char *end;
		uint32_t number = parse_pid(dash + 1, &end);
		if (number != ANY_PID && end[0] == '.' && isalpha((unsigned char)end[1]))
			pid = number;
	}
	return pid;
}

struct error *map_init(struct map *map, const char *given)
{
	// A file that exists under the whole name has an @ of its own.
	const char *at = access(given, F_OK) ? strrchr(given, '@') : NULL;
	*map = (struct map){.path = at ? strndup(given, at - given) : strdup(given),
			    .pid = ANY_PID};
	if (!map->path)
		return error_no_memory();
	if (!at) {
		map->pid = pid_in_name(given);
		return NULL;
	}
	if (!at[1])
		return error_new(ERROR_USAGE, "%s: a module or a pid must follow the @", given);
	char *end;
	uint32_t pid = parse_pid(at + 1, &end);
	if (pid != ANY_PID && !*end)
		map->pid = pid;
	else if (!text_equal(at + 1, "all") && !(map->module = strdup(at + 1)))
		return error_no_memory();
	return NULL;
}

void map_fini(struct map *map)
{
	free(map->path);
	free(map->module);
	provider_free(map->provider);
	*map = (struct map){0};
}

static bool is_same_path(const char *a, const char *b)
{
	char real_a[PATH_MAX], real_b[PATH_MAX];
	return text_equal(a, b) ||
	       (realpath(a, real_a) && realpath(b, real_b) && text_equal(real_a, real_b));
}

static struct error *read_and_keep(struct map_set *set, struct map *map, int fd)
{
	TRY(map_file_read(fd, map->path, &map->provider));
	if (!vec_push(&set->maps, *map))
		return error_no_memory();
	*map = (struct map){0};
	return NULL;
}

struct error *map_set_add(struct map_set *set, const char *given)
{
	SCOPED(map_fini) struct map map = {0};
	TRY(map_init(&map, given));
	vec_each(known, &set->maps)
		if (known->pid == map.pid && text_equal(known->module ?: "", map.module ?: "") &&
		    is_same_path(known->path, map.path))
			return NULL;

	AUTO(close) int fd = open(map.path, O_RDONLY | O_NOCTTY | O_CLOEXEC);
	if (fd < 0)
		return error_system(errno, "mapping file %s", map.path);
	return read_and_keep(set, &map, fd);
}

struct error *map_set_add_found(struct map_set *set, int fd, const char *path, uint32_t pid)
{
	SCOPED(map_fini) struct map map = {.path = strdup(path), .pid = pid};
	return map.path ? read_and_keep(set, &map, fd) : error_no_memory();
}

void map_set_fini(struct map_set *set)
{
	vec_each(map, &set->maps)
		map_fini(map);
	vec_fini(&set->maps);
}

bool map_is_for_module(const struct map *map, const char *module_path)
{
	if (!map->module)
		return false;
	const char *wanted = text_base_name(map->module), *name = text_base_name(module_path);
	if (!text_starts_with(name, wanted))
		return false;
	const char *rest = name + strlen(wanted);
	return !*rest ||
	       (rest[0] == '.' && strstr(wanted, ".so") && isdigit((unsigned char)rest[1]));
}

bool map_is_for_process(const struct map *map, uint32_t pid)
{
	return !map->module && (pid == ANY_PID || map->pid == ANY_PID || map->pid == pid);
}

void map_set_ask_module(const struct map_set *set, const char *module_path, struct choice *choice)
{
	if (!set)
		return;
	vec_each(map, &set->maps)
		if (module_path ? map_is_for_module(map, module_path) : map->module != NULL)
			choice_ask(choice, map->path, map->provider, 0);
}

/* Asks the maps that have this pid or, with `any`, all that hold run-time addresses. */
static bool ask_maps(const struct map_set *set, uint32_t pid, bool any, uint64_t bias,
		     struct choice *choice)
{
	bool answered = false;
	vec_each(map, &set->maps)
		if (!map->module && (any || map->pid == pid))
			answered |= choice_ask(choice, map->path, map->provider, bias);
	return answered;
}

static void show_global_maps(const struct map_set *set, uint64_t bias, const struct choice *choice)
{
	vec_each(map, &set->maps)
		if (!map->module && map->pid == ANY_PID)
			choice_show(choice, map->path, map->provider, bias,
				    "not needed: the process's own files come before global ones");
}

void map_sets_ask_process(const struct map_set *const *sets, size_t count, uint32_t pid,
			  uint64_t bias, struct choice *choice)
{
	bool answered = false;
	for (size_t i = 0; i < count; i++)
		answered |= sets[i] && ask_maps(sets[i], pid, pid == ANY_PID, bias, choice);
	for (size_t i = 0; i < count && pid != ANY_PID; i++) {
		if (sets[i] && answered)
			show_global_maps(sets[i], bias, choice);
		else if (sets[i])
			ask_maps(sets[i], ANY_PID, false, bias, choice);
	}
}
