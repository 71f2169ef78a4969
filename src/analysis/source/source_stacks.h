/* Turns the stacks that the machine had into those that the programmer wrote.
 *
 * - An interpreter's own frames give their time to the script's function.
 * - The body of an OpenMP region is one frame with the function that it was written in, and the
 *   runtime's unnamed code is called by what it does.
 * - A jump from a function to a piece of itself is no call, nor is one between the layers of
 *   one MPI function. */
#pragma once

#include "analysis/view.h"

/* Adds the stacks that differ to the profile. Gives the new row of each old one, for the caller to
 * free, or NULL if none differs. With `is_native` no runtime's frames are left out. Every frame
 * must have a location. */
struct error *source_stacks_make(struct profile *profile, bool is_native, view_regions *regions,
				 uint32_t **out);
