/* Profiles the process that it lives in, with no signal and no tracing.
 *
 * The kernel copies registers and stacks into rings, as it does for `sonde record`, and one thread
 * of our own, which blocks every signal, unwinds them. All threads are followed, so that a library
 * is seen whoever opens it; a sample is kept only if its thread is switched on.
 *
 * The calls that take a sampler are safe on several threads, and concern the calling one. */
#pragma once

#include "perfsuite/config.h"
#include "profile/profile.h"

struct self_sampler;

/* The configuration must outlive the sampler. */
MUST_USE struct error *self_sampler_new(const struct ps_config *config, struct self_sampler **out);
void self_sampler_free(struct self_sampler *sampler);

MUST_USE struct error *self_sampler_switch_on(struct self_sampler *sampler);
void self_sampler_switch_off(struct self_sampler *sampler);

/* Drops the thread's samples. */
void self_sampler_forget(struct self_sampler *sampler);

/* Calls `use` with the profile of all threads, up to date and with its names. */
MUST_USE struct error *
self_sampler_lend(struct self_sampler *sampler,
		  struct error *(*use)(void *context, struct profile *profile), void *context);
