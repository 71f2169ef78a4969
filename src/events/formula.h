/* Arithmetic over named values: numbers, + - * /, parentheses and abs().
 *
 * Event names hold hyphens, so a minus after a name needs a space before it. A name with other
 * signs in it than _ - . : goes in double quotes. */
#pragma once

#include "base/error.h"

enum { FORMULA_MAX_NAME = 255, FORMULA_MAX_DEPTH = 64 };

/* Gives the value of a name, or NaN. The name is valid only during the call. */
typedef double formula_lookup(void *context, const char *name);

/* Looks up every name, from left to right. *out is NaN if one of them is, or after a division by
 * zero. The only errors are those of syntax, which do not depend on the values. */
MUST_USE struct error *formula_evaluate(const char *formula, formula_lookup *lookup, void *context,
					double *out);
