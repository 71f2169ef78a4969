#include "base/containers/id_map.h"
#include "base/containers/sort.h"
#include "report/html/brief_name.h"
#include "report/html/forest.h"

enum column {
	FUNCTION_KIND,
	FUNCTION_MARKS,
	FUNCTION_MODULE,
	FUNCTION_FILE,
	FUNCTION_LINE,
	FUNCTION_SITES,
	SITE_FLAGS,
	SITE_FILE,
	SITE_LINE,
	SITE_CALLEES,
	CALLEE_FUNCTION,
	NODE_SHAPE,
	NODE_CALLEE,
	NODE_SITE,
	COLUMN_COUNT,
};

static const char *const column_names[COLUMN_COUNT] = {
	"function.kind",   "function.marks", "function.module", "function.file", "function.line",
	"function.sites",  "site.flags",     "site.file",	"site.line",	 "site.callees",
	"callee.function", "node.shape",     "node.callee",	"node.site",
};

struct keyed {
	uint64_t key;
	uint32_t value;
};

/* Where a site stands in the page, which orders them by function and line. */
struct place {
	uint32_t in_page, in_function;
	uint32_t function;
	uint32_t callees, first_callee; // most sites have one, which needs no hashing
};

struct encoder {
	const struct html_forest *forest;
	struct buffer columns[COLUMN_COUNT];
	VEC(struct keyed) order;   // of the sites
	VEC(struct place) places;  // by site, with one more for the caller of the roots
	struct id_map choices;	   // by site and callee
	VEC(struct keyed) callees; // by the site's place and the choice
	VEC(uint32_t) path;	   // the sites above the present node
};

static void encoder_fini(struct encoder *encoder)
{
	for (size_t i = 0; i < COLUMN_COUNT; i++)
		buffer_fini(&encoder->columns[i]);
	vec_fini(&encoder->order);
	vec_fini(&encoder->places);
	id_map_fini(&encoder->choices);
	vec_fini(&encoder->callees);
	vec_fini(&encoder->path);
}

static uint64_t pair(uint32_t high, uint32_t low)
{
	return (uint64_t)high << 32 | low;
}

static struct error *order_sites(struct encoder *encoder)
{
	uint32_t count = encoder->forest->sites.count;
	if (!vec_resize(&encoder->order, count) || !vec_resize(&encoder->places, count + 1ULL))
		return error_no_memory();
	for (uint32_t i = 0; i < count; i++) {
		const struct html_site *site = &encoder->forest->sites.items[i];
		encoder->order.items[i] = (struct keyed){pair(site->function, site->line), i};
	}
	encoder->places.items[count].in_page = count;
	return sort_by_key(encoder->order.items, count, sizeof(struct keyed)) ? NULL
									      : error_no_memory();
}

/* A site's file and line are differences from the site before, or from its function's. */
static void put_functions(struct encoder *encoder)
{
	const struct html_forest *forest = encoder->forest;
	struct buffer *columns = encoder->columns;
	uint32_t at = 0;
	for (uint32_t id = 0; id < forest->functions.count; id++) {
		const struct html_function *function = &forest->functions.items[id];
		int64_t file = function->file, line = function->line;
		uint32_t first = at;
		for (; at < encoder->order.count && encoder->order.items[at].key >> 32 == id;
		     at++) {
			uint32_t row = encoder->order.items[at].value;
			const struct html_site *site = &forest->sites.items[row];
			encoder->places.items[row] = (struct place){
				.in_page = at, .in_function = at - first, .function = id};
			buffer_put_uleb(&columns[SITE_FLAGS], site->flags);
			html_put_signed(&columns[SITE_FILE], site->file - file);
			html_put_signed(&columns[SITE_LINE], site->line - line);
			file = site->file;
			line = site->line;
		}
		buffer_put_uleb(&columns[FUNCTION_KIND], function->kind);
		buffer_put_uleb(&columns[FUNCTION_MARKS], function->marks);
		buffer_put_uleb(&columns[FUNCTION_MODULE], function->module);
		buffer_put_uleb(&columns[FUNCTION_FILE], function->file);
		buffer_put_uleb(&columns[FUNCTION_LINE], function->line);
		buffer_put_uleb(&columns[FUNCTION_SITES], at - first);
	}
}

/* Which of a site's callees this function is. NO_INDEX without memory. */
static uint32_t choose_callee(struct encoder *encoder, uint32_t site, uint32_t function)
{
	struct place *caller = &encoder->places.items[site];
	if (caller->callees && caller->first_callee == function)
		return 0;
	uint32_t choice = id_map_get(&encoder->choices, pair(site, function));
	if (choice != NO_INDEX)
		return choice;
	choice = caller->callees++;
	if (!choice)
		caller->first_callee = function;
	else if (!id_map_set(&encoder->choices, pair(site, function), choice))
		return NO_INDEX;
	struct keyed callee = {pair(caller->in_page, choice), function};
	return vec_push(&encoder->callees, callee) ? choice : NO_INDEX;
}

static struct error *put_nodes(struct encoder *encoder)
{
	struct buffer *columns = encoder->columns;
	vec_each(node, &encoder->forest->nodes) {
		uint64_t ascents = encoder->path.count - node->depth;
		encoder->path.count = node->depth;
		uint32_t caller =
			node->depth ? *vec_last(&encoder->path) : encoder->forest->sites.count;
		const struct place *place = &encoder->places.items[node->site];
		uint32_t choice = choose_callee(encoder, caller, place->function);
		if (choice == NO_INDEX || !vec_push(&encoder->path, node->site))
			return error_no_memory();
		buffer_put_uleb(&columns[NODE_SHAPE], 2 * ascents + node->is_leaf);
		buffer_put_uleb(&columns[NODE_CALLEE], choice);
		buffer_put_uleb(&columns[NODE_SITE], place->in_function);
	}
	return NULL;
}

static struct error *put_callees(struct encoder *encoder)
{
	if (!sort_by_key(encoder->callees.items, encoder->callees.count, sizeof(struct keyed)))
		return error_no_memory();
	vec_each(callee, &encoder->callees)
		buffer_put_uleb(&encoder->columns[CALLEE_FUNCTION], callee->value);
	vec_each(site, &encoder->order)
		buffer_put_uleb(&encoder->columns[SITE_CALLEES],
				encoder->places.items[site->value].callees);
	buffer_put_uleb(&encoder->columns[SITE_CALLEES], vec_last(&encoder->places)->callees);
	return NULL;
}

static void write_texts(struct json *json, const char *key, const struct interner *texts)
{
	json_begin_array(json, key);
	for (uint32_t id = 0; id < texts->strings.count; id++)
		json_string(json, NULL, interner_text(texts, id));
	json_end_array(json);
}

static struct error *write_brief_names(struct json *json, const struct html_forest *forest)
{
	SCOPED(buffer_fini) struct buffer brief = {0};
	json_begin_array(json, "briefNames");
	vec_each(function, &forest->functions) {
		const char *name = interner_text(&forest->names, function->name);
		const char *form = brief_name(name, &brief) ?: "";
		size_t length = strcspn(name, "(");
		// Most only lack their parameters, and are left out to keep the page small.
		bool is_plain = *form && strlen(form) == length && strncmp(form, name, length) == 0;
		json_string(json, NULL, is_plain ? NULL : form);
	}
	json_end_array(json);
	return brief.failed ? error_no_memory() : NULL;
}

struct error *html_forest_write(const struct html_forest *forest, struct html_output *output)
{
	struct json *json = &output->details;
	json_begin_array(json, "names");
	vec_each(function, &forest->functions)
		json_string(json, NULL, interner_text(&forest->names, function->name));
	json_end_array(json);
	TRY(write_brief_names(json, forest));
	write_texts(json, "modules", &forest->modules);
	write_texts(json, "files", &forest->files);
	json_unsigned(json, "sites", forest->sites.count);
	json_unsigned(json, "nodes", forest->nodes.count);

	SCOPED(encoder_fini) struct encoder encoder = {.forest = forest};
	TRY(order_sites(&encoder));
	put_functions(&encoder);
	TRY(put_nodes(&encoder));
	TRY(put_callees(&encoder));
	return html_write_columns(output->stream, column_names, encoder.columns, COLUMN_COUNT);
}
