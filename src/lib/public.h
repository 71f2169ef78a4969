/* What the parts of the public API share. */
#pragma once

#include <sonde/error.h>

#include "base/error.h"

/* A public error is an internal one under an opaque name. */
static inline struct sonde_error *public_error(struct error *err)
{
	return (struct sonde_error *)err;
}

/* Copies a caller's options, which begin with their size and may be NULL, into
 * our zeroed struct. Those of a later version are refused if they use what is new. */
MUST_USE struct error *public_options_read(const void *given, void *out, size_t out_size);
