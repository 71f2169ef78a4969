/* A finished jitdump as a source of names: each address has the last code that held it. */
#pragma once

#include "base/bytes.h"
#include "base/error.h"
#include "symbols/provider.h"

/* The bytes, which jitdump_recognize() accepts, are not kept. A dump without any
 * code is refused; damage further on is told by the provider's `problem`.
 * `name` is for messages. */
MUST_USE struct error *jitdump_provider_open(struct bytes dump, const char *name,
					     struct provider **out);
