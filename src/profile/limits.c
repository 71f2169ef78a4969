#include "profile/limits.h"

#include "base/containers/huge_pages.h"
#include "profile/schema.h"

enum { BASE_ALLOWANCE_MB = 64, ALLOWANCE_A_BYTE = 128, LONG_TEXT = 4096 };

struct memory_budget memory_budget_of_file(size_t size)
{
	return (struct memory_budget){((uint64_t)BASE_ALLOWANCE_MB << 20) +
				      size * ALLOWANCE_A_BYTE};
}

struct error *memory_budget_spend(struct memory_budget *allowance, uint64_t bytes)
{
	if (bytes > allowance->left)
		return error_new(
			ERROR_LIMIT,
			"it unpacks to more than the limit of %d MiB plus %d times its size",
			BASE_ALLOWANCE_MB, ALLOWANCE_A_BYTE);
	allowance->left -= bytes;
	return NULL;
}

static uint64_t sum_over_uses(const struct profile *profile, const uint32_t *by_string)
{
	uint64_t sum = 0;
	for (NUMBERED_TABLES(id)) {
		const struct any_table *table = profile_table(profile, id);
		for (size_t i = 0; i < table_schemas[id].column_count; i++) {
			const struct column *column = &table_schemas[id].columns[i];
			for (uint32_t row = 0;
			     column->target == TABLE_STRINGS && row < table->count; row++)
				sum += by_string[column_get(column, table_row(table, id, row))];
		}
	}
	return sum;
}

static struct error *check_texts(const struct profile *profile, struct memory_budget *allowance)
{
	AUTO(free) uint32_t *excess = NULL; // by string: its bytes beyond LONG_TEXT
	for (uint32_t i = 0; i < profile->strings.count; i++) {
		size_t length = strlen(profile_text(profile, i));
		if (length <= LONG_TEXT)
			continue;
		if (length > PROFILE_MAX_TEXT)
			return error_new(ERROR_LIMIT, "a name is longer than the limit of %d bytes",
					 PROFILE_MAX_TEXT);
		if (!excess &&
		    !(excess = huge_pages_calloc(profile->strings.count, sizeof(*excess))))
			return error_no_memory();
		excess[i] = length - LONG_TEXT;
	}
	return excess ? memory_budget_spend(allowance, sum_over_uses(profile, excess)) : NULL;
}

/* Stores how many inlined calls each frame has. */
static struct error *check_chains(const struct profile *profile, uint16_t *of_frame)
{
	AUTO(free)
	uint16_t *of_location = huge_pages_calloc(profile->locations.count, sizeof(uint16_t));
	if (!of_location)
		return error_no_memory();
	for (uint32_t i = 0; i < profile->locations.count; i++) {
		uint32_t caller = profile->locations.items[i].caller;
		if (caller != NO_INDEX &&
		    (of_location[i] = of_location[caller] + 1) >= PROFILE_MAX_CHAIN)
			return error_new(ERROR_LIMIT,
					 "calls are inlined deeper than the limit of %d levels",
					 PROFILE_MAX_CHAIN);
	}
	for (uint32_t i = 0; i < profile->frames.count; i++)
		if (profile->frames.items[i].location != NO_INDEX)
			of_frame[i] = of_location[profile->frames.items[i].location];
	return NULL;
}

static struct error *check_depths(const struct profile *profile)
{
	if (profile->stacks.count <= PROFILE_MAX_DEPTH)
		return NULL;
	AUTO(free) uint32_t *depths = huge_pages_calloc(profile->stacks.count, sizeof(*depths));
	if (!depths)
		return error_no_memory();
	for (uint32_t i = 0; i < profile->stacks.count; i++) {
		uint32_t parent = profile->stacks.items[i].parent;
		if (parent != NO_INDEX && (depths[i] = depths[parent] + 1) > PROFILE_MAX_DEPTH)
			return error_new(ERROR_LIMIT,
					 "a stack is deeper than the limit of %d frames",
					 PROFILE_MAX_DEPTH);
	}
	return NULL;
}

struct error *limits_check(const struct profile *profile, struct memory_budget *allowance)
{
	TRY(check_texts(profile, allowance));
	TRY(check_depths(profile));
	AUTO(free) uint16_t *inlined = huge_pages_calloc(profile->frames.count, sizeof(*inlined));
	TRY(inlined ? check_chains(profile, inlined) : error_no_memory());
	uint64_t calls = 0;
	vec_each(stack, &profile->stacks)
		calls += stack->parent == NO_INDEX ? 0 : inlined[stack->frame];
	return memory_budget_spend(allowance, calls * sizeof(struct profile_stack));
}
