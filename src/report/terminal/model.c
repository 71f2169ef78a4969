#include "report/terminal/model.h"

#include "base/containers/huge_pages.h"

static void figures_free(struct model_figures *figures)
{
	if (!figures)
		return;
	report_context_fini(&figures->report);
	overlay_fini(&figures->overlay);
	free(figures);
}

DEFINE_AUTO(figures_free, struct model_figures)

static void end_search(struct model *model)
{
	if (model->search_text)
		pattern_fini(&model->search);
	free(TAKE(model->search_text));
	free(TAKE(model->matches));
}

static void join_reader(struct model *model)
{
	if (model->has_reader)
		pthread_join(model->reader, NULL);
	model->has_reader = false;
}

static void forget_profile(struct model *model)
{
	model->samples.is_unwanted = true;
	join_reader(model);
	model->samples.is_unwanted = false;
	timed_samples_fini(&model->samples);
	figures_free(TAKE(model->figures));
	loaded_free(TAKE(model->loaded));
}

void model_fini(struct model *model)
{
	end_search(model);
	forget_profile(model);
	filter_steps_fini(&model->steps);
}

static struct error *read_samples(struct model *model)
{
	const struct view *view = loaded_view(model->loaded);
	struct sample_source source = loaded_samples(model->loaded);
	if (!source.stream || view->span.from == view->span.to)
		return error_new(ERROR_UNSUPPORTED, "%s has no timeline", view->title);
	return model->samples.tick_ns ? NULL : timed_samples_read(&model->samples, view, source);
}

/* After a failure they are read again when they are needed, and that tells of it. */
static void *read_ahead(void *model)
{
	error_free(read_samples(model));
	return NULL;
}

struct error *model_samples(struct model *model, const struct timed_samples **out)
{
	join_reader(model);
	*out = &model->samples;
	return read_samples(model);
}

static struct error *find_matches(struct model *model)
{
	model->version++;
	free(TAKE(model->matches));
	if (!model->search_text)
		return NULL;
	const struct groups *groups = &model_report(model)->flat.tree.groups;
	if (!(model->matches = huge_pages_calloc(groups->list.count, sizeof(bool))))
		return error_no_memory();
	vec_each(group, &groups->list)
		pattern_meet(&model->search, group->name);
	for (uint32_t i = 0; i < groups->list.count; i++)
		model->matches[i] = pattern_matches(&model->search, groups->list.items[i].name);
	return NULL;
}

struct error *model_search(struct model *model, const char *text)
{
	end_search(model);
	if (*text && !(model->search_text = strdup(text)))
		return error_no_memory();
	if (*text)
		pattern_init(&model->search, model->search_text);
	return find_matches(model);
}

static struct error *sum_range(struct model *model, struct time_span range, struct cost **out)
{
	const struct view *view = loaded_view(model->loaded);
	const struct timed_samples *samples;
	TRY(model_samples(model, &samples));
	if (!(*out = huge_pages_calloc(view->profile->totals.count, sizeof(**out))))
		return error_no_memory();
	// The last samples can be a little later than the run's end.
	range.to = range.to < view->span.to ? range.to : UINT64_MAX;
	timed_samples_sum(samples, range, *out);
	return NULL;
}

static struct error *make_figures(struct model *model)
{
	SCOPED(filter_steps_release) struct filter filter = {0};
	TRY(filter_steps_build(&model->steps, &filter) ?: narrowing_check(&filter));
	const struct filter_step *range = filter_steps_range(&model->steps);
	AUTO(free) struct cost *costs = NULL;
	if (range)
		TRY(sum_range(model, range->range, &costs));
	AUTO(figures_free) struct model_figures *figures = calloc(1, sizeof(*figures));
	if (!figures)
		return error_no_memory();
	TRY(overlay_init(&figures->overlay, loaded_view(model->loaded), costs, &filter));
	if (range)
		figures->overlay.view.span = range->range;
	figures->options = (struct report_options){.lists_all_frames = filter.native};
	figures->report = (struct report_context){.view = &figures->overlay.view,
						  .options = &figures->options};
	// Only a lack of memory can stop it now, and the old figures' is the quickest to use.
	figures_free(TAKE(model->figures));
	TRY(report_context_analyse(&figures->report));
	model->figures = TAKE(figures);
	return find_matches(model);
}

struct error *model_show(struct model *model, struct loaded *loaded)
{
	// More would take hundreds of megabytes that nobody has asked for.
	enum { FEWEST_READ_AHEAD = 200000, MOST_READ_AHEAD = 16000000 };
	forget_profile(model);
	model->loaded = loaded;
	TRY(make_figures(model));
	uint64_t count = 0;
	vec_each(total, &loaded_view(loaded)->profile->totals)
		count += total->samples;
	model->has_reader = count >= FEWEST_READ_AHEAD && count <= MOST_READ_AHEAD &&
			    pthread_create(&model->reader, NULL, read_ahead, model) == 0;
	return NULL;
}

struct error *model_refilter(struct model *model, bool added)
{
	struct error *err = make_figures(model);
	if (err && added)
		filter_steps_remove(&model->steps, model->steps.list.count - 1);
	return err;
}

struct error *model_add_filter(struct model *model, const char *option, const char *value,
			       bool is_exact)
{
	return filter_steps_add(&model->steps, option, value, is_exact)
		       ?: model_refilter(model, true);
}

struct error *model_keep_group(struct model *model, enum group_by by, const struct group *group)
{
	const struct profile *profile = loaded_view(model->loaded)->profile;
	if (by == GROUP_BY_MODULE)
		return model_add_filter(model, "module", group->name, true);
	if (by < GROUP_BY_THREAD || by > GROUP_BY_RANK || group->row == NO_INDEX)
		return error_new(ERROR_USAGE, "there is no filter for this %s", group_by_names[by]);
	uint32_t number = by == GROUP_BY_THREAD	   ? profile->threads.items[group->row].tid
			  : by == GROUP_BY_PROCESS ? profile->processes.items[group->row].pid
						   : group->row;
	return model_add_filter(model, by == GROUP_BY_PROCESS ? "pid" : group_by_names[by],
				figure_format("%u", number).text, false);
}

uint64_t model_key_of(const struct report_context *report, uint32_t group)
{
	const struct group *own = flat_group(&report->flat, group);
	return hash_pair(hash_pair(hash_text(own->name ?: ""), hash_text(own->module ?: "")),
			 report_function(report, own)->line);
}

const struct flat_row *model_chosen_row(const struct model *model)
{
	const struct report_context *report = model_report(model);
	vec_each(row, &report->flat.rows)
		if (!model->chosen || model_key_of(report, row->group) == model->chosen)
			return row;
	return report->flat.rows.count ? report->flat.rows.items : NULL;
}

static int smallest_first(const void *left, const void *right)
{
	const struct callee *a = left, *b = right;
	return COMPARE(a->weight, b->weight) ?: COMPARE(b->group, a->group);
}

struct error *model_add_callees(const struct model *model, uint32_t node, callee_list *out)
{
	const struct report_context *report = model_report(model);
	const struct call_tree *tree = &report->flat.tree;
	const struct call_node *nodes = tree->nodes.items;
	uint32_t before = out->count;
	SCOPED(vec_fini) VEC(uint32_t) skipped = {0};
	for (;; node = skipped.items[--skipped.count]) {
		for (uint32_t at = nodes[node].first_child; at != NO_INDEX;
		     at = nodes[at].next_sibling) {
			bool is_skipped = report->is_startup &&
					  report->is_startup[nodes[at].group] &&
					  cost_is_zero(call_tree_self(tree, at));
			if (is_skipped ? !vec_push(&skipped, at)
				       : !vec_push(out,
						   (struct callee){call_tree_total(tree, at).weight,
								   nodes[at].group, at}))
				return error_no_memory();
		}
		if (!skipped.count)
			break;
	}
	if (out->count > before)
		qsort(out->items + before, out->count - before, sizeof(*out->items),
		      smallest_first);
	return NULL;
}
