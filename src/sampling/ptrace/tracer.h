/* The process that does all the tracing, for a recorder that asks it to (see protocol.h).
 *
 * If a tracer died halfway through finishing a transfer, the program would send data twice. So this
 * one is small, has a name and a process group of its own, and outlives the recorder for as long as
 * any thread needs it. */
#pragma once

#include "os/launcher.h"

/* Starts one beside the program. Call it before any thread starts. The descriptor is the caller's,
 * and closing it lets the tracer end. */
MUST_USE struct error *tracer_start(pid_t *pid, int *control_fd);

/* Its main function. Under Yama it has to be the program's parent, and so is a helper. */
parent_helper_main tracer_serve;
