/* The -p of the commands that attach to running processes. */
#pragma once

#include "cli/framework/options.h"
#include "os/procfs.h"

/* Takes commas, as from `pgrep -d,`, or white space, as from pidof. */
MUST_USE struct error *pid_option_parse(const text_list *lists, pid_list *out);
