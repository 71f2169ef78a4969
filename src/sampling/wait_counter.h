/* Counts one thread's waits by their place.
 *
 * The records of switches tell of every wait and its length, but only a wait that a tick finds has
 * a stack. Among waits of like length, that one is a fair draw. So it counts for itself, and for
 * those that were missed since the last. Under the stop sampler there are no such records, or they
 * tell of its own stops too: there only what is seen is counted, as a lower bound. */
#pragma once

#include "recorder/raw_wait.h"
#include "sampling/sampler.h"

enum { WAIT_LENGTH_CLASSES = 16 };

/* Set `leader`, and zero the rest. */
struct wait_counter {
	uint32_t leader;  // of its process; 0 if it is that itself
	uint64_t read_at; // the owner sets this when it has the present wait's stack

	// Private.
	uint64_t began_at, ended_at;
	bool is_counted; // the present wait
	bool was_cut;	 // the last one that was read, by a stop of ours
	uint32_t missed[WAIT_LENGTH_CLASSES];
};

void wait_counter_begin(struct wait_counter *counter, uint64_t time);
void wait_counter_end(struct wait_counter *counter, const struct sampler_host *host, uint64_t time);

/* Fills in the figures for a sample of the latest wait, in which the thread slept until `time`. */
void wait_counter_report(struct wait_counter *counter, const struct sampler_host *host,
			 uint64_t time, struct raw_wait *wait);

void wait_counter_forget_missed(struct wait_counter *counter);
