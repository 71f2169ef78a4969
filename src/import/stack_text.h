/* What the text formats of stacks have in common: comments, and stray lines that are counted. */
#pragma once

#include <inttypes.h>

#include "base/text/lines.h"

struct bad_lines {
	uint64_t count, first;
};

static inline void bad_lines_add(struct bad_lines *bad, const struct lines *lines)
{
	if (!bad->count++)
		bad->first = lines->number;
}

bool stack_text_is_comment(struct bytes line);

/* Moves on to the next line that is no comment. It may be empty, and keeps its indentation. */
bool stack_text_next(struct lines *lines);

/* Puts the number of the line before an error, and passes NULL through. */
static inline struct error *stack_text_wrap(const struct lines *lines, struct error *err)
{
	return err ? error_wrap(err, "line %" PRIu64, lines->number) : NULL;
}

/* Whether at least half of the first lines that are not empty pass the test. */
bool stack_text_mostly(struct bytes text, bool (*passes)(struct bytes line));
