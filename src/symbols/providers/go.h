/* Names, lines and inline chains from the table that every Go program carries. */
#pragma once

#include "base/error.h"
#include "symbols/provider.h"

struct module;

/* *out is NULL if the module has no Go code. */
MUST_USE struct error *go_provider_open(struct module *module, struct provider **out);
