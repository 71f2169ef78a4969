/* What all screens of the browser show: a profile under the present filters, summed by the code of
 * `sonde report`, with the function that has been chosen and the text that is searched for. */
#pragma once

#include <pthread.h>

#include "analysis/filter/overlay.h"
#include "analysis/filter/pattern.h"
#include "analysis/timeline/timed_samples.h"
#include "load/load.h"
#include "report/shapes/report_context.h"
#include "report/terminal/filter_steps.h"

struct model_figures {
	struct overlay overlay;
	struct report_options options;
	struct report_context report; // by function
};

struct model {
	struct loaded *loaded;
	struct filter_steps steps;
	struct model_figures *figures; // NULL until there is a profile
	uint64_t version;	       // changes with them, and with the search
	uint64_t chosen;	       // as model_key_of gives it, or 0

	char *search_text; // or NULL
	struct pattern search;
	bool *matches; // by function's group; NULL without a search

	// Private.
	struct timed_samples samples;
	pthread_t reader; // of those
	bool has_reader;
};

void model_fini(struct model *model);

/* Takes a profile that was loaded with overlay_base_filter, in place of the last. */
MUST_USE struct error *model_show(struct model *model, struct loaded *loaded);

/* After a step has been removed, or `added`. One that fails is then taken back. */
MUST_USE struct error *model_refilter(struct model *model, bool added);
MUST_USE struct error *model_add_filter(struct model *model, const char *option, const char *value,
					bool is_exact);

/* Filters to one module, thread, process or rank. */
MUST_USE struct error *model_keep_group(struct model *model, enum group_by by,
					const struct group *group);

/* An empty text ends the search. */
MUST_USE struct error *model_search(struct model *model, const char *text);

/* They are read when they are first asked for or, if that would be felt, ahead of it. */
MUST_USE struct error *model_samples(struct model *model, const struct timed_samples **out);

static inline const struct report_context *model_report(const struct model *model)
{
	return &model->figures->report;
}

/* Tells a group from others, under any filter and in later profiles. A line has its function's. */
uint64_t model_key_of(const struct report_context *report, uint32_t group);

/* The row of the chosen function. If none is, or it has no samples: of the hottest; or NULL. */
const struct flat_row *model_chosen_row(const struct model *model);

struct callee {
	uint64_t weight;
	uint32_t group, node;
};

typedef VEC(struct callee) callee_list;

/* Appends a node's children, the largest last. Start-up code gives way to what it calls. */
MUST_USE struct error *model_add_callees(const struct model *model, uint32_t node,
					 callee_list *out);
