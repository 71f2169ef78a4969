#include "events/known_terms.h"

#include <errno.h>
#include <stdio.h>
#include <sys/prctl.h>

#include "events/known_events.h"
#include "events/perf_open.h"
#include "events/pmu_events.h"
#include "os/sysfs.h"

/* Programs start with our length of vector, since an exec gives each the machine's default. */
static int32_t vector_bits(void)
{
	int setting = prctl(PR_SVE_GET_VL, 0, 0, 0, 0);
	return setting > 0 ? 8 * (setting & PR_SVE_VL_LEN_MASK) : 128;
}

static bool encode_term(const struct recipe_term *term, const struct core_kind *kind,
			struct event_term *out)
{
	*out = (struct event_term){.type = kind->type, .config = term->code};
	if (term->listed) {
		char name[2 * sizeof(kind->pmu)];
		snprintf(name, sizeof(name), "%s/%s/", kind->pmu, term->listed);
		AUTO(error_free) struct error *err = pmu_event_encode(PMU_FOLDER, name, out);
		if (err)
			return false;
	}
	out->weight = term->weight * (term->is_per_128_bits ? vector_bits() / 128 : 1);
	return true;
}

static bool follow_recipe(const struct recipe *recipe, const struct core_kind *kind,
			  struct known_terms *out)
{
	uint32_t count = 0;
	for (; count < RECIPE_MAX_TERMS && recipe->terms[count].weight; count++)
		if (!encode_term(&recipe->terms[count], kind, &out->terms[count]))
			return false;
	out->count = count;
	return true;
}

/* Zen's count of operations can grow faster than one counter does, so the kernel must join two. */
static bool needs_two_counters(const struct event_term *term, enum core_design design)
{
	enum { EVENT_BITS = 0xff, RETIRED_FLOPS = 0x03 };
	return design & CORE_ANY_ZEN && (term->config & EVENT_BITS) == RETIRED_FLOPS;
}

/* Linux does from 5.6, and so do some distributions' older kernels: in those a group has room for
 * only three such events on the six counters. */
static bool kernel_joins_counters(const struct event_term *term)
{
	if (strverscmp(sysfs_read("/proc/sys/kernel/osrelease").text, "5.6") >= 0)
		return true;
	struct perf_event_attr attr = event_attr(term, EVENT_DOMAIN_USER);
	attr.disabled = 1;
	AUTO(close) int leader = perf_event_open_on(&attr, 0, -1);
	attr.disabled = 0;
	AUTO(close) int second = perf_event_open_in_group(&attr, 0, -1, leader);
	AUTO(close) int third = perf_event_open_in_group(&attr, 0, -1, leader);
	AUTO(close) int fourth = perf_event_open_in_group(&attr, 0, -1, leader);
	return leader >= 0 && second >= 0 && third >= 0 && fourth < 0 && errno == EINVAL;
}

struct known_terms known_terms_on(const char *name, const struct core_kind *kind)
{
	struct known_terms found = {.unavailable = "Sonde knows no event of this processor for it"};
	enum core_design design = recipe_exists(name) ? core_kind_design(kind) : CORE_UNKNOWN;
	const struct recipe *recipe = recipe_find(name, design);
	if (recipe && follow_recipe(recipe, kind, &found)) {
		if (needs_two_counters(found.terms, design) && !kernel_joins_counters(found.terms))
			return (struct known_terms){.unavailable =
							    "on this processor it needs Linux 5.6"};
		return found;
	}
	const struct generic_event *generic = generic_event_of(name);
	if (generic)
		found.terms[found.count++] = generic_event_term(generic);
	return found;
}
