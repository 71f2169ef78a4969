/* What the rows of a report are: functions, lines, files, modules, threads, processes, ranks or
 * commands.
 *
 * A profile can have many rows for what a person sees as one thing, such as a function that is
 * inlined here and called there. Groups join those. They are numbered in the order of their names,
 * so that breaking ties by number gives the same output however the profile was put together. */
#pragma once

#include "base/containers/id_map.h"
#include "profile/profile.h"

enum group_by {
	GROUP_BY_FUNCTION,
	GROUP_BY_LINE,
	GROUP_BY_FILE,
	GROUP_BY_MODULE,
	GROUP_BY_THREAD,
	GROUP_BY_PROCESS,
	GROUP_BY_RANK,
	GROUP_BY_COMMAND, // all processes of one name
};

/* The words for those, ending with NULL. */
extern const char *const group_by_names[];

static inline bool group_by_is_code(enum group_by by)
{
	return by <= GROUP_BY_MODULE;
}

/* Whether a group is a function, or a line of one. */
static inline bool group_by_is_function(enum group_by by)
{
	return by == GROUP_BY_FUNCTION || by == GROUP_BY_LINE;
}

enum group_kind {
	GROUP_REAL,
	GROUP_STATE, // "[blocked: futex]" and the like
	GROUP_GAP,   // "[cut: REASON]", which stands for the unknown rest of a stack
};

/* Strings live as long as both the profile and the groups. */
struct group {
	const char *name;   // for a line, its function's
	const char *module; // its last part; NULL where there is none
	const char *file;   // NULL if unknown; for a function, of its declaration
	uint32_t line;	    // 0 if unknown; likewise
	enum group_kind kind;
	uint32_t row; // one of its functions; or its module, thread, rank or one of its processes;
		      // or NO_INDEX
};

/* By its module, which the two states in the kernel share. */
bool group_is_state(const struct group *group, enum profile_state state);

static inline bool group_is_wait(const struct group *group)
{
	return group_is_state(group, PROFILE_STATE_BLOCKED) ||
	       group_is_state(group, PROFILE_STATE_RUNNABLE);
}

struct groups {
	enum group_by by;
	VEC(struct group) list;
	uint32_t *of;	    // the group of each location, or when not grouping code, of each thread
	struct id_map gaps; // of each enum stack_end
	struct arena names;
};

/* Every frame must have a location. */
struct error *groups_init(struct groups *groups, const struct profile *profile, enum group_by by);
void groups_fini(struct groups *groups);
