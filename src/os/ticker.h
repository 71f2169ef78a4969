/* A timer whose ticks come once a period on average, each at a random moment,
 * so that they cannot fall into step with a program's own. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/error.h"

// Ticks that come faster would leave the recorder no time for anything else.
#define TICKER_SHORTEST_NS UINT64_C(200000)

struct ticker {
	int fd; // -1 for one that never ticks
	uint64_t period_ns, due_at;
};

/* Each tick makes its own descriptor readable, and `epoll_fd` unless that is -1. */
MUST_USE struct error *ticker_open(struct ticker *ticker, uint64_t period_ns, int epoll_fd);
void ticker_close(struct ticker *ticker);

/* Stops it or, as it is when opened, lets it run. */
void ticker_run(struct ticker *ticker, bool runs);

/* True once for each tick. */
bool ticker_is_due(struct ticker *ticker);
