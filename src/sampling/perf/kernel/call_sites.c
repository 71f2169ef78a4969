#include "sampling/perf/kernel/call_sites.h"

#include <math.h>

#include "base/turns.h"
#include "sampling/perf/kernel/site_search.h"

enum { MOST_USED_SITES = 128, MOST_MISSES = 8 };

/* A site's share of the time is a mean that fades by so much with each measurement. It begins high,
 * so that a new site is soon measured, and none is ever taken to have nothing. */
static const float fading = 0.96F, first_share = 0.2F;
static const float least_share = 0.002F, least_idle_share = 0.0002F;

struct site {
	uint64_t elf_addr;
	uint32_t module_id;
	bool is_used;
	uint8_t misses;		 // each puts its next turn further off
	float stride, next_turn; // in the search
	float tries, inside, activity;
};

struct program {
	VEC(struct site) sites;
	VEC(uint32_t) used;
	bool is_searched;
	double search_debt, turn;
};

void call_sites_fini(struct call_sites *sites)
{
	id_table_each(struct program, program, &sites->programs) {
		vec_fini(&program->sites);
		vec_fini(&program->used);
		free(program);
	}
	id_table_each(found_sites, found, &sites->searched) {
		vec_fini(found);
		free(found);
	}
	id_table_fini(&sites->programs);
	id_table_fini(&sites->searched);
}

/* The executable, in every usual layout. */
static const struct mapping *first_module(const struct address_space *space)
{
	vec_each(mapping, &space->mappings)
		if (mapping->module)
			return mapping;
	return NULL;
}

static void unlock_at(pthread_mutex_t **lock)
{
	pthread_mutex_unlock(*lock);
}

#define LOCKED(sites)                                   \
	SCOPED(unlock_at)                               \
	__attribute__((unused)) pthread_mutex_t *held = \
		(pthread_mutex_lock(&(sites)->lock), &(sites)->lock)

static struct program *program_of(struct call_sites *sites, uint32_t id)
{
	LOCKED(sites);
	return id_table_get(&sites->programs, id)
		       ?: id_table_add(&sites->programs, id, sizeof(struct program));
}

struct error *call_sites_add_program(struct call_sites *sites, const struct address_space *space)
{
	const struct mapping *first = first_module(space);
	struct program *program = first ? program_of(sites, first->module_id) : NULL;
	if (!program)
		return first ? error_no_memory() : NULL;
	const struct mapping *caller =
		program->is_searched ? NULL : site_search_choose_module(space);
	if (!caller)
		return NULL;
	program->is_searched = true;
	found_sites *found = id_table_get(&sites->searched, caller->module_id);
	if (!found &&
	    !((found = id_table_add(&sites->searched, caller->module_id, sizeof(*found))) &&
	      site_search_module(caller, found)))
		return error_no_memory();
	vec_each(each, found) {
		float stride = 1 / site_search_likelihood(&each->site, first->module);
		struct site site = {.elf_addr = each->elf_addr,
				    .module_id = caller->module_id,
				    .stride = stride,
				    .next_turn = stride};
		LOCKED(sites);
		bool is_known = false;
		vec_each(index, &program->used)
			is_known |= program->sites.items[*index].elf_addr == site.elf_addr;
		if (!is_known && !vec_push(&program->sites, site))
			return error_no_memory();
	}
	return NULL;
}

static void mark_used(struct program *program, uint32_t index)
{
	struct site *site = &program->sites.items[index];
	if (site->is_used || program->used.count == MOST_USED_SITES ||
	    !vec_push(&program->used, index))
		return;
	site->is_used = true;
	site->tries = site->activity = 1;
	site->inside = first_share;
}

struct error *call_sites_add_used(struct call_sites *sites, const struct address_space *space,
				  uint64_t runtime_addr)
{
	const struct mapping *mapping = address_space_find(space, runtime_addr);
	if (!site_search_at(mapping, runtime_addr, &(struct syscall_site){0}))
		return NULL;
	struct program *program = program_of(sites, first_module(space)->module_id);
	if (!program)
		return error_no_memory();
	struct site wanted = {.elf_addr = runtime_addr - mapping->bias,
			      .module_id = mapping->module_id,
			      .stride = 1};
	LOCKED(sites);
	uint32_t index = 0;
	while (index < program->sites.count &&
	       (program->sites.items[index].elf_addr != wanted.elf_addr ||
		program->sites.items[index].module_id != wanted.module_id))
		index++;
	if (index == program->sites.count && !vec_push(&program->sites, wanted))
		return error_no_memory();
	mark_used(program, index);
	program->sites.items[index].activity = 1;
	return NULL;
}

static void plan_site(const struct program *program, const struct address_space *space,
		      struct planned_site planned, struct probe_plan *plan)
{
	const struct site *site = &program->sites.items[planned.index];
	vec_each(mapping, &space->mappings) {
		planned.runtime_addr = site->elf_addr + mapping->bias;
		if (mapping->module_id == site->module_id &&
		    mapping->start <= planned.runtime_addr && planned.runtime_addr < mapping->end) {
			plan->sites[plan->count++] = planned;
			return;
		}
	}
}

static void plan_search(struct program *program, const struct address_space *space,
			struct probe_plan *plan)
{
	uint32_t chosen[PLAN_MOST_SITES], count = 0;
	for (; count < PLAN_MOST_SITES; count++) {
		struct site *next = NULL;
		vec_each(site, &program->sites)
			if (!site->is_used && (!next || site->next_turn < next->next_turn))
				next = site;
		if (!next)
			break;
		next->misses += next->misses < MOST_MISSES;
		next->next_turn += next->stride * (float)next->misses;
		chosen[count] = next - program->sites.items;
		bool is_repeated = false;
		for (uint32_t i = 0; i < count; i++)
			is_repeated |= chosen[i] == chosen[count];
		if (!is_repeated)
			plan_site(program, space, (struct planned_site){.index = chosen[count]},
				  plan);
	}
}

/* The chances add up to the number of sites that are measured at once. The noise is least where
 * they follow the square root of a site's share. */
static void find_chances(const struct program *program, double *chances)
{
	double sum = 0, most = 0;
	for (uint32_t i = 0; i < program->used.count; i++) {
		const struct site *site = &program->sites.items[program->used.items[i]];
		chances[i] = sqrtf(site->inside / site->tries + least_idle_share +
				   least_share * site->activity);
		sum += chances[i];
		most = fmax(most, chances[i]);
	}
	double scale = 2 * most > sum && sum > most ? 1 / (sum - most) : PLAN_MEASURED_SITES / sum;
	for (uint32_t i = 0; i < program->used.count; i++)
		chances[i] = fmin(chances[i] * scale, 1);
}

/* With the chances laid end to end, it takes the sites at two points that are 1 apart. */
static void plan_measurement(struct program *program, const struct address_space *space,
			     double measuring_share, struct probe_plan *plan)
{
	double chances[MOST_USED_SITES];
	find_chances(program, chances);
	double point = turn_advance(&program->turn);
	for (uint32_t i = 0; i < program->used.count && plan->count < PLAN_MEASURED_SITES; i++) {
		point -= chances[i];
		if (point >= 0)
			continue;
		point++;
		plan_site(program, space,
			  (struct planned_site){.index = program->used.items[i],
						.chance = chances[i] * measuring_share},
			  plan);
	}
	if (plan->count == PLAN_MEASURED_SITES && plan->sites[1].chance > plan->sites[0].chance) {
		struct planned_site busier = plan->sites[1];
		plan->sites[1] = plan->sites[0];
		plan->sites[0] = busier;
	}
}

bool call_sites_plan(struct call_sites *sites, const struct address_space *space,
		     double search_share, struct probe_plan *out)
{
	const struct mapping *first = first_module(space);
	LOCKED(sites);
	struct program *program = first ? id_table_get(&sites->programs, first->module_id) : NULL;
	if (!program)
		return false;
	program->search_debt += search_share;
	*out = (struct probe_plan){.program = first->module_id,
				   .measures = program->used.count && program->search_debt < 1};
	program->search_debt = fmod(program->search_debt, 1);
	if (out->measures)
		plan_measurement(program, space, 1 - search_share, out);
	else
		plan_search(program, space, out);
	return out->count;
}

void call_sites_learn(struct call_sites *sites, const struct probe_plan *plan)
{
	LOCKED(sites);
	struct program *program = id_table_get(&sites->programs, plan->program);
	for (const struct planned_site *planned = plan->sites; planned < plan->sites + plan->count;
	     planned++) {
		struct site *site = &program->sites.items[planned->index];
		if (planned->was_used)
			mark_used(program, planned->index);
		if (!plan->measures)
			continue;
		site->tries = fading * site->tries + 1;
		site->inside = fading * site->inside + (float)planned->was_inside;
		site->activity = planned->was_used ? 1 : fading * site->activity;
	}
}
