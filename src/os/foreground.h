/* The terminal's foreground, for a program that makes itself a group leader, as `timeout` does.
 *
 * Started by a shell it would lead the foreground group already, and the call would change nothing.
 * Under us it leaves that group, and is stopped when it reads the terminal. So we lend it our
 * place. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

/* Whether we lead a group with a terminal, and seem to be alone in it. Ask while standard output
 * is still ours. */
bool foreground_may_be_lent(void);

/* Whether the terminal's foreground is this group. */
bool foreground_is(pid_t group);

/* If `from` has the foreground, gives it to `to`. SIGTTOU must be blocked. */
bool foreground_pass(pid_t from, pid_t to);
