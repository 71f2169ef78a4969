#include "analysis/annotation.h"

#include <assert.h>

#include "base/buffer.h"
#include "base/interner.h"
#include "base/large.h"
#include "base/nearest.h"
#include "base/sort.h"
#include "base/text.h"

struct error *annotator_init(struct annotator *annotator, const struct view *view)
{
	*annotator = (struct annotator){view};
	TRY(flat_init(&annotator->functions, view, GROUP_BY_FUNCTION));
	flat_sort_by_total(&annotator->functions);
	return NULL;
}

void annotator_fini(struct annotator *annotator)
{
	flat_fini(&annotator->functions);
}

/* Makes "a::f<int>(char) const" into "a::f". NULL without memory. */
static const char *bare_name(const char *name, struct buffer *bare)
{
	bare->size = 0;
	int depth = 0;
	for (const char *at = name; *at; at++) {
		if (!depth && text_starts_with(at, "operator")) {
			size_t length =
				strlen("operator") + (text_starts_with(at, "operator()") ? 2 : 0);
			buffer_put(bare, at, length + strcspn(at + length, "("));
			break;
		}
		if (!depth && (*at == '<' || *at == '(') && at != name && at[-1] != ':' &&
		    at[-1] != '.' && !strstr(at, "::"))
			break;
		depth += *at == '<' || *at == '(';
		if (!depth)
			buffer_put_u8(bare, *at);
		depth -= depth && (*at == '>' || *at == ')');
	}
	return buffer_text(bare);
}

/* Whether `wanted` is the name, or the name without some outer scopes or a return type. */
static bool is_tail(const char *name, const char *wanted)
{
	if (!text_ends_with(name, wanted))
		return false;
	size_t start = strlen(name) - strlen(wanted);
	return start == 0 || strchr(":. ", name[start - 1]);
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
		return is_tail(group->name, wanted);
	const char *bare = bare_name(group->name, scratch) ?: "";
	if (closeness == SAME_BARE_TAIL)
		return is_tail(bare, wanted);
	// Fortran's names have no letter case.
	return strcasecmp(strrchr(bare, ':') ? strrchr(bare, ':') + 1 : bare, wanted) == 0;
}

struct error *annotator_find(const struct annotator *annotator, const char *name,
			     function_list *out)
{
	SCOPED(buffer_fini) struct buffer scratch = {0};
	struct nearest nearest = {name};
	for (enum closeness closeness = EXACT; closeness <= CLOSENESS_END && !out->count;
	     closeness++) {
		vec_each(row, &annotator->functions.rows) {
			const struct group *group = flat_group(&annotator->functions, row->group);
			if (group->kind != GROUP_REAL)
				continue;
			if (closeness == CLOSENESS_END)
				nearest_offer(&nearest, group->name);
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
	return nearest_advise(&nearest,
			      error_new(ERROR_NOT_FOUND, "no function '%s' has samples", name));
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
	uint32_t *nearest; // by stack: the first from it upwards that is in the function
	VEC(uint32_t) address_stamps, line_stamps; // the stack that each row last counted
};

static void marker_fini(struct marker *marker)
{
	free(marker->address_of_frame);
	free(marker->line_of_location);
	free(marker->nearest);
	vec_fini(&marker->address_stamps);
	vec_fini(&marker->line_stamps);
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
		struct annotated_line line = {location->file ? profile_text(profile, location->file)
							     : home,
					      location->line};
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
	return vec_resize(&marker->line_stamps, marker->out->lines.count) ? NULL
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
		      vec_push(&out->addresses, (struct annotated_address){address})))
			return error_no_memory();
		marker->address_of_frame[i] = left ? id_map_get(&rows, address) : NO_INDEX;
	}
	return vec_resize(&marker->address_stamps, out->addresses.count) ? NULL : error_no_memory();
}

/* Counts a stack at one of its frames, unless recursion has already brought it to that place. */
static void count_frame(struct marker *marker, uint32_t frame, uint32_t stack, bool is_leaf,
			uint64_t weight)
{
	uint32_t row = marker->address_of_frame[frame];
	assert(marker->address_stamps.items && marker->line_stamps.items);
	if (marker->address_stamps.items[row] != stack) {
		marker->address_stamps.items[row] = stack;
		marker->out->addresses.items[row].total += weight;
		marker->out->addresses.items[row].self += is_leaf ? weight : 0;
	}
	uint32_t chain[PROFILE_MAX_CHAIN];
	size_t length = profile_chain(marker->profile,
				      marker->profile->frames.items[frame].location, chain);
	for (size_t i = 0; i < length; i++) {
		row = marker->line_of_location[chain[i]];
		if (row == NO_INDEX || marker->line_stamps.items[row] == stack)
			continue;
		marker->line_stamps.items[row] = stack;
		marker->out->lines.items[row].total += weight;
		marker->out->lines.items[row].self += is_leaf && i == 0 ? weight : 0;
	}
}

static struct error *count_stacks(struct marker *marker)
{
	const struct profile *profile = marker->profile;
	const struct profile_stack *stacks = profile->stacks.items;
	AUTO(free) uint64_t *weights = large_calloc(profile->stacks.count, sizeof(*weights));
	uint32_t *nearest = marker->nearest = large_calloc(profile->stacks.count, sizeof(*nearest));
	if (!weights || !nearest)
		return error_no_memory();
	vec_each(total, &profile->totals)
		weights[total->activity.stack] += total->weight;
	for (uint32_t i = 0; i < profile->stacks.count; i++) {
		if (stacks[i].parent == NO_INDEX)
			nearest[i] = NO_INDEX;
		else
			nearest[i] = marker->address_of_frame[stacks[i].frame] == NO_INDEX
					     ? nearest[stacks[i].parent]
					     : i;
		for (uint32_t at = nearest[i]; weights[i] && at != NO_INDEX;
		     at = nearest[stacks[at].parent])
			count_frame(marker, stacks[at].frame, i, at == i, weights[i]);
	}
	return NULL;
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
	struct marker marker = {profile,
				&annotator->functions.tree.groups,
				function,
				out,
				large_calloc(profile->frames.count, sizeof(uint32_t)),
				large_calloc(profile->locations.count, sizeof(uint32_t))};
	if (!marker.address_of_frame || !marker.line_of_location)
		return error_no_memory();
	TRY(list_lines(&marker));
	TRY(list_addresses(&marker));
	TRY(count_stacks(&marker));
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
