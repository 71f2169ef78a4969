/* Work that the leader of an OpenMP team does alone. It is charged with the idleness that it
 * causes, to the outermost function that leads to no region. */
#include "analysis/findings/finding.h"
#include "analysis/source/own_code.h"
#include "base/containers/huge_pages.h"
#include "base/text/figure.h"

enum { MOST_STRETCHES = 4 };

/* Gives a flag for each name. */
static struct error *find_callers_of_regions(const struct findings *findings, bool *names)
{
	const struct profile *profile = findings->time->view->profile;
	AUTO(free) bool *leads = huge_pages_calloc(profile->stacks.count, sizeof(bool));
	if (!leads)
		return error_no_memory();
	const uint32_t *region_of = findings->regions->of_stack;
	for (uint32_t i = profile->stacks.count; i--;) {
		struct profile_stack stack = profile->stacks.items[i];
		if (stack.parent == NO_INDEX || region_of[stack.parent] ||
		    !(leads[i] || region_of[i]))
			continue;
		leads[stack.parent] = true;
		for (uint32_t link = profile->frames.items[stack.frame].location;
		     leads[i] && link != NO_INDEX; link = profile->locations.items[link].caller)
			names[profile_function_at(profile, link)->name] = true;
	}
	vec_each(region, &findings->time->view->regions)
		if (region->location != NO_INDEX)
			names[profile_function_at(profile, region->location)->name] = true;
	return NULL;
}

static struct error *charge_stretches(const struct findings *findings, struct places *places)
{
	const struct run_time *time = findings->time;
	const struct profile *profile = time->view->profile;
	AUTO(free) bool *leads = huge_pages_calloc(profile->strings.count, sizeof(bool));
	AUTO(free) uint32_t *stretch = huge_pages_calloc(profile->stacks.count, sizeof(uint32_t));
	TRY(leads && stretch ? find_callers_of_regions(findings, leads) : error_no_memory());
	for (uint32_t i = 0; i < profile->stacks.count; i++) {
		struct profile_stack stack = profile->stacks.items[i];
		stretch[i] = stack.parent == NO_INDEX ? NO_INDEX : stretch[stack.parent];
		if (findings->regions->of_stack[i])
			places->of_stack[i] = NO_INDEX;
		if (stack.parent == NO_INDEX || findings->regions->of_stack[i])
			continue;
		// Only a frame with code of the user's own has changed that of its stack.
		bool looks = stretch[i] == NO_INDEX && time->own[i] != time->own[stack.parent];
		for (uint32_t link = time->own[i]; looks && link != NO_INDEX;
		     link = profile->locations.items[link].caller)
			if (!leads[profile_function_at(profile, link)->name] &&
			    own_code_rank(profile, profile->locations.items[link].function))
				stretch[i] = link;
		if (places->of_stack[i] != NO_INDEX && stretch[i] != NO_INDEX)
			places->of_stack[i] = stretch[i];
	}
	return NULL;
}

static struct error *add_stretch(struct findings *findings, uint32_t location, uint64_t weight,
				 const char *where)
{
	const struct regions *regions = findings->regions;
	uint32_t idle = regions->largest_team - 1;
	uint64_t alone = (uint64_t)((double)weight / regions->team_count);
	const char *text =
		FINDING_TEXT(findings, "one thread works %s for %s, while %u other%s idle", where,
			     figure_ns(alone).text, idle, idle == 1 ? " is" : "s are");
	return findings_add(
		findings,
		(struct finding){
			.kind = FINDING_SERIAL,
			.stake = alone / regions->largest_team * idle,
			.location = location,
			.caller = NO_INDEX,
			.text = text,
			.advice = "Put this work into a parallel region too, or make it shorter.",
			.options = "--tree"});
}

struct error *find_serial_stretches(struct findings *findings)
{
	if (findings->regions->largest_team < 2)
		return NULL;
	SCOPED(places_fini)
	struct places places = {.time = findings->time, .threads = findings->regions->is_leader};
	TRY(places_choose(&places, TIME_BIT(TIME_COMPUTING) | TIME_BIT(TIME_SYSTEM)));
	TRY(charge_stretches(findings, &places));
	TRY(places_sum(&places));
	uint32_t count = findings->list.count;
	for (uint32_t i = 0; i < MIN(places.list.count, MOST_STRETCHES); i++)
		TRY(add_stretch(findings, places.list.items[i].location,
				places.list.items[i].weight, "here"));
	return findings->list.count > count || !places.list.count
		       ? NULL
		       : add_stretch(findings, places.list.items[0].location, places.whole,
				     "here and in smaller stretches");
}
