/* The names most like one that was not found, for "did you mean". */
#pragma once

#include "base/error.h"

enum { SUGGESTION_COUNT = 3 };

/* Set `wanted`, zero the rest, and offer it every name. They must outlive it. */
struct suggestions {
	const char *wanted;
	const char *names[SUGGESTION_COUNT];
	size_t distances[SUGGESTION_COUNT];
};

void suggestions_offer(struct suggestions *nearest, const char *name);

/* Adds the best names to the error, if any was offered. */
MUST_USE struct error *suggestions_advise(const struct suggestions *nearest, struct error *err);
