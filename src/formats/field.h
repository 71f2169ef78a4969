/* Untrusted text as one field of a line-based format. */
#pragma once

#include <stdio.h>

/* Writes \xNN for each byte of a control character or of bad UTF-8, for the characters in
 * `reserved`, and for a space at either end. Returns the number of characters written. */
size_t field_write(FILE *stream, const char *text, const char *reserved);
