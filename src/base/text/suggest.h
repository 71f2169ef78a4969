/* The names most like one that was not found, for "did you mean". */
#pragma once

#include "base/error.h"

enum { NEAREST_COUNT = 3 };

/* Set `wanted`, zero the rest, and offer it every name. They must outlive it. */
struct nearest {
	const char *wanted;
	const char *names[NEAREST_COUNT];
	size_t distances[NEAREST_COUNT];
};

void nearest_offer(struct nearest *nearest, const char *name);

/* Adds the best names to the error, if any was offered. */
MUST_USE struct error *nearest_advise(const struct nearest *nearest, struct error *err);
