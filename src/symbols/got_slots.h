/* What the loader puts into each slot of a file's global offset table. */
#pragma once

#include "base/containers/id_map.h"
#include "binary/elf_image.h"

/* Just one of these is set. */
struct got_slot {
	const char *name;	// of a symbol
	uint64_t resolver_addr; // of the function that chooses an indirect function
	uint64_t elf_addr;	// in the same file
};

/* Zeroed, it has none. */
struct got_slots {
	VEC(struct got_slot) list;
	struct id_map by_addr, by_index; // the second is of the PLT's relocations
};

/* The image must outlive them. False without memory. */
MUST_USE bool got_slots_read(const struct elf_image *image, struct got_slots *out);
void got_slots_fini(struct got_slots *slots);
