/* The executable mappings of one process image, as they are now.
 *
 * The kernel reports no munmap, so a mapping lasts until another covers it.
 * Samples and mappings arrive in the order of time, which gives each sample
 * the mappings of its own moment. */
#pragma once

#include "base/containers/vec.h"
#include "base/error.h"

struct interpreter;
struct jit_code;
struct module;

struct mapping {
	uint64_t start, end;   // run-time addresses
	uint64_t bias;	       // run-time address minus link address; 0 in anonymous memory
	struct module *module; // borrowed; NULL for anonymous memory and a file that cannot be read
	uint64_t file_offset;  // of `start`
	uint32_t module_id;    // the owner's number for what is mapped
	uint32_t serial;       // and for this mapping, which the pieces that are left of it share
	bool is_anonymous;
};

/* Whether an address stands for the same code in both. */
static inline bool mapping_means_the_same(const struct mapping *a, const struct mapping *b)
{
	return a->module_id == b->module_id && a->bias == b->bias;
}

struct address_space {
	struct {
		struct mapping *items;
		uint32_t count;
	} mappings; // sorted and disjoint
	/* They lie within this, with room on both sides, since mmap goes down and most else up. */
	struct mapping *room;
	size_t room_size;
	/* Never 0, and unique across spaces. It changes when an address that was mapped
	 * takes on another meaning, but not when a hole is filled: cache no misses by it. */
	uint64_t generation;
	/* Code of files that other memory has taken the place of, and may be a copy of. */
	VEC(struct mapping) covered;
	uint32_t covered_checks; // since the last was added
	struct jit_code *jit;	 // borrowed; NULL unless the process announces generated code
	int pid;		 // whose memory holds its generated code; 0 if that cannot be read
	/* Borrowed; NULL unless it has one whose frames we read. */
	const struct interpreter *interpreter;
	uint64_t interpreter_bias;
};

void address_space_init(struct address_space *space);
void address_space_fini(struct address_space *space);

/* Gives an initialized space the mappings of its parent. */
MUST_USE struct error *address_space_inherit(struct address_space *space,
					     const struct address_space *parent);

/* Adds a mapping, in place of whatever it overlaps. An empty one changes nothing. */
MUST_USE struct error *address_space_map(struct address_space *space, const struct mapping *added);

/* Whether adding the mapping would change nothing. */
bool address_space_has(const struct address_space *space, const struct mapping *mapping);

/* Takes a new generation, for code that changed within a mapping. */
void address_space_invalidate(struct address_space *space);

/* The index of the first mapping that ends above the address, or the count. */
uint32_t address_space_search(const struct address_space *space, uint64_t runtime_addr);

/* NULL in a hole. Valid until the space changes. */
const struct mapping *address_space_find(const struct address_space *space, uint64_t runtime_addr);
