#include "report/html/tallies.h"

struct error *html_tallies_init(struct html_tallies *tallies, const struct profile *profile)
{
	return vec_resize(&tallies->sets, 1) &&
			       vec_resize(&tallies->of_total, profile->totals.count)
		       ? NULL
		       : error_no_memory();
}

void html_tallies_fini(struct html_tallies *tallies)
{
	vec_fini(&tallies->sets);
	id_map_fini(&tallies->unions);
	vec_fini(&tallies->of_total);
}

static uint32_t add_set(struct html_tallies *tallies, struct html_set set)
{
	tallies->failed |= !vec_push(&tallies->sets, set);
	return tallies->failed ? 0 : tallies->sets.count - 1;
}

uint32_t html_tally(struct html_tallies *tallies, uint32_t *tally)
{
	return *tally = *tally ?: add_set(tallies, (struct html_set){0});
}

uint32_t html_tallies_join(struct html_tallies *tallies, uint32_t left, uint32_t right)
{
	if (!left || !right)
		return left ?: right;
	uint64_t key = (uint64_t)left << 32 | right;
	uint32_t set = id_map_get(&tallies->unions, key);
	if (set == NO_INDEX) {
		set = add_set(tallies, (struct html_set){.left = left, .right = right});
		tallies->failed |= !id_map_set(&tallies->unions, key, set);
	}
	return set;
}

struct error *html_tallies_write(const struct html_tallies *tallies, struct html_output *output)
{
	enum { LEFT, RIGHT };
	static const char *const names[] = {"set.left", "set.right"};
	if (tallies->failed)
		return error_no_memory();
	struct buffer columns[COUNT_OF(names)] = {0};
	for (uint32_t i = 0; i < tallies->sets.count; i++) {
		struct html_set set = tallies->sets.items[i];
		buffer_put_uleb(&columns[LEFT], set.left ? i - set.left : 0);
		buffer_put_uleb(&columns[RIGHT], set.right);
	}
	json_unsigned(&output->details, "sets", tallies->sets.count);
	return html_write_columns(output->stream, names, columns, COUNT_OF(names));
}
