/* `sonde symbolize --explain`: how an answer came about, one step a line. */
#pragma once

#include "base/io/buffer.h"
#include "process/target.h"
#include "symbols/names/name_cache.h"

struct step {
	const char *label, *text;
};

struct answer_steps {
	struct name_cache *names;
	VEC(struct step) steps;
	const char *winning_verdict;
	struct arena text;
	bool failed; // for lack of memory
};

void answer_steps_fini(struct answer_steps *steps);

/* Call before the choice is made. */
void answer_steps_watch(struct answer_steps *steps, struct choice *choice);

/* Appends indented lines, or a JSON member "explain" with a comma before it. */
void answer_steps_put(struct answer_steps *steps, const struct place *place,
		      const struct choice *choice, struct unknown_reason unknown, bool as_json,
		      struct buffer *out);
