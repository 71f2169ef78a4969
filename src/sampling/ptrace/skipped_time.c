#include "sampling/ptrace/skipped_time.h"

#include "base/clock.h"
#include "sampling/permissions.h"

static const struct {
	const char *reason, *why;
} reasons[SKIP_REASON_COUNT] = {
	[SKIP_CHILDREN] =
		{"skipped-children",
		 "a thread other than the main one had children, whose SIGCHLD could then have cut another thread's system call"},
	[SKIP_WAIT] = {"skipped-wait",
		       "that could have kept another thread's wait from timing out"},
	[SKIP_LEAK_CHECKER] = {"leak-sanitizer", "that could have broken LeakSanitizer"},
	[SKIP_32_BIT] = {"skipped-32-bit",
			 "the system calls of a 32-bit program cannot be repaired after a stop"},
	[SKIP_NOT_ALLOWED] = {"skipped-not-traced", "they could not be traced"},
};

struct error *skipped_time_add_notes(const struct skipped_time *skipped, uint64_t least_ns,
				     struct recorder *recorder)
{
	for (size_t i = 0; i < SKIP_REASON_COUNT; i++)
		if (skipped->ns[i] >= least_ns)
			TRY(recorder_note(
				recorder, reasons[i].reason,
				"record with --sampler auto, where perf_event is allowed",
				"%.3f s of CPU time was not sampled: threads were not stopped, since %s",
				(double)skipped->ns[i] / NS_PER_SECOND, reasons[i].why));
	return NULL;
}

struct error *skipped_time_note_refusal(struct recorder *recorder, uint32_t tid,
					uint32_t own_tracer, bool *is_lasting)
{
	SCOPED(buffer_fini) struct buffer buffer = {0};
	uint64_t tracer =
		procfs_status_number(procfs_read(tid, "status", &buffer), "TracerPid:", 10, 0);
	AUTO(error_free) struct error *why = permission_for_stop(tid);
	struct procfs_stat stat;
	*is_lasting = (why || (tracer && tracer != own_tracer)) && procfs_stat_of(tid, &stat) &&
		      !stat.is_exiting;
	if (!*is_lasting)
		return NULL;
	return recorder_note(recorder, "not-traced", "", "%s (%u) could not be traced: %s",
			     stat.name, tid, why ? why->message : "a debugger has it");
}
