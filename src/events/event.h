/* Events by name: perf's generic names, PAPI presets, raw codes (r01c2), the kernel's own
 * (msr/tsc/) and, through libpfm4, the CPU's native ones. Letter case does not matter.
 *
 * A name that means nothing is an error. One that means something which this machine lacks is an
 * event all the same, and says why it is unavailable. */
#pragma once

#include <linux/perf_event.h>

#include "base/containers/arena.h"
#include "base/containers/vec.h"
#include "base/error.h"
#include "events/core_kinds.h"
#include "profile/rows.h"

enum event_domain {
	EVENT_DOMAIN_USER,
	EVENT_DOMAIN_KERNEL,
	EVENT_DOMAIN_ALL,
	EVENT_DOMAIN_PERMITTED, // all if this user may count in the kernel, else user
};

/* "user", "kernel", "all", NULL. */
extern const char *const event_domain_names[];

enum { EVENT_MAX_TERMS = 12, EVENT_LIST_MAX = 128 };

/* One counter of the kernel's, each of whose counts stands for `weight` events. One of weight 0
 * only tells how long the thread was on its kind of core. */
struct event_term {
	uint64_t config, config1, config2;
	const struct core_kind *cores; // NULL unless it counts on one kind of several
	uint32_t type;
	int32_t weight;
};

struct event {
	const char *name; // without a domain, and in the usual letter case
	enum event_domain domain;
	enum profile_unit unit;
	uint32_t group;	     // neighbours with one number, other than 0, are counted together
	uint32_t term_count; // its value is their sum
	struct event_term terms[EVENT_MAX_TERMS]; // those of one kind of core are neighbours
	const char *only_cpus;	 // "0-15" if the others lack it, and the user has not chosen these
	const char *unavailable; // why it has no terms, else NULL
};

/* Zeroed, it is empty. */
struct event_list {
	VEC(struct event) events;
	struct arena text;
};

void event_list_fini(struct event_list *list);

/* Appends one event. A suffix of :u, :k or :uk overrides `domain`. An unknown name gives
 * ERROR_NOT_FOUND, with the nearest ones. */
MUST_USE struct error *event_list_add(struct event_list *list, const char *name,
				      enum event_domain domain);

/* Appends those of a list such as "task-clock,{cycles,instructions}:u", where braces make a group.
 * An event that is already there, outside any group, is not added again. */
MUST_USE struct error *event_list_parse(struct event_list *list, const char *text,
					enum event_domain domain);

/* Whether two names stand for one event, as cycles, cpu-cycles and PAPI_TOT_CYC do. */
bool event_names_match(const char *a, const char *b);

/* A line about a generic name or preset, for a preset in PAPI's words; else NULL. */
const char *event_description(const char *name);

/* The generic names and then the presets, from 0 on; NULL past the last. */
const char *event_known_name(size_t index);

/* What to open one of its terms with, in `domain`, which is not EVENT_DOMAIN_PERMITTED. */
struct perf_event_attr event_attr(const struct event_term *term, enum event_domain domain);

/* The first term that counts on that CPU, or NULL. */
const struct event_term *event_term_on(const struct event *event, int cpu);

/* Makes the attributes of an event that is no sum fit one CPU. Where that lacks the event they
 * give no samples, but still all other records. */
void event_attr_move_to(struct perf_event_attr *attr, const struct event *event, int cpu);

/* Whether some core needs several counters for it, so that it cannot be sampled. */
bool event_is_sum(const struct event *event);

/* task-clock or cpu-clock. */
bool event_is_clock(const struct event *event);

bool event_is_software(const struct event *event, enum perf_sw_ids id);

/* Whether it happens only inside the kernel, so that the user domain would always read zero. */
bool event_is_kernel_only(const struct event *event);

/* The length of a name without its :u, :k or :uk. If it has one, that is stored in *domain. */
size_t event_name_split(const char *name, enum event_domain *domain);
