/* A terminal of its own for a program whose output must keep off ours for a while. The program
 * buffers as on any terminal. What it writes waits in a temporary file, and is then passed on. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/error.h"
#include "base/io/buffer.h"

struct held_output {
	int our_fd, their_fd; // the ends of the terminal
	int file_fd;	      // -1 once the output is passed on as it comes
	uint64_t size;
	struct buffer unwritten; // what the file had no room for
};

/* The terminal is like that of our standard output. */
MUST_USE struct error *held_output_open(struct held_output *held);
void held_output_close(struct held_output *held);

/* In a forked child: starts a session, and puts the new terminal in place of the old in the
 * standard streams. */
void held_output_adopt(struct held_output *held);

/* Takes what is waiting, or some of it. False if nothing was. */
bool held_output_take(struct held_output *held);

/* Appends the end of what it holds, up to so many bytes. */
void held_output_tail(const struct held_output *held, size_t most, struct buffer *out);

/* Writes all that it holds to our standard output, and from now on what it takes. */
void held_output_release(struct held_output *held);

/* Passes on the rest. If a child of the program still has the terminal, a process stays to do so.
 */
void held_output_finish(struct held_output *held);
