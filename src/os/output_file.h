/* The file that a recording goes to. It is opened before the program starts,
 * so that a fault shows early, and what it held is kept until the program runs. */
#pragma once

#include <stdbool.h>

#include "base/bytes.h"
#include "base/error.h"

struct output_file {
	char *path;	     // NULL until it is open
	char *absolute_path; // as it was then
	int fd;
	bool is_new, is_begun;
	bool is_stream; // standard output or error goes to it too
};

/* One that exists is no error. */
MUST_USE struct error *output_file_make_folder(const char *path);

/* A folder with an unused name after `program`, in this one. *out is the caller's to free. */
MUST_USE struct error *output_file_make_unused_folder(const char *program, char **out);

/* `wanted` is a file to create or replace. If it is a folder or NULL, the file
 * gets an unused name after `program`. One that another Sonde is writing is refused. */
MUST_USE struct error *output_file_open(struct output_file *file, const char *wanted,
					const char *program);

/* An unused name after `stem`, with no lock: thousands of ranks may share the file system. */
MUST_USE struct error *output_file_open_in_folder(struct output_file *file, const char *folder,
						  const char *stem);
MUST_USE struct error *output_file_open_in_memory(struct output_file *file);
MUST_USE struct error *output_file_open_stdout(struct output_file *file);

/* Drops the old contents. */
MUST_USE struct error *output_file_begin(struct output_file *file);

/* Whether it still begins with `start` and has that size, as far as can be told. */
bool output_file_is_intact(const struct output_file *file, struct bytes start, uint64_t size);

/* Leaves it, and goes on in a new file beside it or, failing that, wherever one can be made. */
MUST_USE struct error *output_file_start_over(struct output_file *file);

/* A file that was deleted meanwhile, as by `make clean`, is put back, or else elsewhere. `path` is
 * then where it is, also if it was moved, and the user has been told. */
MUST_USE struct error *output_file_close(struct output_file *file);

/* Removes a file that we created and never began. */
void output_file_fini(struct output_file *file);
