/* The process of `sonde top` that has the terminal. Its child records, and launches the program. */
#pragma once

#include "cli/live/live_parts.h"
#include "cli/options/view_options.h"
#include "os/held_output.h"
#include "sampling/options.h"

struct live_screen {
	const struct record_options *recording;
	struct filter filter;
	pid_t recorder; // it leads the program's process group
	struct live_parts parts;
	struct held_output output;
};

/* Shows the parts until the user leaves or the recording ends, passes the program's output on, and
 * waits for the recorder. Sets the invocation's exit status and signal. */
MUST_USE struct error *live_screen_run(struct live_screen *live, struct invocation *invocation);
