/* The mapping files that a user has given, and what each applies to.
 *
 *	FILE@MODULE	that module, in its link addresses
 *	FILE@PID	that process, in run-time addresses
 *	FILE@all	every process
 *	NAME-PID.EXT	that process; any other plain FILE, every process
 *
 * Once filled, a set may be used on several threads. NULL is an empty one. */
#pragma once

#include "base/containers/vec.h"
#include "base/error.h"
#include "symbols/choice.h"

/* As a map's pid: it is global. As a question's: the process is not known. */
#define ANY_PID NO_INDEX

struct map {
	char *path;
	char *module; // NULL if it holds run-time addresses
	uint32_t pid;
	struct provider *provider;
};

struct map_set {
	VEC(struct map) maps;
};

/* Splits one of the forms above, and reads nothing. */
MUST_USE struct error *map_init(struct map *map, const char *given);
void map_fini(struct map *map);

/* Reads the file, unless the set has it already for the same use. */
MUST_USE struct error *map_set_add(struct map_set *set, const char *given);

/* Reads a map that a process wrote of itself. The descriptor stays the caller's. */
MUST_USE struct error *map_set_add_found(struct map_set *set, int fd, const char *path,
					 uint32_t pid);

void map_set_fini(struct map_set *set);

/* A module goes by its file name, with or without a version ("libz.so"). */
bool map_is_for_module(const struct map *map, const char *module_path);
bool map_is_for_process(const struct map *map, uint32_t pid);

/* Enters a module's maps, or for NULL every module's, in a choice whose address is an elf_addr. */
void map_set_ask_module(const struct map_set *set, const char *module_path, struct choice *choice);

/* Enters the process's own maps, and the global ones if those know nothing. For
 * ANY_PID all compete. `bias` is the run-time address less the choice's. A map
 * enters with its `path` as the source. */
void map_sets_ask_process(const struct map_set *const *sets, size_t count, uint32_t pid,
			  uint64_t bias, struct choice *choice);
