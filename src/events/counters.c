#include "events/counters.h"

#include <errno.h>
#include <math.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>

#include "base/clock.h"
#include "events/machine.h"
#include "events/perf_open.h"

/* Where a value comes from. A thread can know two things of itself without perf_event. */
enum source { FROM_PERF_EVENT, FROM_THREAD_CLOCK, FROM_THREAD_SWITCHES };

/* The open descriptor of one term. */
struct slot {
	int fd;		 // -1 on a CPU of another kind
	uint32_t leader; // a slot, which may be this one
	struct reading now, before;
};

struct counter {
	const char *unavailable;
	enum event_domain domain;
	enum source source;
	uint32_t first_slot;
	struct reading sum; // of an event with several terms
};

struct counters {
	const struct event_list *events;
	enum counter_scope scope;
	uint32_t tid;
	int cpu;
	VEC(struct slot) slots;
	struct arena text;
	struct counter of[];
};

double reading_scaled(struct reading reading)
{
	if (reading.running_ns >= reading.enabled_ns)
		return (double)reading.value;
	if (!reading.running_ns)
		return NAN;
	return (double)reading.value * (double)reading.enabled_ns / (double)reading.running_ns;
}

static double counted_share(struct reading reading)
{
	if (!reading.running_ns)
		return 0;
	return MIN((double)reading.running_ns / (double)reading.enabled_ns, 1);
}

/* Adds up the terms of one kind of core, from *next on. They take their turns apart, so each is
 * scaled to the share of the time of the one that ran least, which is returned. */
static double add_kind(const struct event *event, const struct reading *terms, uint32_t *next,
		       double *value)
{
	uint32_t first = *next;
	double least_share = 1;
	for (; *next < event->term_count && event->terms[*next].cores == event->terms[first].cores;
	     ++*next)
		least_share = MIN(least_share, counted_share(terms[*next]));
	for (uint32_t i = first; i < *next && least_share > 0; i++)
		*value += (double)terms[i].value * event->terms[i].weight *
			  (least_share / counted_share(terms[i]));
	return least_share;
}

/* A thread is on one kind of core at a time, so the shares of the kinds add up. */
struct reading reading_of_terms(const struct event *event, const struct reading *terms)
{
	if (event->term_count <= 1)
		return terms[0];
	uint64_t enabled_ns = 0;
	for (uint32_t i = 0; i < event->term_count; i++)
		enabled_ns = MAX(enabled_ns, terms[i].enabled_ns);
	double share = 0, value = 0;
	for (uint32_t next = 0; next < event->term_count;)
		share += add_kind(event, terms, &next, &value);
	// A move from one kind to another loses a little time, in which nothing is counted.
	if (event->terms[0].cores && share > 0.99)
		share = 1;
	return (struct reading){.value = (uint64_t)(MAX(value, 0) + 0.5),
				.enabled_ns = enabled_ns,
				.running_ns = (uint64_t)((double)enabled_ns * share + 0.5)};
}

static void close_slots_from(struct counters *counters, uint32_t first)
{
	while (counters->slots.count > first)
		close_at(&counters->slots.items[--counters->slots.count].fd);
}

void counters_free(struct counters *counters)
{
	if (!counters)
		return;
	close_slots_from(counters, 0);
	vec_fini(&counters->slots);
	arena_fini(&counters->text);
	free(counters);
}

static bool starts_at_exec(const struct counters *counters)
{
	return counters->scope == COUNT_ONE_PROGRAM || counters->scope == COUNT_NEXT_EXEC ||
	       counters->scope == COUNT_EACH_EXIT;
}

static struct perf_event_attr attr_of(const struct counters *counters, uint32_t index,
				      uint32_t term, bool leads)
{
	const struct event *event = &counters->events->events.items[index];
	// A clock counts on in the kernel even when told not to, and then needs no permission.
	struct perf_event_attr attr =
		event_attr(&event->terms[term],
			   event_is_clock(event) ? EVENT_DOMAIN_USER : counters->of[index].domain);
	attr.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
	attr.disabled = leads;
	attr.enable_on_exec = leads && starts_at_exec(counters);
	attr.inherit = counters->scope == COUNT_THREAD_TREE || counters->scope == COUNT_NEXT_EXEC ||
		       counters->scope == COUNT_EACH_EXIT;
	if (counters->scope == COUNT_THIS_THREAD)
		attr.read_format |= PERF_FORMAT_GROUP;
	if (counters->scope == COUNT_EACH_EXIT) {
		attr.inherit_stat = attr.sample_id_all = 1;
		attr.sample_type = PERF_SAMPLE_TIME;
		attr.watermark = 1; // half of the ring
	}
	// The clock of all our records.
	attr.use_clockid = 1;
	attr.clockid = CLOCK_MONOTONIC;
	return attr;
}

static bool share_a_group(const struct counters *counters, const struct event *a,
			  const struct event *b)
{
	if (a->group || b->group)
		return a->group == b->group;
	return counters->scope == COUNT_THIS_THREAD && a->terms[0].type == PERF_TYPE_SOFTWARE &&
	       b->terms[0].type == PERF_TYPE_SOFTWARE;
}

static bool may_be_grouped(const struct event_term *a, const struct event_term *b)
{
	return a->cores == b->cores && a->weight && b->weight;
}

/* The slot that leads the term's group, or NO_INDEX if none is open yet. The kernel has no group
 * across kinds of core, so each kind gets its own. */
static uint32_t find_leader(const struct counters *counters, uint32_t index, uint32_t term)
{
	const struct event *events = counters->events->events.items;
	for (uint32_t i = 0; i <= index; i++) {
		const struct counter *other = &counters->of[i];
		if (other->unavailable || other->source != FROM_PERF_EVENT ||
		    !share_a_group(counters, &events[i], &events[index]))
			continue;
		for (uint32_t j = 0; j < (i < index ? events[i].term_count : term); j++)
			if (may_be_grouped(&events[i].terms[j], &events[index].terms[term]))
				return other->first_slot + j;
	}
	return NO_INDEX;
}

static struct error *open_term(struct counters *counters, uint32_t index, uint32_t term)
{
	const struct core_kind *cores = counters->events->events.items[index].terms[term].cores;
	if (counters->cpu >= 0 && !core_kind_has_cpu(cores, counters->cpu))
		return vec_push(&counters->slots, (struct slot){.fd = -1, .leader = NO_INDEX})
			       ? NULL
			       : error_no_memory();
	uint32_t leader = find_leader(counters, index, term);
	bool leads = leader == NO_INDEX;
	struct perf_event_attr attr = attr_of(counters, index, term, leads);
	if (!vec_reserve(&counters->slots, 1))
		return error_no_memory();
	int fd = perf_event_open_in_group(&attr, counters->tid, counters->cpu,
					  leads ? -1 : counters->slots.items[leader].fd);
	int errnum = errno;
	if (fd < 0 && (errnum == EINVAL || errnum == ENOSPC) && !leads &&
	    perf_event_probe(&attr, counters->tid) == 0)
		return error_new(ERROR_LIMIT, "the processor cannot count so many in one group");
	if (fd < 0)
		return perf_event_explain(&attr, counters->tid, errnum);
	counters->slots.items[counters->slots.count] =
		(struct slot){.fd = fd, .leader = leads ? counters->slots.count : leader};
	counters->slots.count++;
	return NULL;
}

/* What it did there could only be guessed. */
static bool may_run_uncounted(const struct event *event, uint32_t tid)
{
	cpu_set_t allowed[MACHINE_MOST_CPUS / CPU_SETSIZE] = {0};
	sched_getaffinity((pid_t)tid, sizeof(allowed), allowed);
	for (int cpu = 0; cpu < MACHINE_MOST_CPUS; cpu++)
		if (CPU_ISSET_S(cpu, sizeof(allowed), allowed) && !event_term_on(event, cpu))
			return true;
	return false;
}

static struct error *open_terms(struct counters *counters, uint32_t index)
{
	const struct event *event = &counters->events->events.items[index];
	if (event->unavailable)
		return error_new(ERROR_UNSUPPORTED, "%s", event->unavailable);
	if (event_is_kernel_only(event) && event->domain == EVENT_DOMAIN_USER)
		return error_new(ERROR_UNSUPPORTED, "it happens only in the kernel's domain");
	if (event->only_cpus && may_run_uncounted(event, counters->tid))
		return error_new(
			ERROR_UNSUPPORTED,
			"only some cores have it; begin the command line with 'taskset -c %s'",
			event->only_cpus);
	for (uint32_t term = 0; term < event->term_count; term++)
		TRY(open_term(counters, index, term));
	return NULL;
}

static enum event_domain choose_domain(const struct event *event, bool may_enter_kernel)
{
	if (event_is_clock(event))
		return EVENT_DOMAIN_ALL;
	if (event->domain != EVENT_DOMAIN_PERMITTED)
		return event->domain;
	return may_enter_kernel || event_is_kernel_only(event) ? EVENT_DOMAIN_ALL
							       : EVENT_DOMAIN_USER;
}

static enum source other_source(const struct counters *counters, const struct event *event)
{
	if (counters->scope != COUNT_THIS_THREAD)
		return FROM_PERF_EVENT;
	if (event_is_software(event, PERF_COUNT_SW_CONTEXT_SWITCHES) &&
	    event->domain != EVENT_DOMAIN_USER)
		return FROM_THREAD_SWITCHES;
	return event_is_clock(event) ? FROM_THREAD_CLOCK : FROM_PERF_EVENT;
}

static struct error *open_event(struct counters *counters, uint32_t index, bool may_enter_kernel)
{
	const struct event *event = &counters->events->events.items[index];
	struct counter *counter = &counters->of[index];
	counter->domain = choose_domain(event, may_enter_kernel);
	counter->first_slot = counters->slots.count;
	AUTO(error_free) struct error *err = open_terms(counters, index);
	if (!err || err->code == ERROR_NO_MEMORY)
		return TAKE(err);
	close_slots_from(counters, counter->first_slot);
	counter->source = other_source(counters, event);
	if (counter->source != FROM_PERF_EVENT)
		return NULL;
	counter->unavailable = arena_strdup(&counters->text, err->message);
	return counter->unavailable ? NULL : error_no_memory();
}

struct error *counters_open(const struct event_list *events, enum counter_scope scope,
			    uint32_t where, struct counters **out)
{
	uint32_t count = events->events.count;
	AUTO(counters_free)
	struct counters *counters = calloc(1, sizeof(*counters) + count * sizeof(struct counter));
	if (!counters)
		return error_no_memory();
	*counters = (struct counters){.events = events,
				      .scope = scope,
				      .tid = scope == COUNT_EACH_EXIT ? 0 : where,
				      .cpu = scope == COUNT_EACH_EXIT ? (int)where : -1};
	bool may_enter_kernel = perf_event_may_enter_kernel();
	for (uint32_t i = 0; i < count; i++)
		TRY(open_event(counters, i, may_enter_kernel));
	for (uint32_t i = 0; i < counters->slots.count && !starts_at_exec(counters); i++)
		if (counters->slots.items[i].leader == i)
			ioctl(counters->slots.items[i].fd, PERF_EVENT_IOC_ENABLE, 0);
	*out = TAKE(counters);
	return NULL;
}

const char *counters_unavailable(const struct counters *counters, uint32_t event)
{
	return counters->of[event].unavailable;
}

enum event_domain counters_domain(const struct counters *counters, uint32_t event)
{
	return counters->of[event].domain;
}

int counters_fd(const struct counters *counters, uint32_t event, uint32_t term)
{
	const struct counter *counter = &counters->of[event];
	if (counter->unavailable || counter->source != FROM_PERF_EVENT)
		return -1;
	return counters->slots.items[counter->first_slot + term].fd;
}

static bool read_words(int fd, void *words, size_t size)
{
	// Unlike read(), this is no point of cancellation, and callers may hold a lock.
	ssize_t got = syscall(SYS_read, fd, words, size);
	if (got >= 0 && (size_t)got != size)
		errno = EBADF;
	return (size_t)got == size;
}

static bool read_group(struct counters *counters, uint32_t leader)
{
	struct slot *slots = counters->slots.items;
	uint32_t members = 0;
	for (uint32_t i = leader; i < counters->slots.count; i++)
		members += slots[i].leader == leader;
	enum { ENABLED = 1, RUNNING, VALUES };
	uint64_t words[VALUES + members];
	if (!read_words(slots[leader].fd, words, sizeof(words)))
		return false;
	for (uint32_t i = leader, at = VALUES; i < counters->slots.count; i++)
		if (slots[i].leader == leader)
			slots[i].now =
				(struct reading){words[at++], words[ENABLED], words[RUNNING]};
	return true;
}

static bool read_slot(struct counters *counters, uint32_t index)
{
	struct slot *slot = &counters->slots.items[index];
	if (counters->scope != COUNT_THIS_THREAD)
		return read_words(slot->fd, &slot->now, sizeof(slot->now));
	return slot->leader != index || read_group(counters, index);
}

/* Summed interval by interval, since a sum that is scaled as a whole could shrink. */
static struct reading advance_sum(struct counter *counter, const struct event *event,
				  struct slot *slots)
{
	struct reading terms[EVENT_MAX_TERMS] = {0};
	for (uint32_t i = 0; i < event->term_count; i++) {
		reading_add_between(&terms[i], slots[i].before, slots[i].now);
		slots[i].before = slots[i].now;
	}
	reading_add_between(&counter->sum, (struct reading){0}, reading_of_terms(event, terms));
	return counter->sum;
}

static uint64_t thread_switches(void)
{
	struct rusage usage = {0};
	getrusage(RUSAGE_THREAD, &usage);
	return usage.ru_nvcsw + usage.ru_nivcsw;
}

static struct reading reading_of(struct counters *counters, uint32_t index)
{
	struct counter *counter = &counters->of[index];
	const struct event *event = &counters->events->events.items[index];
	if (counter->unavailable)
		return (struct reading){0};
	if (counter->source == FROM_THREAD_CLOCK)
		return (struct reading){.value = clock_read(CLOCK_THREAD_CPUTIME_ID)};
	if (counter->source == FROM_THREAD_SWITCHES)
		return (struct reading){.value = thread_switches()};
	struct slot *slots = &counters->slots.items[counter->first_slot];
	return event->term_count == 1 ? slots->now : advance_sum(counter, event, slots);
}

bool counters_read(struct counters *counters, struct reading *readings)
{
	for (uint32_t i = 0; i < counters->slots.count; i++)
		if (!read_slot(counters, i))
			return false;
	for (uint32_t i = 0; i < counters->events->events.count; i++)
		readings[i] = reading_of(counters, i);
	return true;
}
