/* Makes a recording by perf_event hold all of the program's time. It stands in the merged stream,
 * and adds what the clock's samples leave out: time in the kernel, the beginnings of short tasks,
 * and waits for a CPU. */
#pragma once

#include "sampling/perf/perf_stream.h"
#include "sampling/sampler.h"

struct all_time;

/* Asks for the events that it needs. */
void all_time_plan(const struct sampler_host *host, struct perf_options *options);

/* *out is NULL if the recording has no use for it. The other functions accept that. */
MUST_USE struct error *all_time_new(const struct sampler_host *host,
				    const struct perf_options *options, struct perf_stream *stream,
				    struct all_time **out);
void all_time_free(struct all_time *all);

/* Each event, before the recorder has it. A sample must have its stack, and can get another weight,
 * or 0. It records those of probes and page faults itself. */
MUST_USE struct error *all_time_take(struct all_time *all, struct queued_event *queued);

MUST_USE struct error *all_time_follow(struct all_time *all, uint32_t pid, uint32_t tid);

/* For these three, all events up to `now` must have been taken. */
MUST_USE struct error *all_time_work(struct all_time *all, uint64_t now);
MUST_USE struct error *all_time_flush(struct all_time *all, uint64_t now);
MUST_USE struct error *all_time_pause(struct all_time *all, bool paused, uint64_t now);

/* When all_time_work is due. */
uint64_t all_time_wake_at(const struct all_time *all);
