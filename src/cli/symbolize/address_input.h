/* Addresses as people type them and tools print them: hexadecimal, with or
 * without 0x, one or several to a line. */
#pragma once

#include "base/bytes.h"
#include "base/containers/arena.h"
#include "base/containers/id_map.h"
#include "base/error.h"

/* A batch. Input that is no address keeps its place in it. Zeroed, it is empty. */
struct address_batch {
	VEC(uint64_t) addrs;
	struct id_map bad_by_place; // to indices into bad_inputs
	VEC(const char *) bad_inputs;
	struct arena text;
};

void address_batch_fini(struct address_batch *batch);

/* Adds the addresses of a line or, if it holds anything else, the line as one bad input. A
 * blank line or a comment (#) adds nothing, but a frame of a backtrace adds its address, which
 * is within `binary` if that is not NULL. False without memory. */
MUST_USE bool address_batch_add(struct address_batch *batch, struct bytes line, const char *binary);

/* What stood at a place if it was no address, or NULL. */
const char *address_batch_bad_input(const struct address_batch *batch, size_t place);
