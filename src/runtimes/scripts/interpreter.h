/* What an interpreter's folder offers: it recognises its own file, and reads a thread's frames.
 *
 * An interpreter runs its frames in runs, one for each call of its native evaluation function. It
 * tells where a run belongs by an anchor: the address of anything that this call keeps on the
 * native stack. That needs no symbols, and it also shows which thread the frames are of. */
#pragma once

#include "base/error.h"
#include "binary/elf_image.h"

struct script_walk;

struct address_range {
	uint64_t start, end;
};

/* One build of an interpreter, and the first member of its own struct. Read-only once open. */
struct interpreter {
	const struct interpreter_ops *ops;
	char title[32];			// "Python 3.12.1"
	bool is_known;			// otherwise its frames are never read
	struct address_range evaluator; // ELF addresses, of the function that every run is in

	// Set by interpreters.h.
	struct address_range code;
	struct script_functions *functions;
};

struct interpreter_ops {
	/* Leaves *out NULL for any other file. The result is released with free(). */
	struct error *(*open)(const struct elf_image *image, struct interpreter **out);

	/* Gives the walk its frames. The memory is untrusted: false if it makes no sense. */
	bool (*read)(const struct interpreter *interpreter, struct script_walk *walk);

	/* For what `read` has left in the walk's `cache`. */
	void (*free_cache)(void *cache);
};
