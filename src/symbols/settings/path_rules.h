/* Rules that say where source files are now, for code that was built elsewhere. */
#pragma once

#include "base/containers/arena.h"
#include "base/containers/vec.h"
#include "base/error.h"
#include "base/io/buffer.h"

struct path_rule {
	const char *from, *to; // neither ends with a slash
};

/* Zeroed, there are none. */
struct path_rules {
	VEC(struct path_rule) rules;
	struct arena text;
};

/* `rule` is OLD=NEW, two folders. */
MUST_USE struct error *path_rules_add(struct path_rules *rules, const char *rule);
void path_rules_fini(struct path_rules *rules);

/* Applies the rule with the longest OLD that holds `path`, the earliest of equals.
 * Returns `path` itself if none does, as when either is NULL, and otherwise the
 * text of `scratch`. A path that is already under that rule's NEW stays as it is. */
const char *path_rules_apply(const struct path_rules *rules, const char *path,
			     struct buffer *scratch);
