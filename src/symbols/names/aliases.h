/* Several names for one piece of code: which to show, and whether they are one
 * function or several that the linker folded together. */
#pragma once

#include "base/containers/vec.h"
#include "symbols/names/demangle.h"
#include "symbols/names/name_cache.h"

/* Negative if a is the better name to show. It depends on the two symbols alone,
 * so the choice is the same in whatever order a linker lists them. */
int aliases_compare(const struct symbol *a, const struct symbol *b);

/* Shows the outermost function under its public name ("malloc") where debug
 * information has only the implementation's own ("__libc_malloc"). */
void aliases_prefer_public(struct symbol_answer *answer);

enum { MAX_ALIASES = 32 };

struct aliases {
	const char *names[MAX_ALIASES]; // demangled, distinct, and without the name shown
	uint32_t count;
	/* Some look like other functions rather than other spellings. A symbol table cannot
	 * prove that: an alias that the source gave an unrelated name looks the same. */
	bool folded;
};

/* The other names of an answer's outermost function, which must have a name. */
void aliases_list(const struct symbol_answer *answer, struct name_cache *names,
		  struct aliases *out);
