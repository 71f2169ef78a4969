/* What a view's threads waited for, and where their I/O went: by calling line and by file.
 *
 * It needs a recording with --wall. One from before objects were recorded still has its blocked
 * time here, by line and call. */
#pragma once

#include "analysis/waits/wait_parts.h"

enum wait_precision {
	WAIT_UNCOUNTED, // `count` and `longest_ns` are not known
	WAIT_EXACT,
	WAIT_ESTIMATED,	  // the longest is that of the waits that were sampled
	WAIT_LOWER_BOUND, // both may be too small
};

/* One line's use of one object through one call. Its text lives as long as the profile. */
struct wait_site {
	/* The innermost in the user's own code; failing that, the innermost of all, or NO_INDEX. */
	uint32_t location;
	const char *call; // the system call, or NULL

	enum profile_object_kind kind; // see object_kinds.h, and profile_object_is_io()
	const char *name;	       // a path, a protocol or a lock's symbol; or NULL
	uint64_t address;	       // of a lock without a name, or 0

	uint64_t blocked_ns;
	uint64_t running_ns; // in the kernel; only for I/O

	uint64_t count, longest_ns; // of the times that a thread slept here
	enum wait_precision precision;

	/* The thread that held the mutex, or was joined, for the most of blocked_ns: for holder_ns.
	 * Its row is NO_INDEX if it was not recorded. */
	uint32_t holder_tid, holder_thread;
	uint64_t holder_ns;
	uint32_t holder_count; // of all such threads; 0 if none is known
};

static inline uint64_t wait_site_weight(const struct wait_site *site)
{
	return site->blocked_ns + site->running_ns;
}

typedef VEC(struct wait_site) wait_site_list;

/* Each list has the heaviest first. */
struct wait_sites {
	wait_site_list sites;
	/* The same for people. Where a line uses many objects, those that do not stand out are one
	 * site, named "(many)" or "(many files)": or else a line could hide among thousands. */
	wait_site_list brief;
	/* The sites of I/O, summed by object. Each has the location and call of its heaviest. */
	wait_site_list files;
};

/* `out` must be zeroed. It stays empty, at next to no cost, for a view without wall time. */
struct error *wait_sites_find(const struct view *view, struct wait_sites *out);
void wait_sites_fini(struct wait_sites *sites);

/* One site for each part, in their order. `out` must be zeroed. */
struct error *wait_sites_of_parts(const struct view *view, const wait_part_list *parts,
				  wait_site_list *out);

/* The site of `brief` that this one joins if it does not stand out, without figures. */
struct wait_site wait_site_among_many(const struct wait_site *site);
