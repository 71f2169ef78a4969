/* The backends of one recording, behind one face. It chooses them, by what was asked for and what
 * is allowed here, and passes each call and event to all. See sampler.h for what the calls mean. */
#pragma once

#include "sampling/sampler.h"

struct samplers;

/* The helper, if any, that has to be the launched program's parent. */
launch_guardian *samplers_guardian(const struct record_options *options);

/* Follows the launched program, if there is one, and describes the choice in the profile. */
MUST_USE struct error *samplers_new(const struct record_options *options, struct recorder *recorder,
				    struct profile *profile, struct launch *launch, int epoll_fd,
				    struct samplers **out);
void samplers_free(struct samplers *samplers);

/* Once the recorder can take samples: follows the running processes of the options. */
MUST_USE struct error *samplers_start(struct samplers *samplers);

void samplers_take_signal(struct samplers *samplers);
MUST_USE struct error *samplers_work(struct samplers *samplers);
uint64_t samplers_wake_at(const struct samplers *samplers);

/* Brings the recorder up to date, with waits that are still going on too. */
MUST_USE struct error *samplers_flush(struct samplers *samplers);

MUST_USE struct error *samplers_pause(struct samplers *samplers, bool paused);
MUST_USE struct error *samplers_finish(struct samplers *samplers);
struct sampled_time samplers_time(const struct samplers *samplers);
