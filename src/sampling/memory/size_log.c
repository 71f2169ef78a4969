#include "sampling/memory/size_log.h"

static struct error *store(struct size_log *log, struct profile *profile, struct profile_size size)
{
	log->stored = size;
	log->stored_peak = MAX(log->stored_peak, size.bytes);
	return vec_push(&profile->sizes, size) ? NULL : error_no_memory();
}

struct error *size_log_flush(struct size_log *log, struct profile *profile)
{
	struct profile_size highest = log->highest;
	log->highest.bytes = 0;
	if (highest.bytes > log->stored_peak ||
	    (highest.bytes > log->stored.bytes && sizes_differ(highest.bytes, log->stored.bytes)))
		TRY(store(log, profile, highest));
	return sizes_differ(log->latest.bytes, log->stored.bytes) ? store(log, profile, log->latest)
								  : NULL;
}

struct error *size_log_add(struct size_log *log, struct profile *profile,
			   struct profile_size reading, uint64_t spacing_ns)
{
	log->peak = MAX(log->peak, reading.bytes);
	log->latest = reading;
	if (reading.bytes > log->highest.bytes)
		log->highest = reading;
	bool has_changed = sizes_differ(log->highest.bytes, log->stored.bytes) ||
			   sizes_differ(reading.bytes, log->stored.bytes);
	// A peak between two looks must not be left to stand for the time after it.
	bool is_due = reading.kind == PROFILE_SIZE_SEEN &&
		      (!log->stored.bytes || reading.time >= log->stored.time + spacing_ns);
	return has_changed && is_due ? size_log_flush(log, profile) : NULL;
}
