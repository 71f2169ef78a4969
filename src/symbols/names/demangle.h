/* Names as the source has them, from names as the linker has them: C++, Rust
 * (both manglings), and the module procedures of Fortran compilers. */
#pragma once

#include "base/error.h"
#include "base/io/buffer.h"
#include "symbols/names/demangler.h"
#include "symbols/provider.h"

/* Whether a name begins as a mangled one does. Cheap; it may still fail to demangle. */
bool demangle_applies(const char *name);

/* Appends the source's name for any symbol. It loses its version, and the marks
 * that compilers put on parts and copies of a function (.cold, .isra.0), so that
 * these count as that function, just as they do in debug information. */
void demangle_symbol(const char *name, struct buffer *out);

/* Demangles each name once. It knows names by their address, so it must not be
 * used after a provider whose names it has seen is freed. Thread-safe. */
struct name_cache;

MUST_USE struct error *name_cache_new(struct name_cache **out);
void name_cache_free(struct name_cache *cache);
DEFINE_AUTO(name_cache_free, struct name_cache)

/* demangle_symbol's result, which lives as long as the cache and `name` do.
 * Without memory it is `name` itself. */
const char *name_cache_symbol(struct name_cache *cache, const char *name);

/* The same for the best of a frame's names; NULL if it has none. */
const char *name_cache_frame(struct name_cache *cache, const struct symbol_frame *frame);

/* A message if memory has ever lacked, or NULL. */
const char *name_cache_problem(const struct name_cache *cache);
