/* Compressed output. A gzip file is one member or several, and only several can be made at once. */
#pragma once

#include <stdbool.h>
#include <stdio.h>

#include "base/bytes.h"
#include "base/error.h"

/* Writes `plain` as one member or, if it `may_split`, as many that are made on all cores. */
MUST_USE struct error *gzip_write(struct bytes plain, bool may_split, FILE *stream);
