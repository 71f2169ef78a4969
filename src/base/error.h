/* Errors that carry their context.
 *
 * A fallible function returns NULL on success. Each layer wraps an error with
 * what only it knows, and only the command line prints one. The caller owns a
 * returned error. None of these functions fails: without memory they yield
 * the static error of error_no_memory(). */
#pragma once

#include "base/cleanup.h"
#include "base/macros.h"

enum error_code {
	ERROR_OTHER,
	ERROR_NO_MEMORY,
	ERROR_SYSTEM,	   // a system call failed: see errnum
	ERROR_USAGE,	   // the command line is wrong
	ERROR_NOT_FOUND,   // no such file, section or name
	ERROR_DAMAGED,	   // the input breaks the rules of its format
	ERROR_UNSUPPORTED, // the input is valid, but not something that we read
	ERROR_LIMIT,	   // the input is past a stated limit
};

struct error {
	enum error_code code;
	int errnum; // of the system call that failed, or 0
	char *message;
};

__attribute__((returns_nonnull))
MUST_USE PRINTF_LIKE(2, 3) struct error *error_new(enum error_code code, const char *format, ...);

/* "FORMAT: strerror(errnum)". */
__attribute__((returns_nonnull))
MUST_USE PRINTF_LIKE(2, 3) struct error *error_system(int errnum, const char *format, ...);

__attribute__((returns_nonnull)) MUST_USE struct error *error_no_memory(void);

/* "FORMAT: message". Takes err over, and passes NULL through. */
MUST_USE PRINTF_LIKE(2, 3) struct error *error_wrap(struct error *err, const char *format, ...);

/* "message; FORMAT", to say what to do. Takes err over, and passes NULL through. */
MUST_USE PRINTF_LIKE(2, 3) struct error *error_advise(struct error *err, const char *format, ...);

void error_free(struct error *err);
DEFINE_AUTO(error_free, struct error)

/* For work that goes on after a failure: keeps the first error and frees the rest. */
static inline void error_keep_first(struct error **first, struct error *err)
{
	if (*first)
		error_free(err);
	else
		*first = err;
}

/* Returns from the calling function if `call` gives an error. */
#define TRY(call)                              \
	do {                                   \
		struct error *tried_ = (call); \
		if (tried_)                    \
			return tried_;         \
	} while (0)
