#include "analysis/annotate/annotation.h"

#include <assert.h>

#include "analysis/annotate/source.h"
#include "analysis/calls/visits.h"
#include "analysis/filter/bare_name.h"
#include "base/containers/huge_pages.h"
#include "base/containers/interner.h"
#include "base/containers/sort.h"
#include "base/io/buffer.h"
#include "base/text/suggest.h"
#include "base/text/text.h"

struct error *annotator_init(struct annotator *annotator, const struct view *view)
{
	*annotator = (struct annotator){.view = view};
	TRY(flat_init(&annotator->functions, view, GROUP_BY_FUNCTION));
	flat_sort_by_total(&annotator->functions);
	return NULL;
}

void annotator_fini(struct annotator *annotator)
{
	flat_fini(&annotator->functions);
}

enum closeness { EXACT, SAME_TAIL, SAME_BARE_TAIL, SAME_LETTERS, CLOSENESS_END };

static bool is_meant(const struct profile *profile, const struct group *group, const char *wanted,
		     enum closeness closeness, struct buffer *scratch)
{
	const char *linkage =
		profile_text(profile, profile->functions.items[group->row].linkage_name);
	if (closeness == EXACT)
		return text_equal(group->name, wanted) || (*linkage && text_equal(linkage, wanted));
	if (closeness == SAME_TAIL)
		return name_ends_with(group->name, wanted, strcmp);
	// Fortran's names have no letter case.
	return name_ends_with(name_make_bare(group->name, scratch) ?: "", wanted,
			      closeness == SAME_BARE_TAIL ? strcmp : strcasecmp);
}

static struct error *find_functions(const struct annotator *annotator, const char *name,
				    function_list *out)
{
	SCOPED(buffer_fini) struct buffer scratch = {0};
	struct suggestions nearest = {.wanted = name};
	for (enum closeness closeness = EXACT; closeness <= CLOSENESS_END && !out->count;
	     closeness++) {
		vec_each(row, &annotator->functions.rows) {
			const struct group *group = flat_group(&annotator->functions, row->group);
			if (group->kind != GROUP_REAL)
				continue;
			if (closeness == CLOSENESS_END)
				suggestions_offer(&nearest, group->name);
			else if (is_meant(annotator->view->profile, group, name, closeness,
					  &scratch) &&
				 !vec_push(out, *row))
				return error_no_memory();
		}
	}
	if (scratch.failed)
		return error_no_memory();
	if (out->count)
		return NULL;
	struct error *err = suggestions_advise(
		&nearest, error_new(ERROR_NOT_FOUND, "no function '%s' has samples", name));
	return annotator->view->hides_runtimes ? error_advise(err, HIDDEN_RUNTIMES_ADVICE) : err;
}

static struct error *find_hottest(const struct annotator *annotator, function_list *out)
{
	const struct flat_row *hottest = NULL;
	// Of equals the last, which has the least total, and so is nearest to the cost.
	vec_each(row, &annotator->functions.rows)
		if (flat_group(&annotator->functions, row->group)->kind == GROUP_REAL &&
		    (!hottest || row->self.weight >= hottest->self.weight))
			hottest = row;
	if (!hottest)
		return error_new(ERROR_NOT_FOUND, "no function has samples in %s",
				 annotator->view->title);
	return vec_push(out, *hottest) ? NULL : error_no_memory();
}

static bool path_ends_with(const char *path, const char *tail)
{
	return text_ends_with(path, tail) &&
	       (text_equal(path, tail) || path[strlen(path) - strlen(tail) - 1] == '/');
}

/* A file's lines are checked against the build of one of its functions. */
static void give_function(struct groups *files, uint32_t file, const struct profile *profile)
{
	for (uint32_t i = 0; i < profile->locations.count; i++)
		if (files->of[i] == file)
			files->list.items[file].row = profile->locations.items[i].function;
	files->list.items[file].line = 1;
}

/* The user's path and the compiler's may each have folders that the other lacks. */
static struct error *find_files(struct flat *files, const struct profile *profile, const char *name,
				function_list *out)
{
	for (const char *tail = name; tail && !out->count; tail = strchr(tail, '/')) {
		tail += *tail == '/' && tail != name;
		vec_each(row, &files->rows) {
			const char *path = flat_group(files, row->group)->file;
			if (!path || !*tail || !path_ends_with(path, tail))
				continue;
			give_function(&files->tree.groups, row->group, profile);
			if (!vec_push(out, *row))
				return error_no_memory();
		}
		tail += *tail != '\0';
	}
	return NULL;
}

struct error *annotator_find(struct annotator *annotator, const char *name, function_list *out)
{
	if (!name)
		return find_hottest(annotator, out);
	AUTO(error_free) struct error *miss = find_functions(annotator, name, out);
	if (!miss || miss->code != ERROR_NOT_FOUND)
		return TAKE(miss);
	flat_fini(&annotator->functions);
	TRY(flat_init(&annotator->functions, annotator->view, GROUP_BY_FILE));
	TRY(find_files(&annotator->functions, annotator->view->profile, name, out));
	if (out->count)
		return NULL;
	if (!path_is_source(name))
		return TAKE(miss);
	return error_new(ERROR_NOT_FOUND,
			 "no line of '%s' has samples; 'sonde report --by file' lists the files",
			 name);
}

static int compare_lines(const void *left, const void *right)
{
	const struct annotated_line *a = left, *b = right;
	if (a->is_elsewhere != b->is_elsewhere)
		return a->is_elsewhere - b->is_elsewhere;
	return strcmp(text_base_name(a->file ?: ""), text_base_name(b->file ?: ""))
		       ?: COMPARE(a->line, b->line);
}

/* One function's annotation in the making. */
struct marker {
	const struct profile *profile;
	const struct groups *functions;
	uint32_t function;
	struct annotation *out;
	uint32_t *address_of_frame, *line_of_location; // rows of `out`, or NO_INDEX
	VEC(uint32_t) address_on_path, line_on_path;   // how often the walk has each row above it
};

static void marker_fini(struct marker *marker)
{
	free(marker->address_of_frame);
	free(marker->line_of_location);
	vec_fini(&marker->address_on_path);
	vec_fini(&marker->line_on_path);
}

static struct error *list_lines(struct marker *marker)
{
	const struct profile *profile = marker->profile;
	const char *home = marker->functions->list.items[marker->function].file;
	SCOPED(interner_fini) struct interner files = {0};
	SCOPED(id_map_fini) struct id_map rows = {0};
	for (uint32_t i = 0; i < profile->locations.count; i++) {
		marker->line_of_location[i] = NO_INDEX;
		if (marker->functions->of[i] != marker->function)
			continue;
		const struct profile_location *location = &profile->locations.items[i];
		struct annotated_line line = {
			.file = location->file ? profile_text(profile, location->file) : home,
			.line = location->line};
		const char *name = text_base_name(line.file ?: "");
		line.is_elsewhere = !text_equal(name, text_base_name(home ?: ""));
		line.file = line.is_elsewhere ? line.file : home;
		uint32_t file = interner_add(&files, name, strlen(name));
		uint64_t key = (uint64_t)file << 32 | line.line;
		if (file == NO_INDEX || (id_map_get(&rows, key) == NO_INDEX &&
					 !(id_map_set(&rows, key, marker->out->lines.count) &&
					   vec_push(&marker->out->lines, line))))
			return error_no_memory();
		marker->line_of_location[i] = id_map_get(&rows, key);
	}
	return vec_resize(&marker->line_on_path, marker->out->lines.count) ? NULL
									   : error_no_memory();
}

static struct error *list_addresses(struct marker *marker)
{
	const struct profile *profile = marker->profile;
	struct annotation *out = marker->out;
	SCOPED(id_map_fini) struct id_map rows = {0};
	for (uint32_t i = 0; i < profile->frames.count; i++) {
		uint64_t address = profile->frames.items[i].address;
		uint32_t chain[PROFILE_MAX_CHAIN];
		size_t left = profile_chain(profile, profile->frames.items[i].location, chain);
		while (left && marker->line_of_location[chain[left - 1]] == NO_INDEX)
			left--;
		if (left && id_map_get(&rows, address) == NO_INDEX &&
		    !(id_map_set(&rows, address, out->addresses.count) &&
		      vec_push(&out->addresses, (struct annotated_address){.address = address})))
			return error_no_memory();
		marker->address_of_frame[i] = left ? id_map_get(&rows, address) : NO_INDEX;
	}
	return vec_resize(&marker->address_on_path, out->addresses.count) ? NULL
									  : error_no_memory();
}

/* A visit's total counts at each of its places, unless recursion has brought the walk there before.
 */
static void pass_visit(void *context, const struct visit *visit, bool leaving)
{
	struct marker *marker = context;
	assert(marker->address_on_path.items && marker->line_on_path.items);
	uint32_t row = marker->address_of_frame[visit->frame];
	struct annotated_address *address = &marker->out->addresses.items[row];
	uint32_t *on_path = &marker->address_on_path.items[row];
	*on_path += leaving ? -1U : 1;
	address->total += *on_path ? 0 : visit->total.weight;
	address->self += leaving ? visit->self.weight : 0;

	uint32_t chain[PROFILE_MAX_CHAIN];
	size_t length = profile_chain(marker->profile,
				      marker->profile->frames.items[visit->frame].location, chain);
	for (size_t i = 0; i < length; i++) {
		if ((row = marker->line_of_location[chain[i]]) == NO_INDEX)
			continue;
		struct annotated_line *line = &marker->out->lines.items[row];
		on_path = &marker->line_on_path.items[row];
		*on_path += leaving ? -1U : 1;
		line->total += *on_path ? 0 : visit->total.weight;
		line->self += leaving && i == 0 ? visit->self.weight : 0;
	}
}

/* Filters leave rows that have no samples. */
#define DROP_UNSAMPLED(vec)                                  \
	do {                                                 \
		uint32_t kept = 0;                           \
		vec_each(row, vec)                           \
			if (row->total)                      \
				(vec)->items[kept++] = *row; \
		(vec)->count = kept;                         \
	} while (0)

struct error *annotator_annotate(const struct annotator *annotator, uint32_t function,
				 struct annotation *out)
{
	const struct profile *profile = annotator->view->profile;
	SCOPED(marker_fini)
	struct marker marker = {
		.profile = profile,
		.functions = &annotator->functions.tree.groups,
		.function = function,
		.out = out,
		.address_of_frame = huge_pages_calloc(profile->frames.count, sizeof(uint32_t)),
		.line_of_location = huge_pages_calloc(profile->locations.count, sizeof(uint32_t))};
	if (!marker.address_of_frame || !marker.line_of_location)
		return error_no_memory();
	TRY(list_lines(&marker));
	TRY(list_addresses(&marker));
	TRY(visits_walk(profile, marker.address_of_frame, pass_visit, &marker));
	DROP_UNSAMPLED(&out->lines);
	DROP_UNSAMPLED(&out->addresses);
	vec_sort(&out->lines, compare_lines);
	return sort_by_key(out->addresses.items, out->addresses.count,
			   sizeof(*out->addresses.items))
		       ? NULL
		       : error_no_memory();
}

void annotation_fini(struct annotation *annotation)
{
	vec_fini(&annotation->lines);
	vec_fini(&annotation->addresses);
}
