/* The files that a recording's processes have mapped.
 *
 * A file is opened once, as soon as any process maps it, and held to the end, or in a rotating
 * recording until it has long been idle. So its names are those of the code that ran, whatever
 * becomes of its path. */
#pragma once

#include "base/containers/arena.h"
#include "base/containers/hash_index.h"
#include "os/foreign_roots.h"
#include "process/address_space.h"
#include "recorder/past_run.h"
#include "symbols/module.h"

/* A file, or the vDSO, under one path. */
struct registered_module {
	const char *path, *build_id;
	uint64_t device, inode; // as the kernel reported them
	struct module *module;	// NULL if it could not be read
	uint32_t owner;		// the id of the first entry with that module
	uint64_t idle_since;	// or 0
	bool is_sampled, is_copied, is_released;
};

struct module_registry {
	const struct symbol_settings *settings;
	const struct past_run *past;	       // NULL while the processes live
	VEC(struct registered_module) modules; // by a mapping's module_id
	struct foreign_roots roots;
	struct hash_index by_path, by_size;
	struct arena text;
	uint64_t copied_bytes;
};

/* It must not move. */
void module_registry_init(struct module_registry *registry, const struct symbol_settings *settings,
			  const struct past_run *past);
void module_registry_fini(struct module_registry *registry);

/* Turns the kernel's account of a mapping into ours, all but its serial. Anonymous memory has the
 * module_id NO_INDEX. */
MUST_USE struct error *module_registry_identify(struct module_registry *registry, uint32_t pid,
						const struct raw_map *map, struct mapping *out);

/* To be called for each module in a stack. */
void module_registry_note_sampled(struct module_registry *registry, uint32_t id);

/* Closes the files that no call of this has found in use for a while. `is_used` is by id. Each
 * module is shown to `forget` before it is freed. */
void module_registry_release_idle(struct module_registry *registry, bool *is_used, uint64_t now,
				  void (*forget)(void *context, const struct module *module),
				  void *context);

/* NULL if we do not have the bytes that ran. */
struct module *module_registry_held(const struct module_registry *registry, uint32_t id);
