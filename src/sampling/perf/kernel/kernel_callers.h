/* Estimates whose the time in the kernel is, for a user whom the kernel does not let sample it.
 *
 * It turns the hits of probes and the ends of page faults into samples, and has each CPU probed as
 * often as its share of kernel time is worth. It belongs to the recorder's thread. */
#pragma once

#include "sampling/perf/cpu_time.h"
#include "sampling/perf/kernel/fault_time.h"
#include "sampling/perf/kernel/probe_survival.h"
#include "sampling/perf/perf_stream.h"

/* A CPU's recent time. The sums fade. */
struct cpu_load {
	double running_ns, kernel_ns, fault_ns, call_ns;
	uint64_t interval_ns; // between its probes; 0 for none
	bool is_hurried;
};

/* Set the first three fields, and zero the rest. */
struct kernel_callers {
	struct recorder *recorder;
	struct perf_stream *stream;
	const struct cpu_time *time;

	struct fault_time faults;
	struct probe_survival survival;
	VEC(struct cpu_load) loads; // by CPU
	struct id_map numbers;	    // of system calls, by their innermost frames
	struct task_id sleeper;	    // the latest to block
	uint64_t judged_at;
	double hurried_ns;
	bool is_probing;
	char numbered_call[32];
};

void kernel_callers_fini(struct kernel_callers *callers);

/* Each sample of the clock, and all time without a stack. */
MUST_USE struct error *kernel_callers_count(struct kernel_callers *callers,
					    const struct raw_event *event);

/* Each switch, and each notice of a probe. */
void kernel_callers_take_switch(struct kernel_callers *callers, const struct queued_event *queued);

/* For a sample of a probe or a page fault. It is to be recorded if it has a weight afterwards. */
MUST_USE struct error *kernel_callers_estimate(struct kernel_callers *callers,
					       struct queued_event *queued);

/* Sets the pace of each CPU's probes. */
MUST_USE struct error *kernel_callers_judge(struct kernel_callers *callers, uint64_t now,
					    bool must_stop);
