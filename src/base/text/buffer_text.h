/* Numbers and untrusted strings, appended to a buffer as text. These are the
 * fast counterparts of printf and json_string. */
#pragma once

#include "base/io/buffer.h"

void buffer_put_decimal(struct buffer *buffer, uint64_t value);

/* With 0x, in lower case. */
void buffer_put_hex(struct buffer *buffer, uint64_t value);

/* A JSON string, or null for NULL. */
void buffer_put_json(struct buffer *buffer, const char *text);
