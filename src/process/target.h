/* What addresses are asked about: one binary, the mappings of a process, or
 * nothing but mapping files. It finds the module of an address, and puts the
 * question to every source that applies there. */
#pragma once

#include <stdatomic.h>

#include "process/address_space.h"
#include "profile/profile.h"
#include "symbols/maps/map_set.h"
#include "symbols/unknown_reason.h"

struct file_tried {
	const char *path, *outcome;
};

struct target_module {
	const char *path;
	enum profile_module_kind kind;
	bool by_file_offset;	 // its mappings' bias gives an offset, not an elf_addr
	struct module *module;	 // owned; NULL if there is no file
	struct error *failure;	 // why it has none
	struct provider *stored; // owned: the names that a profile holds for it
	uint32_t row_to_open;	 // in the target's profile, until that is done; or NO_INDEX
	_Atomic enum lack lack;	 // the worst that a question has met

	struct symbol_settings settings; // to open it with
	VEC(struct file_tried) tried;
	struct arena text;
};

struct target {
	const struct symbol_settings *settings;
	bool keeps_files_tried; // then it is for one thread only
	uint32_t pid;		// or ANY_PID
	VEC(struct target_module *) modules;
	bool has_mappings;	    // otherwise addresses are those of the one module, if any
	struct address_space space; // module_id is an index into `modules`
	struct map_set found_maps;  // that the process wrote itself
	const struct profile *profile;
};

/* The settings must outlive it. */
void target_init(struct target *target, const struct symbol_settings *settings, uint32_t pid);
void target_fini(struct target *target);

/* Adds a module for the caller to fill in. */
MUST_USE struct error *target_add_module(struct target *target, const char *path,
					 enum profile_module_kind kind, struct target_module **out);

MUST_USE struct error *target_use_binary(struct target *target, const char *path);

/* Opens and reads what these addresses need. Call it before they are asked about. */
MUST_USE struct error *target_prepare(struct target *target, const uint64_t *addrs, size_t count);

/* Where an address lies. */
struct place {
	uint64_t addr;
	const struct mapping *mapping; // NULL without one
	struct target_module *module;  // NULL without one
	uint64_t module_addr;	       // its elf_addr where there is a file
};

/* These three are safe on several threads. */
void target_locate(const struct target *target, uint64_t addr, struct place *place);

/* Sets the choice's address to the place's module_addr, and makes the choice. */
void target_ask(const struct target *target, const struct place *place, struct choice *choice);

/* Why the choice's outcome lacks a name or a line, if it does. The module remembers the worst. */
struct unknown_reason target_why_unknown(const struct target *target, const struct place *place,
					 const struct choice *choice);

struct unknown_reason target_module_why_unknown(struct target_module *module, enum lack lack);
