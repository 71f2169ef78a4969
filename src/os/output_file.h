/* The file that a recording goes to. It is opened before the program starts,
 * so that a fault shows early, and what it held is kept until the program runs. */
#pragma once

#include <stdbool.h>

#include "base/error.h"

struct output_file {
	char *path; // NULL until it is open
	int fd;
	bool is_new, is_begun;
	bool is_stream; // standard output or error goes to it too
};

/* One that exists is no error. */
MUST_USE struct error *output_file_make_folder(const char *path);

/* `wanted` is a file to create or replace. If it is a folder or NULL, the file
 * gets an unused name after `program`. */
MUST_USE struct error *output_file_open(struct output_file *file, const char *wanted,
					const char *program);
MUST_USE struct error *output_file_open_stdout(struct output_file *file);

/* Drops the old contents. */
MUST_USE struct error *output_file_begin(struct output_file *file);

MUST_USE struct error *output_file_close(struct output_file *file);

/* Removes a file that we created and never began. */
void output_file_fini(struct output_file *file);
