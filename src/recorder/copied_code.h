/* Code that a program has copied out of its file, to the same address, in order
 * to run it from huge pages. The kernel no longer names the file there.
 *
 * The address only says which file it may be. A page is given back to the file
 * if it holds the file's very bytes, and otherwise counts as generated code. */
#pragma once

#include "recorder/module_registry.h"
#include "recorder/nearby_files.h"

typedef VEC(struct mapping) mapping_list;

/* For a RAW_MAP of memory that is no ELF file, before the space gets it. Adds to space->covered. */
MUST_USE struct error *copied_code_expect(struct nearby_files *nearby,
					  struct module_registry *registry,
					  struct address_space *space,
					  const struct raw_event *event);

/* Appends the parts of space->covered that are copies, for the caller to map. What is still blank
 * stays there for a later call, since the program may be about to fill it. */
MUST_USE struct error *copied_code_confirm(struct address_space *space, mapping_list *out);
