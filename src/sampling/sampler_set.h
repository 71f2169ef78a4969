/* The backends of one recording, behind one face. It chooses them, by what was asked for and what
 * is allowed here, and passes each call and event to all. See sampler.h for what the calls mean. */
#pragma once

#include "sampling/sampler.h"

struct sampler_set;

/* The helper, if any, that has to be the launched program's parent. */
parent_helper_main *sampler_set_parent_helper(const struct record_options *options);

/* Follows the launched program, if there is one, and describes the choice in the profile. */
MUST_USE struct error *sampler_set_new(const struct record_options *options,
				       struct recorder *recorder, struct profile *profile,
				       struct launch *launch, int epoll_fd,
				       struct sampler_set **out);
void sampler_set_free(struct sampler_set *samplers);

/* Once the recorder can take samples: follows the running processes of the options or, if it is
 * given, only these threads of theirs, which the recorder must know. */
MUST_USE struct error *sampler_set_start(struct sampler_set *samplers, const task_list *only);

void sampler_set_take_signal(struct sampler_set *samplers);
MUST_USE struct error *sampler_set_work(struct sampler_set *samplers);
uint64_t sampler_set_wake_at(const struct sampler_set *samplers);

/* Brings the recorder up to date, with waits that are still going on too. */
MUST_USE struct error *sampler_set_flush(struct sampler_set *samplers);

MUST_USE struct error *sampler_set_leave_profile(struct sampler_set *samplers);
MUST_USE struct error *sampler_set_enter_profile(struct sampler_set *samplers,
						 struct profile *profile);

MUST_USE struct error *sampler_set_pause(struct sampler_set *samplers, bool paused);
MUST_USE struct error *sampler_set_finish(struct sampler_set *samplers);
struct sampled_time sampler_set_time(const struct sampler_set *samplers);
