/* A stream that appends to a buffer. Unlike open_memstream's, which drops bytes without a word, its
 * lack of memory shows: in the buffer's `failed`. */
#pragma once

#include <stdio.h>

#include "base/io/buffer.h"

/* NULL without memory. The buffer is complete once the stream is closed. */
FILE *buffer_open_stream(struct buffer *buffer);
