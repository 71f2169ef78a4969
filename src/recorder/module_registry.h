/* The modules of a recording, and their rows in the profile.
 *
 * A file is opened once, as soon as any process maps it, and held to the end.
 * So its names are those of the code that ran, whatever becomes of its path. */
#pragma once

#include "base/hash_index.h"
#include "os/foreign_roots.h"
#include "recorder/past_run.h"
#include "recorder/tasks.h"
#include "symbols/module.h"

struct registered_module {
	struct module *module;	// NULL unless the row is of a file that could be read
	uint64_t device, inode; // as the kernel reported them
	bool is_sampled;
};

struct module_registry {
	struct profile *profile;
	const struct symbol_settings *settings;
	const struct past_run *past;	       // NULL while the processes live
	VEC(struct registered_module) modules; // by row
	struct foreign_roots roots;
	struct hash_index by_path;
	uint64_t copied_bytes;
};

/* It must not move. */
void module_registry_init(struct module_registry *registry, struct profile *profile,
			  const struct symbol_settings *settings);
void module_registry_fini(struct module_registry *registry);

/* Turns the kernel's account of a mapping into ours, all but its `row`. */
MUST_USE struct error *module_registry_identify(struct module_registry *registry,
						struct task_process *process,
						const struct raw_map *map, struct mapping *out);

/* The row for all of a process's anonymous code. */
MUST_USE struct error *module_registry_anonymous(struct module_registry *registry,
						 struct task_process *process, uint32_t *row);

/* The row of a module that is no file, such as "[kernel]". */
MUST_USE struct error *module_registry_special(struct module_registry *registry, const char *name,
					       enum profile_module_kind kind, uint32_t *row);

/* To be called for each module in a stack. */
void module_registry_note_sampled(struct module_registry *registry, uint32_t row);

/* The module of a row, or NULL if we do not have the bytes that ran. */
struct module *module_registry_held(const struct module_registry *registry, uint32_t row);
