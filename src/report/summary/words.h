/* The words of a summary, which its text, its JSON and the page share. */
#pragma once

#include "analysis/summary/summary.h"
#include "base/io/buffer.h"

/* For programs, and for people. */
struct term {
	const char *key, *title;
};

extern const struct term part_words[PART_COUNT], finding_words[FINDING_KIND_COUNT];

/* Of a location. Empty strings and 0 for NO_INDEX. */
struct source_place {
	const char *name, *file;
	uint32_t line;
};

struct source_place summary_place(const struct summary *summary, uint32_t row);

/* These replace what the buffer held. NULL without memory. */

/* The one sentence that answers "what bounds this run?". */
const char *summary_verdict(const struct summary *summary, struct buffer *out);
/* "imbalance in sweep (omp.c:22), called by phase_b" */
const char *summary_finding_title(const struct summary *summary, const struct finding *finding,
				  struct buffer *out);
/* `operand` is as for text.h. */
const char *summary_finding_command(const struct summary *summary, const struct finding *finding,
				    const char *operand, struct buffer *out);
