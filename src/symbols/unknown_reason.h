/* Why an address has no name or no line, and what the user can do about it.
 * docs/unknown.md describes each reason; programs depend on their spelling. */
#pragma once

#include "symbols/module.h"

struct unknown_reason {
	const char *reason; // for programs: "no-debug-info"; NULL if all is known
	const char *detail; // for people, to follow the module's name: "has no debug information"
	const char *cause;  // a message that goes with the detail, or NULL
	const char *advice; // may be NULL
};

/* What is missing. A missing name is the worse, so it is the larger. */
enum lack { LACKS_NOTHING, LACKS_LINE, LACKS_NAME };

/* Each gives the reason for what look-ups have been found to lack. The strings
 * live as long as the arguments. */
struct unknown_reason why_unknown_in_module(struct module *module, enum lack lack);
struct unknown_reason
why_unknown_after_maps(enum lack lack); // a module that only mapping files have named
struct unknown_reason why_unknown_in_vdso(enum lack lack);
struct unknown_reason why_unknown_in_kernel(enum lack lack, const char *kallsyms_problem);
struct unknown_reason why_unknown_in_generated_code(enum lack lack);
struct unknown_reason why_unknown_outside_mappings(enum lack lack);
struct unknown_reason why_unknown_outside_module(enum lack lack);
struct unknown_reason
why_unknown_outside_maps(enum lack lack); // when there is nothing but mapping files

/* For a module whose file could not be used: `why` is module_find's error. */
struct unknown_reason why_unknown_without_file(enum lack lack, const struct error *why);

/* Whether files that appear later can help, without a new recording. */
bool unknown_may_be_resolved(const char *reason);

/* Whether it is one for which the module's file was never read. */
bool unknown_is_missing_file(const char *reason);

/* Whether it says that code has no name, and not just no line or no file. */
bool unknown_is_about_names(const char *reason);

/* Whether even code with a name and a line may lack something: its inlined calls. */
bool unknown_is_damage(const char *reason);
