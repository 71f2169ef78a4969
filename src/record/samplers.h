/* The samplers of one recording, behind one face. It chooses them, and decides
 * whose sample counts, so that no time is counted twice. */
#pragma once

#include "record/options.h"
#include "record/recorder.h"
#include "record/signal_relay.h"

struct samplers;

/* Sets up the best that is allowed here. `epoll_fd` will be readable when there is work. */
MUST_USE struct error *samplers_new(const struct record_options *options, struct recorder *recorder,
				    int epoll_fd, struct samplers **out);
void samplers_free(struct samplers *samplers);

/* Follows a process that has yet to exec. */
MUST_USE struct error *samplers_follow_launch(struct samplers *samplers, uint32_t pid);

/* Does whatever is due. */
MUST_USE struct error *samplers_work(struct samplers *samplers);

void samplers_pause(struct samplers *samplers, bool paused);

/* The CPU time of all that was followed while sampling was on. */
uint64_t samplers_counted_ns(const struct samplers *samplers);

/* Takes the last samples. */
MUST_USE struct error *samplers_finish(struct samplers *samplers);

/* Says in the profile's run and event 0 how it is being sampled. */
MUST_USE struct error *samplers_describe(const struct samplers *samplers, struct profile *profile);
