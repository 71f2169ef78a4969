/* Names as the source has them, from names as the linker has them: C++, Rust
 * (both manglings), D, OCaml, and the module procedures of Fortran compilers. */
#pragma once

#include "base/io/buffer.h"
#include "symbols/names/demangler.h"

/* Whether a name begins as a mangled one does. Cheap; it may still fail to demangle. */
bool demangle_applies(const char *name);

/* Appends the source's name for any symbol. It loses its version, and the marks
 * that compilers put on parts and copies of a function (.cold, .isra.0), so that
 * these count as that function, just as they do in debug information.
 *
 * Of a name that cannot be read whole, it gives the scoped name and a digest that keeps it apart
 * from its overloads: "ns::f(...) [#1f0a93c2]". Only then is the result false. */
bool demangle_symbol(const char *name, struct buffer *out);
