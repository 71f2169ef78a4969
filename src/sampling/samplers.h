/* The samplers of one recording, behind one face. It routes each event to all that need it.
 *
 * From samplers_work to samplers_settle, calls come from one tracer's thread: see
 * trace/tracer_thread.h. */
#pragma once

#include "os/launcher.h"
#include "sampling/sample_filter.h"

struct samplers;

/* Follows the launched program, if there is one. `epoll_fd` will be readable when there is work. */
MUST_USE struct error *samplers_new(struct screen *screen, struct launch *launch, int epoll_fd,
				    struct samplers **out);
void samplers_free(struct samplers *samplers);

/* Once the recorder can take samples: follows the running processes of the options. */
MUST_USE struct error *samplers_start(struct samplers *samplers);

/* For SIGCHLD and SIGNAL_FROM_DESCRIPTOR. */
void samplers_take_signal(struct samplers *samplers, const struct relayed_signal *signal);

/* Does whatever is due. */
MUST_USE struct error *samplers_work(struct samplers *samplers);

/* How long may pass before the next samplers_work if `epoll_fd` stays quiet. */
uint64_t samplers_patience_ns(const struct samplers *samplers);

/* Brings the recorder up to date, with waits that are still going on too. */
MUST_USE struct error *samplers_catch_up(struct samplers *samplers);

MUST_USE struct error *samplers_pause(struct samplers *samplers, bool paused);

bool samplers_want_new_tracer(const struct samplers *samplers);

/* Must come before the tracer's thread ends, whatever has failed. */
MUST_USE struct error *samplers_settle(struct samplers *samplers);

/* Takes the last samples. */
MUST_USE struct error *samplers_finish(struct samplers *samplers);

/* The CPU time of all that was followed while sampling was on. */
uint64_t samplers_counted_ns(const struct samplers *samplers);

/* Whether they work without perf_event. */
bool samplers_are_polling(const struct samplers *samplers);
