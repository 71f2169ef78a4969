/* Untrusted text, made safe in memory. */
#pragma once

#include "base/io/buffer.h"

/* Appends what text_write_printable() would write: valid UTF-8 without control characters. */
void escape_printable(struct buffer *out, const char *text);
