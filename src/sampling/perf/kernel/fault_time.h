/* Estimates the time in page faults.
 *
 * One event counts faults as they start, and another as they end. Both sample at the same period,
 * and so mark the two ends of one fault, which stands for all of that period. A fault that fails or
 * needs the disk puts a thread's two counts out of step. From then on it gets the usual duration.
 */
#pragma once

#include "recorder/raw_event.h"

enum { FAULT_TIME_PERIOD = 401, FAULT_TIME_SLOTS = 256 };

/* Zeroed, it is ready. */
struct fault_time {
	struct {
		uint32_t tid;
		uint64_t data_addr, at;
	} started[FAULT_TIME_SLOTS]; // by thread
	uint64_t usual_ns;
};

/* `cpu_ns` is the thread's CPU time at the event. */
void fault_time_start(struct fault_time *faults, const struct raw_event *event, uint64_t cpu_ns);

/* Gives the weight of the event. */
uint64_t fault_time_end(struct fault_time *faults, const struct raw_event *event, uint64_t cpu_ns);
