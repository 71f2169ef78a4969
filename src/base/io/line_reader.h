/* Whole lines from a descriptor, as they arrive. A file comes in large batches, and a program that
 * waits for the answer to each line gets it. */
#pragma once

#include "base/io/buffer.h"
#include "base/text/lines.h"

struct line_reader {
	int fd;
	struct buffer pending;
	size_t given; // how much of `pending` the last batch was
	bool at_end;
};

void line_reader_fini(struct line_reader *reader);

/* Waits for a line, then gives all that can be had without waiting again. They are valid until the
 * next call. The caller may write a terminator after each. */
MUST_USE struct error *line_reader_next(struct line_reader *reader, struct lines *out);
