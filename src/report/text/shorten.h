/* Fits names into columns. All of these take printable UTF-8, and count a character as a column. */
#pragma once

#include <stddef.h>

size_t shorten_width(const char *text);

/* The text after its first `columns`. */
const char *shorten_advance(const char *text, size_t columns);

/* These shorten in place, to at most `width`. */
typedef void shortener(char *text, size_t width);

/* Gives up the least telling parts of a C++ or Rust name first: nested template arguments, then
 * parameters, then all template arguments, then outer scopes, and the class last. */
void shorten_name(char *text, size_t width);

/* A chain is one name or more. Between two are an arrow and, on each side of it, this byte, which
 * no printable name has. */
enum { CHAIN_BLANK = 1, CHAIN_JOINT = 3 };

/* Shortens the names, and then leaves out the last ones. It leaves plain blanks. */
void shorten_chain(char *text, size_t width);

/* The least width at which a name keeps its class, or a chain its first two. */
size_t shorten_least_width(const char *text);

void shorten_start(char *text, size_t width);
void shorten_end(char *text, size_t width);
