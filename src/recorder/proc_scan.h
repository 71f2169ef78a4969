/* Tells of tasks that already exist, from /proc, in the events that the kernel
 * would have sent had we been listening. */
#pragma once

#include "recorder/recorder.h"

/* A thread, with its name, and its process if it is the leader. */
MUST_USE struct error *proc_scan_announce_thread(uint32_t pid, uint32_t tid, struct raw_sink sink);

struct proc_scan {
	const struct recorder *known;
	struct raw_sink sink;
	/* Either may be NULL. Called with sink.context for each new thread, once it has been
	 * announced. */
	struct error *(*follow)(void *context, uint32_t pid, uint32_t tid);
	/* Brings `known` up to date with the threads that followed ones have started. */
	struct error *(*catch_up)(void *context);
};

/* Announces and follows the threads of one process that are not known yet, and its mappings. */
MUST_USE struct error *proc_scan_process(const struct proc_scan *scan, uint32_t pid);

/* Announces and follows a process's threads and all its descendants, but for
 * ourselves, and then their mappings. It looks until it finds nothing new. */
MUST_USE struct error *proc_scan_process_tree(const struct proc_scan *scan, uint32_t pid);

/* For when the kernel's records have been missed: announces what known processes have executed,
 * mapped and started since. */
MUST_USE struct error *proc_scan_again(const struct proc_scan *scan);
