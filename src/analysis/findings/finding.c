#include "analysis/findings/finding.h"

#include "analysis/source/own_code.h"

enum { LEAST_PERCENT = 5, LEAST_SAMPLES = 20, MOST_PLACES = 4 };

static finding_rule *const rules[] = {
	find_region_losses, find_serial_stretches, find_uneven_threads,
	find_mpi_losses,    find_oversubscription, find_io,
	find_locks,	    find_page_faults,	   find_unoptimised_code,
	find_scalar_loops,  find_other_waits,	   find_unseen_time,
};

void findings_fini(struct findings *findings)
{
	vec_fini(&findings->list);
	vec_fini(&findings->hints);
	arena_fini(&findings->texts);
}

bool finding_matters(const struct findings *findings, uint64_t stake)
{
	const struct run_time *time = findings->time;
	return stake >= time->elapsed / 100 * LEAST_PERCENT &&
	       stake >= LEAST_SAMPLES * MAX(time->view->event.period, NS_PER_MS);
}

struct error *findings_add(struct findings *findings, struct finding finding)
{
	if (!finding_matters(findings, finding.stake))
		return NULL;
	return finding.text && finding.advice && vec_push(&findings->list, finding)
		       ? NULL
		       : error_no_memory();
}

struct error *findings_hint(struct findings *findings, const char *text)
{
	return text && vec_push(&findings->hints, text) ? NULL : error_no_memory();
}

const char *finding_function(const struct findings *findings, uint32_t location)
{
	const struct profile *profile = findings->time->view->profile;
	return location == NO_INDEX
		       ? "unknown code"
		       : profile_text(profile, profile_function_at(profile, location)->name);
}

const struct wait_site *finding_wait(const struct findings *findings, const struct place *place,
				     unsigned kinds)
{
	const struct profile *profile = findings->time->view->profile;
	vec_each(site, &findings->waits->brief)
		if (kinds >> site->kind & 1 && site->location != NO_INDEX &&
		    locations_share_function(profile, site->location, place->location))
			return wait_site_weight(site) >= place->weight / 3 ? site : NULL;
	return NULL;
}

static struct error *describe_place(struct findings *findings, const struct places *places,
				    const struct place *place, finding_describer *describe,
				    struct finding *out)
{
	struct own_call call = own_code_call(findings->time->view->profile, place->stack);
	out->location = place->location;
	out->caller = call.location == place->location ? call.caller : NO_INDEX;
	return describe(findings, places, place, out);
}

struct error *findings_add_places(struct findings *findings, struct places *places,
				  finding_describer *describe)
{
	TRY(places_sum(places));
	uint32_t count = findings->list.count;
	for (uint32_t i = 0; i < MIN(places->list.count, MOST_PLACES); i++) {
		const struct place *place = &places->list.items[i];
		struct finding finding = {0};
		if (finding_matters(findings, place->weight))
			TRY(places_stake(places, place, &finding.stake));
		if (finding_matters(findings, finding.stake))
			TRY(describe_place(findings, places, place, describe, &finding)
				    ?: findings_add(findings, finding));
	}
	struct finding all = {0};
	if (findings->list.count > count || !finding_matters(findings, places->whole / 2))
		return NULL;
	TRY(places_stake(places, NULL, &all.stake));
	if (!finding_matters(findings, all.stake / 2))
		return NULL;
	TRY(describe_place(findings, places, places->list.items, describe, &all));
	all.text =
		all.text
			? FINDING_TEXT(
				  findings,
				  "%s; that is the largest of %u such places, which are counted together",
				  all.text, places->list.count)
			: NULL;
	return findings_add(findings, all);
}

struct error *findings_add_kinds(struct findings *findings, unsigned kinds,
				 finding_describer *describe)
{
	uint64_t weight = 0;
	for (enum time_kind kind = 0; kind < TIME_KIND_COUNT; kind++)
		weight += kinds >> kind & 1 ? findings->time->in_kind[kind] : 0;
	if (!finding_matters(findings, weight))
		return NULL;
	SCOPED(places_fini) struct places places = {.time = findings->time};
	TRY(places_choose(&places, kinds));
	return findings_add_places(findings, &places, describe);
}

static int by_stake(const void *left, const void *right)
{
	const struct finding *a = left, *b = right;
	return COMPARE(b->stake, a->stake) ?: COMPARE(a->kind, b->kind) ?: strcmp(a->text, b->text);
}

struct error *findings_search(struct findings *findings)
{
	for (size_t i = 0; i < COUNT_OF(rules); i++)
		TRY(rules[i](findings));
	vec_sort(&findings->list, by_stake);
	return NULL;
}
