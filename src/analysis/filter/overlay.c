#include "analysis/filter/overlay.h"

#include "profile/schema.h"

static const enum table_id own_tables[] = {TABLE_TOTALS, TABLE_WAITS, TABLE_STACKS, TABLE_FRAMES,
					   TABLE_LOCATIONS};

enum { ALWAYS_OWN = 2 };

struct filter overlay_base_filter(const struct filter *filter)
{
	return (struct filter){.event = filter->event,
			       .time = filter->time,
			       .last = filter->last,
			       .region = filter->region,
			       .native = filter->native,
			       .folds_unnamed = filter->folds_unnamed,
			       .keeps_idle_threads = true};
}

static size_t own_table_count(const struct overlay *overlay)
{
	return overlay->owns_stacks ? COUNT_OF(own_tables) : ALWAYS_OWN;
}

static struct error *copy_tables(struct overlay *overlay, const struct profile *beneath)
{
	for (enum table_id id = TABLE_STRINGS; id < TABLE_END; id = table_next_numbered(id))
		*profile_table(&overlay->profile, id) = *profile_table(beneath, id);
	for (size_t i = 0; i < own_table_count(overlay); i++)
		*profile_table(&overlay->profile, own_tables[i]) = (struct any_table){0};
	for (size_t i = 0; i < own_table_count(overlay); i++) {
		const struct any_table *from = profile_table(beneath, own_tables[i]);
		if (from->count &&
		    !table_append_rows(profile_table(&overlay->profile, own_tables[i]),
				       own_tables[i], from->items, from->count))
			return error_no_memory();
	}
	return NULL;
}

static void replace_costs(struct view *view, const struct cost *costs)
{
	uint32_t kept = 0;
	vec_each(total, &view->profile->totals) {
		struct cost cost = *costs++;
		view->unfiltered_weight += total->weight - cost.weight;
		if (!cost_is_zero(cost))
			view->profile->totals.items[kept++] =
				(struct profile_total){total->activity, cost.samples, cost.weight};
	}
	view->profile->totals.count = kept;
	view->is_filtered = true;
}

struct error *overlay_init(struct overlay *overlay, const struct view *beneath,
			   const struct cost *costs, const struct filter *filter)
{
	*overlay = (struct overlay){.view = *beneath,
				    .owns_stacks = narrowing_rewrites_stacks(filter)};
	struct view *view = &overlay->view;
	view->profile = &overlay->profile;
	TRY(copy_tables(overlay, beneath->profile));
	// Narrowing counts these again.
	vec_each(total, &view->profile->totals)
		view->unfiltered_weight -= total->weight;
	if (costs)
		replace_costs(view, costs);
	return narrowing_init(&overlay->narrowing, filter, view);
}

void overlay_fini(struct overlay *overlay)
{
	narrowing_fini(&overlay->narrowing);
	profile_drop_indices(&overlay->profile);
	for (size_t i = 0; i < own_table_count(overlay); i++)
		vec_fini(profile_table(&overlay->profile, own_tables[i]));
}
