/* gzip files, of one member or several. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"

bool gzip_is(struct bytes file);

/* Appends the contents, and refuses more than 2 GB of them. */
MUST_USE struct error *gunzip(struct bytes file, struct buffer *out);
