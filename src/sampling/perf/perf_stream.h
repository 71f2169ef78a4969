/* All that perf_event tells of a program, in the order of time: samples, with the registers and the
 * top of the stack as the kernel copied them, and its processes, threads and mappings. We are woken
 * at once for those, so that files are opened before they can be deleted. The program is never
 * touched. This owns the rings, the events and the readers. */
#pragma once

#include "sampling/perf/event_merge.h"
#include "sampling/perf/scouts.h"

struct perf_stream;

/* `epoll_fd` will be readable when there is something to deliver. */
MUST_USE struct error *perf_stream_new(const struct perf_options *options,
				       struct recorder *recorder, int epoll_fd,
				       struct perf_stream **out);
void perf_stream_free(struct perf_stream *stream);
DEFINE_AUTO(perf_stream_free, struct perf_stream)

/* As perf_events_attach; not after perf_stream_start_readers. */
MUST_USE struct error *perf_stream_attach(struct perf_stream *stream, uint32_t tid);
MUST_USE struct error *perf_stream_attach_to_cpus(struct perf_stream *stream, int cgroup_fd);

/* Hands over all that happened before the call. */
MUST_USE struct error *perf_stream_deliver(struct perf_stream *stream, struct queued_sink sink);

/* Gives a thread to each CPU that has come to need one. */
void perf_stream_start_readers(struct perf_stream *stream);

/* Only sampling pauses: processes and mappings are still followed. Both may be called again with
 * the same value, for a thread that was born during the change and missed it. */
void perf_stream_pause(struct perf_stream *stream, bool paused);
void perf_stream_preempt(struct perf_stream *stream, bool preempts);

/* Turns the scouts on or off, as they judge. */
void perf_stream_judge_scouts(struct perf_stream *stream, struct scouts *scouts, uint64_t now);

/* Probes a CPU for system calls, as cpu_reader_probe does. */
int perf_stream_probe(struct perf_stream *stream, int cpu, struct probe_pace pace);
struct call_sites *perf_stream_call_sites(struct perf_stream *stream);

/* After a tripwire's signal: opens rings on the CPUs that the program has spread to. *has_spread
 * says whether there were any, and so whether records have been missed. */
MUST_USE struct error *perf_stream_follow_to_new_cpus(struct perf_stream *stream, bool *has_spread);

struct perf_totals perf_stream_totals(const struct perf_stream *stream);
const struct ring_set *perf_stream_rings(const struct perf_stream *stream);
const struct perf_events *perf_stream_events(const struct perf_stream *stream);
