/* Demangles each name once. It knows names by their address, so it must not be
 * used after a provider whose names it has seen is freed. Thread-safe. */
#pragma once

#include "base/error.h"
#include "symbols/provider.h"

struct name_cache;

MUST_USE struct error *name_cache_new(struct name_cache **out);
void name_cache_free(struct name_cache *cache);
DEFINE_AUTO(name_cache_free, struct name_cache)

/* demangle_symbol's result, which lives as long as the cache and `name` do.
 * Without memory it is `name` itself. */
const char *name_cache_symbol(struct name_cache *cache, const char *name);

/* The same, but what cannot be demangled whole stays mangled, as in other tools. */
const char *name_cache_whole_symbol(struct name_cache *cache, const char *name);

/* The same for the best of a frame's names; NULL if it has none. */
const char *name_cache_frame(struct name_cache *cache, const struct symbol_frame *frame);

/* A message if memory has ever lacked, or NULL. */
const char *name_cache_problem(const struct name_cache *cache);
