/* Fits names into columns. All of these take printable UTF-8, and count a character as a column. */
#pragma once

#include <stddef.h>

size_t shorten_width(const char *text);

/* The text after its first `columns`. */
const char *shorten_advance(const char *text, size_t columns);

/* These shorten in place, to at most `width`. */
typedef void shortener(char *text, size_t width);

/* Gives up the least telling parts of a C++ or Rust name first: nested template arguments, then
 * parameters, then all template arguments, then outer scopes. */
void shorten_name(char *text, size_t width);

void shorten_start(char *text, size_t width);
void shorten_end(char *text, size_t width);
