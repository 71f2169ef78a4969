/* One process's resident bytes by the stack that first touched them, at its peak and at its end.
 *
 * A peak is known only when it has passed, and nothing can be read after an exit. So the owners of
 * the pages are kept up to date all along, and copied at each new peak. They need a check only when
 * the size has drifted from what the touches add up to, as when memory is freed. */
#pragma once

#include "recorder/recorder.h"
#include "sampling/memory/allowance.h"
#include "sampling/memory/page_check.h"

enum { FIRST_TOUCH_EVENTS = 2 };

enum process_origin { ORIGIN_EXEC, ORIGIN_FORK, ORIGIN_ATTACH };

/* Who had the memory at one moment. */
struct memory_snapshot {
	touch_list touches;
	uint64_t size, file_rest;
	uint64_t time;
	bool is_stale; // more was freed than a check had told of
};

struct first_touch {
	enum process_origin origin;
	struct page_owners owners;
	struct page_account account;
	struct memory_snapshot peak;
	uint64_t looked_at, check_at;
	bool is_unreadable;
};

/* Appends the two events. */
MUST_USE struct error *first_touch_describe(struct profile *profile);

void first_touch_init(struct first_touch *memory, enum process_origin origin);
void first_touch_fini(struct first_touch *memory);

MUST_USE struct error *first_touch_add(struct first_touch *memory, struct touch touch,
				       const struct raw_sample *fault);

/* Takes a reading, and the recording's peak so far. The touches up to its time must have been
 * added. Without an allowance for checks, it makes one whatever the cost. */
MUST_USE struct error *first_touch_look(struct first_touch *memory, uint32_t pid,
					struct resident_size size, uint64_t peak_size,
					uint64_t time, struct allowance *checks);

/* Gives the touches their stacks, from recorder_settle_touches. */
void first_touch_settle(struct first_touch *memory, const activity_list *stacks);

struct first_touch_ending {
	uint64_t time;
	uint64_t peak;
	bool is_peak_final; // or else the touches since the last look may have raised it
	uint32_t thread;    // for the bytes without a stack
	uint16_t first_event;
};

/* Writes the samples of both events. The touches must be settled. */
MUST_USE struct error *first_touch_write(struct first_touch *memory,
					 struct first_touch_ending ending, struct profile *profile,
					 struct recorder *recorder);
