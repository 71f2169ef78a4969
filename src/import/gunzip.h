/* gzip files, of one member or several. */
#pragma once

#include "base/error.h"
#include "base/io/buffer.h"

bool gzip_is(struct bytes file);

/* Fills an empty buffer with the contents, unless they exceed import_most_memory(). */
MUST_USE struct error *gunzip(struct bytes file, struct buffer *out);
