/* The rest of a read or write that came back partly done.
 *
 * A call is only taken up again where the kernel would have gone on by itself: a write to a pipe,
 * but not a read from one. If it was short for a reason of its own, the next call meets that reason
 * and moves nothing. The rest is always one plain buffer or a tail of the program's own list, so
 * nothing has to be put into its memory. */
#pragma once

#include "arch/registers.h"

struct transfer_step {
	struct system_call call;
	uint64_t length_addr; // if not 0, the result adds to the `unsigned` there and not to the
			      // total
};

/* The next call, after `call` and those that followed it have given `done` in all. False if the
 * transfer is whole, or is not one to take up. */
bool transfer_next_step(uint32_t tid, const struct system_call *call, uint64_t done,
			struct transfer_step *out);

/* Whether it is a short peek that waits for all its bytes. That has taken nothing, and can only be
 * made again from the start. */
bool transfer_is_cut_peek(uint32_t tid, const struct system_call *call, uint64_t done);

/* A recvmmsg on a stream goes on to its next message even after a cut one. This moves the bytes to
 * where they would have been, and gives the number of messages that then hold any. */
uint64_t transfer_close_gaps(uint32_t tid, const struct system_call *call, uint64_t done);
