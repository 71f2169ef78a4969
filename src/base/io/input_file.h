/* An input that the user names: a file, a pipe, or "-" for standard input. Errors name it. */
#pragma once

#include "base/bytes.h"
#include "base/error.h"
#include "base/io/buffer.h"

struct input_file {
	const char *name;
	int fd;
	bool is_pipe;
	struct buffer start; // of a pipe: what has been peeked at
	uint64_t position;   // how much input_file_read has given
};

/* Borrows the path. The file needs input_file_close even if this fails. */
MUST_USE struct error *input_file_open(struct input_file *file, const char *path);
void input_file_close(struct input_file *file);

/* The first bytes of a pipe, up to so many. Only before either of the next two. */
MUST_USE struct error *input_file_peek(struct input_file *file, size_t size);

/* All of it, to be released with file_unmap. A pipe goes into memory, up to the limit. */
MUST_USE struct error *input_file_map(struct input_file *file, uint64_t pipe_limit,
				      struct bytes *out);

/* Appends the next `size` bytes, which is no less than was peeked at, or fewer at the end. */
MUST_USE struct error *input_file_read(struct input_file *file, size_t size, struct buffer *out);

/* An empty file that has no name, and lasts until it is closed and unmapped. */
MUST_USE struct error *file_open_in_memory(int *fd);
