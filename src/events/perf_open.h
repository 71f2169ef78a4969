/* Opening perf events, and saying why the kernel would not. */
#pragma once

#include <linux/perf_event.h>
#include <stdbool.h>
#include <stdint.h>

#include "base/error.h"

/* A software event that an ordinary user may open, on the clock of all our events. */
struct perf_event_attr perf_event_software(enum perf_sw_ids id);

/* A descriptor, or -1 with errno set. `cpu` is -1 for any. */
int perf_event_open_on(const struct perf_event_attr *attr, uint32_t tid, int cpu);

/* The same in the group of `leader_fd` unless that is -1. */
int perf_event_open_in_group(const struct perf_event_attr *attr, uint32_t tid, int cpu,
			     int leader_fd);

/* 0 if the event could be opened, else errno. */
int perf_event_probe(const struct perf_event_attr *attr, uint32_t tid);

bool perf_event_may_enter_kernel(void);
bool perf_event_has_hardware(void);
long perf_event_paranoid(void);

/* Whether our samples can have kernel addresses that other users cannot get. */
bool perf_event_is_privileged(void);

/* Why perf_event_open failed, and what would let it succeed. */
MUST_USE struct error *perf_event_refusal(int errnum);

/* The same for one event, which may have been refused for reasons of its own. */
MUST_USE struct error *perf_event_explain(const struct perf_event_attr *attr, uint32_t tid,
					  int errnum);

/* For all that runs on a CPU or, unless `cgroup_fd` is -1, for what of it is in that cgroup. */
int perf_event_open_on_cpu(const struct perf_event_attr *attr, int cgroup_fd, int cpu);
