#include "sampling/perf/kernel/fault_time.h"

#include <sys/mman.h>
#include <unistd.h>

#include "base/clock.h"

void fault_time_start(struct fault_time *faults, const struct raw_event *event, uint64_t cpu_ns)
{
	__auto_type started = &faults->started[event->tid % FAULT_TIME_SLOTS];
	started->tid = event->tid;
	started->data_addr = event->sample.data_addr;
	started->at = cpu_ns;
}

static uint64_t time_own_faults(void)
{
	enum { PAGES = 64 };
	size_t page_size = getpagesize();
	volatile char *pages = mmap(NULL, PAGES * page_size, PROT_READ | PROT_WRITE,
				    MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (pages == MAP_FAILED)
		return 0;
	uint64_t began_ns = clock_read(CLOCK_THREAD_CPUTIME_ID);
	for (size_t page = 0; page < PAGES; page++)
		pages[page * page_size] = 1;
	uint64_t spent_ns = clock_read(CLOCK_THREAD_CPUTIME_ID) - began_ns;
	munmap((void *)pages, PAGES * page_size);
	return spent_ns / PAGES;
}

uint64_t fault_time_end(struct fault_time *faults, const struct raw_event *event, uint64_t cpu_ns)
{
	__auto_type started = &faults->started[event->tid % FAULT_TIME_SLOTS];
	bool is_paired = started->tid == event->tid && started->at <= cpu_ns &&
			 started->data_addr == event->sample.data_addr;
	started->tid = 0;
	if (!is_paired) {
		faults->usual_ns = faults->usual_ns ?: time_own_faults();
		return faults->usual_ns * FAULT_TIME_PERIOD;
	}
	uint64_t length_ns = cpu_ns - started->at;
	faults->usual_ns = (15 * (faults->usual_ns ?: length_ns) + length_ns) / 16;
	return length_ns * FAULT_TIME_PERIOD;
}
