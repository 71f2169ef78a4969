#include "analysis/annotation.h"

#include "base/buffer.h"
#include "base/nearest.h"
#include "base/sort.h"
#include "base/text.h"

struct error *annotator_init(struct annotator *annotator, const struct view *view)
{
	*annotator = (struct annotator){view};
	TRY(flat_init(&annotator->functions, view, GROUP_BY_FUNCTION));
	flat_drop_tree(&annotator->functions);
	flat_sort_by_total(&annotator->functions);
	TRY(flat_init(&annotator->lines, view, GROUP_BY_LINE));
	flat_drop_tree(&annotator->lines);
	return NULL;
}

void annotator_fini(struct annotator *annotator)
{
	flat_fini(&annotator->functions);
	flat_fini(&annotator->lines);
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

static struct error *find_lines(const struct annotator *annotator, uint32_t function,
				struct annotation *out)
{
	const struct groups *lines = &annotator->lines.tree.groups;
	AUTO(free) bool *is_own = calloc(lines->list.count + 1ULL, sizeof(bool));
	if (!is_own)
		return error_no_memory();
	for (uint32_t i = 0; i < annotator->view->profile->locations.count; i++)
		is_own[lines->of[i]] |= annotator->functions.tree.groups.of[i] == function;
	const char *home = text_base_name(flat_group(&annotator->functions, function)->file ?: "");
	vec_each(row, &annotator->lines.rows) {
		const struct group *group = &lines->list.items[row->group];
		if (is_own[row->group] &&
		    !vec_push(&out->lines,
			      (struct annotated_line){
				      group->file, group->line, row->self, row->total,
				      !text_equal(home, text_base_name(group->file ?: ""))}))
			return error_no_memory();
	}
	vec_sort(&out->lines, compare_lines);
	return NULL;
}

/* Gives each address of the function a row, and stores that by frame. */
static struct error *list_addresses(const struct annotator *annotator, uint32_t function,
				    uint32_t *row_of_frame, struct annotation *out)
{
	const struct profile *profile = annotator->view->profile;
	SCOPED(id_map_fini) struct id_map rows = {0};
	for (uint32_t i = 0; i < profile->frames.count; i++) {
		uint64_t address = profile->frames.items[i].address;
		uint32_t chain[PROFILE_MAX_CHAIN];
		size_t left = profile_chain(profile, profile->frames.items[i].location, chain);
		while (left && annotator->functions.tree.groups.of[chain[left - 1]] != function)
			left--;
		if (left && id_map_get(&rows, address) == NO_INDEX &&
		    !(id_map_set(&rows, address, out->addresses.count) &&
		      vec_push(&out->addresses, (struct annotated_address){address})))
			return error_no_memory();
		row_of_frame[i] = left ? id_map_get(&rows, address) : NO_INDEX;
	}
	return NULL;
}

static struct error *find_addresses(const struct annotator *annotator, uint32_t function,
				    struct annotation *out)
{
	const struct profile *profile = annotator->view->profile;
	AUTO(free) uint32_t *row_of_frame = calloc(profile->frames.count + 1ULL, sizeof(uint32_t));
	AUTO(free) uint64_t *weights = calloc(profile->stacks.count + 1ULL, sizeof(uint64_t));
	AUTO(free) uint32_t *counted_for = calloc(profile->frames.count + 1ULL, sizeof(uint32_t));
	if (!row_of_frame || !weights || !counted_for)
		return error_no_memory();
	TRY(list_addresses(annotator, function, row_of_frame, out));
	vec_each(total, &profile->totals)
		weights[total->activity.stack] += total->weight;
	const struct profile_stack *stacks = profile->stacks.items;
	for (uint32_t leaf = 0; leaf < profile->stacks.count; leaf++) {
		for (uint32_t at = leaf; weights[leaf] && stacks[at].parent != NO_INDEX;
		     at = stacks[at].parent) {
			uint32_t row = row_of_frame[stacks[at].frame];
			if (row == NO_INDEX || counted_for[row] == leaf)
				continue;
			counted_for[row] = leaf;
			out->addresses.items[row].total += weights[leaf];
			out->addresses.items[row].self += at == leaf ? weights[leaf] : 0;
		}
	}
	uint32_t kept = 0;
	vec_each(address, &out->addresses)
		if (address->total)
			out->addresses.items[kept++] = *address;
	out->addresses.count = kept;
	return sort_by_key(out->addresses.items, kept, sizeof(*out->addresses.items))
		       ? NULL
		       : error_no_memory();
}

struct error *annotator_annotate(const struct annotator *annotator, uint32_t function,
				 struct annotation *out)
{
	TRY(find_lines(annotator, function, out));
	return find_addresses(annotator, function, out);
}

void annotation_fini(struct annotation *annotation)
{
	vec_fini(&annotation->lines);
	vec_fini(&annotation->addresses);
}
