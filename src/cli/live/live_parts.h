/* The last few parts of a rotating recording, on their way from the recorder's process to the one
 * that shows them. Each is a file in memory, whose descriptor goes through a socket. */
#pragma once

#include "base/containers/vec.h"
#include "base/error.h"

/* In the recorder. `socket_fd` points to an int, to fit record_options.take_part. With an `fd` of
 * -1 it says that the recording has begun. */
MUST_USE struct error *live_parts_send(void *socket_fd, int fd);

struct live_part {
	int fd;
	char path[32];
};

/* Set the first two fields, and zero the rest. */
struct live_parts {
	int socket_fd;
	uint32_t most;
	VEC(struct live_part) parts; // the oldest first
	VEC(char *) paths;	     // theirs, to be loaded
	bool has_gap;		     // the latest part was not kept
	bool has_begun, has_ended;   // the recording, and the recorder's process
};

void live_parts_fini(struct live_parts *live);

/* When the socket is readable. With `keeps` false, a part is dropped. */
MUST_USE struct error *live_parts_receive(struct live_parts *live, bool keeps);

/* Writes them to one file with an unused name after `program`, and says so in the log. */
MUST_USE struct error *live_parts_save(const struct live_parts *live, const char *program);
