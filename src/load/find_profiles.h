/* Which files the PROFILE operands of a command stand for. */
#pragma once

#include "load/input.h"

struct profile_paths {
	VEC(struct input) files;  // not yet read
	VEC(const char *) places; // the same, and the folders that they were found in
	const char *title;	  // for the head of a report
	struct arena names;
};

/* A folder stands for the .sonde files in it, or if it has none for its .xml files, in the order of
 * their names; no operand at all for the newest .sonde file in the current folder. Borrows the
 * operands. `out` must be zeroed. */
struct error *find_profiles(char *const *operands, size_t count, struct profile_paths *out);

/* Closes the inputs too. */
void profile_paths_fini(struct profile_paths *paths);
