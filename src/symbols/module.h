/* A module is one ELF file, with its debug file and the providers that both
 * hold. Making one costs an allocation: everything else is opened when an
 * address first needs it, and a failure is remembered and not tried again.
 *
 * All functions but module_free are safe on several threads. Whatever they
 * return, the strings of an answer too, lives as long as the module. */
#pragma once

#include "binary/elf_image.h"
#include "symbols/choice.h"
#include "symbols/settings/settings.h"

struct module;

/* Takes the image, also on failure. The settings are copied, but what they
 * point to must outlive the module; NULL stands for the defaults. */
MUST_USE struct error *module_new(struct elf_image *image, const struct symbol_settings *settings,
				  struct module **out);
MUST_USE struct error *module_open(const char *path, const struct symbol_settings *settings,
				   struct module **out);

void module_free(struct module *module);
DEFINE_AUTO(module_free, struct module)

struct elf_image *module_image(const struct module *module);
const struct symbol_settings *module_settings(const struct module *module);

/* The separate debug file. NULL if none is found, or if the image has its own DWARF. */
struct elf_image *module_debug_image(struct module *module);

/* A hint that these addresses will be looked up. It may use all cores. */
void module_prepare(struct module *module, const uint64_t *elf_addrs, size_t count);

/* Enters the module's providers in a choice whose address is an elf_addr. */
void module_ask(struct module *module, struct choice *choice);

/* The same as a choice of its own. False if nothing is known of the address. */
bool module_lookup(struct module *module, uint64_t elf_addr, unsigned lookup_flags,
		   struct symbol_answer *answer);

/* Whether anything that gives source lines is at hand. */
bool module_has_lines(struct module *module);

/* The first damage that look-ups have met, or NULL. */
const char *module_problem(struct module *module);

/* Why the first debug file that was found would not do, or NULL. */
const char *module_refusal(struct module *module);

/* Fails with ERROR_NOT_FOUND if a file that the module has mapped was truncated or overwritten.
 * Any answer may then be wrong, so ask after its strings have been copied, and before they are
 * shown or stored. Costs a system call for each mapped file. */
MUST_USE struct error *module_check_unchanged(struct module *module);
