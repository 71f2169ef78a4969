/* The brackets in a demangled C++ or Rust name, told from what only looks like them, such as
 * "operator<<" and "->". All that shortens or matches names reads them through this. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#define ANONYMOUS_NAMESPACE "(anonymous namespace)"

struct name_token {
	size_t length;
	enum { TOKEN_TEXT, TOKEN_OPEN, TOKEN_CLOSE } kind;
};

/* The token at `at`, which is inside `name` and before its end. */
struct name_token name_token_at(const char *name, const char *at);

/* What follows the bracket that closes the one at `at`; NULL if none does. */
const char *name_after_group(const char *name, const char *at);

bool name_starts_word(const char *name, const char *at);
