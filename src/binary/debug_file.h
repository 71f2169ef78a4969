/* Finds the separate file that holds an image's debug data.
 *
 * A path is only a hint. A candidate is taken when its build id is the one
 * wanted or, for files without one, when its CRC is the debug link's. */
#pragma once

#include "binary/elf_image.h"

/* Told of each path tried: `outcome` is "found" or why it would not do. */
typedef void debug_search_trace(void *context, const char *path, const char *outcome);

/* Zeroed, it searches this machine's /usr/lib/debug. */
struct debug_search {
	const char *const *debug_dirs; // searched first; an entry may also be a debug file itself
	size_t debug_dir_count;
	const char *sysroot;	   // a copy of another machine's files
	const char *root;	   // the root of another mount namespace, as in /proc/PID/root
	bool offline;		   // never ask the servers of DEBUGINFOD_URLS
	debug_search_trace *trace; // optional; may be called on any thread
	void *trace_context;
};

/* The image's debug file, for the caller to free, or NULL. One with DWARF is
 * preferred to one with only symbols. `refusal`, if given, receives the reason
 * why the first file that existed would not do, or is left alone. */
struct elf_image *debug_file_find(const struct elf_image *image, const struct debug_search *search,
				  struct error **refusal);

/* The file in which dwz put what `debug` shares with other debug files, for the
 * caller to free. *out is NULL, without an error, if there is no such sharing. */
MUST_USE struct error *debug_file_find_shared(const struct elf_image *debug,
					      const struct debug_search *search,
					      struct elf_image **out);

/* NULL if `candidate` is the debug file of `image`; otherwise why not, with both ids. */
MUST_USE struct error *debug_file_check(const struct elf_image *image,
					const struct elf_image *candidate);

bool debug_file_has_dwarf(const struct elf_image *image);

/* Tells the log and the trace of a path that was tried. */
void debug_search_note(const struct debug_search *search, const char *path, const char *outcome);
