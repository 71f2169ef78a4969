/* An export on its way to a stream. It is put together in memory and goes out in blocks, since
 * stdio costs more for each small piece than all the rest of an export. */
#pragma once

#include <stdio.h>

#include "base/error.h"
#include "base/io/buffer.h"

enum { OUTPUT_BLOCK = 64 << 10 };

struct output {
	FILE *stream;
	struct buffer text; // what has not yet gone out
};

/* Does not flush. */
void output_fini(struct output *output);

/* Fails if memory ran out or the stream has failed, so that an export stops at a full disk. */
MUST_USE struct error *output_flush(struct output *output);

/* Flushes if a block has gathered. */
MUST_USE static inline struct error *output_pass_on(struct output *output)
{
	return output->text.size < OUTPUT_BLOCK ? NULL : output_flush(output);
}
