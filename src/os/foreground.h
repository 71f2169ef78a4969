/* The terminal's foreground, for a program that makes itself a group leader, as `timeout` does.
 *
 * Started by a shell it would lead the foreground group already, and the call would change nothing.
 * Under us it leaves that group, and is stopped when it uses the terminal. So we lend it our place:
 * at once if we are alone in our group, and in a pipeline to whichever side has to wait for it. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

struct foreground {
	bool may_be_lent; // we lead a group with a terminal
	bool is_shared;	  // with the rest of a pipeline, which may be a pager
};

/* Ask while standard output is still ours. */
struct foreground foreground_find(void);

/* Whether the terminal's foreground is this group. */
bool foreground_is(pid_t group);

/* These need SIGTTOU to be blocked, and say whether the foreground changed hands. The first lends
 * it to the group that `program` leads if that is due, and continues the group. */
bool foreground_lend(const struct foreground *foreground, pid_t program);
bool foreground_take_back(const struct foreground *foreground, pid_t program);
