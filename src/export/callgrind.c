#include "export/callgrind.h"

#include <inttypes.h>

#include "analysis/calls/call_tree.h"
#include "base/containers/huge_pages.h"
#include "base/containers/interner.h"
#include "base/containers/sort.h"
#include "base/text/text.h"
#include "export/common/field.h"
#include "export/common/output.h"

/* A line's own cost, or that of its calls to one function. */
struct entry {
	uint64_t order;	 // its function, then its line, which is a group of the tree
	uint32_t callee; // a function, or NO_INDEX
	bool is_used;
	uint64_t calls, weight, samples;
};

/* The format numbers the names of each kind, and spells each only once. These are a function's
 * numbers, from 1; 0 until it has been spelled. */
struct numbers {
	uint32_t object, file;
};

struct callgrind {
	struct output out;
	struct call_tree tree; // by line
	struct groups functions;
	VEC(uint32_t) function_of_line;
	/* Few lines call two functions. So there are two for each line, its own and that of its
	 * first callee, and only the rest need looking up. */
	VEC(struct entry) entries;
	struct id_map further_calls; // entries, by line and callee
	struct interner objects, files;
	VEC(struct numbers) numbers; // by function
};

static void callgrind_fini(struct callgrind *grind)
{
	output_fini(&grind->out);
	call_tree_fini(&grind->tree);
	groups_fini(&grind->functions);
	vec_fini(&grind->function_of_line);
	vec_fini(&grind->entries);
	id_map_fini(&grind->further_calls);
	interner_fini(&grind->objects);
	interner_fini(&grind->files);
	vec_fini(&grind->numbers);
}

static struct error *map_lines(struct callgrind *grind, const struct profile *profile)
{
	const struct groups *lines = &grind->tree.groups;
	TRY(groups_init(&grind->functions, profile, GROUP_BY_FUNCTION));
	if (!vec_resize(&grind->function_of_line, lines->list.count) ||
	    !vec_resize(&grind->numbers, grind->functions.list.count))
		return error_no_memory();
	for (uint32_t location = 0; location < profile->locations.count; location++)
		grind->function_of_line.items[lines->of[location]] = grind->functions.of[location];
	vec_each(gap, &lines->gaps.entries)
		grind->function_of_line.items[gap->value] =
			id_map_get(&grind->functions.gaps, gap->key);
	return NULL;
}

/* NULL without memory. */
static struct entry *find_entry(struct callgrind *grind, uint32_t line, uint32_t callee)
{
	struct entry *entry = &grind->entries.items[2ULL * line + (callee != NO_INDEX)];
	if (!entry->is_used || entry->callee == callee)
		return entry;
	uint64_t key = (uint64_t)line << 32 | callee;
	uint32_t row = id_map_get(&grind->further_calls, key);
	if (row != NO_INDEX)
		return &grind->entries.items[row];
	bool added = id_map_set(&grind->further_calls, key, grind->entries.count) &&
		     vec_push(&grind->entries, (struct entry){0});
	return added ? vec_last(&grind->entries) : NULL;
}

static struct error *add_cost(struct callgrind *grind, uint32_t line, uint32_t callee,
			      uint64_t calls, struct cost cost)
{
	struct entry *entry = find_entry(grind, line, callee);
	if (!entry)
		return error_no_memory();
	*entry = (struct entry){.order = (uint64_t)grind->function_of_line.items[line] << 32 | line,
				.callee = callee,
				.is_used = true,
				.calls = entry->calls + calls,
				.weight = entry->weight + cost.weight,
				.samples = entry->samples + cost.samples};
	return NULL;
}

static struct error *add_up(struct callgrind *grind)
{
	const struct call_tree *tree = &grind->tree;
	AUTO(free)
	uint32_t *on_stack = huge_pages_calloc(grind->functions.list.count, sizeof(uint32_t));
	if (!on_stack)
		return error_no_memory();
	for (struct call_walk walk = {.tree = tree}; call_walk_next(&walk);) {
		const struct call_node *node = &tree->nodes.items[walk.node];
		uint32_t function = grind->function_of_line.items[node->group];
		if (walk.leaving) {
			on_stack[function]--;
			continue;
		}
		uint32_t coming = tree->nodes.items[call_tree_ahead(tree, walk.node)].group;
		prefetch(&grind->entries.items[2ULL * coming + 1]);
		prefetch(&grind->function_of_line.items[coming]);
		struct cost self = call_tree_self(tree, walk.node),
			    total = call_tree_total(tree, walk.node);
		bool is_outermost = !on_stack[function]++;
		if (!cost_is_zero(self))
			TRY(add_cost(grind, node->group, NO_INDEX, 0, self));
		if (node->parent != CALL_TREE_ROOT)
			TRY(add_cost(grind, tree->nodes.items[node->parent].group, function,
				     total.samples, is_outermost ? total : (struct cost){0}));
	}
	return NULL;
}

static struct error *collect(struct callgrind *grind)
{
	uint64_t count = 2ULL * grind->function_of_line.count;
	if (!huge_pages_reserve(&grind->entries, count + count / 2) ||
	    !vec_resize(&grind->entries, count))
		return error_no_memory();
	TRY(add_up(grind));
	uint32_t used = 0;
	vec_each(entry, &grind->entries)
		if (entry->is_used)
			grind->entries.items[used++] = *entry;
	grind->entries.count = used;
	return sort_by_key(grind->entries.items, used, sizeof(struct entry)) ? NULL
									     : error_no_memory();
}

static void put_number(struct buffer *text, uint64_t number, char after)
{
	field_put_number(text, number, 0);
	buffer_put_u8(text, after);
}

/* `name` is NULL for a number that has been given its name before. */
static void put_numbered(struct buffer *text, const char *key, uint32_t number, const char *name)
{
	buffer_put_text(text, key);
	buffer_put_text(text, "=(");
	put_number(text, number, ')');
	if (name) {
		buffer_put_u8(text, ' ');
		field_put_text(text, name, "");
	}
	buffer_put_u8(text, '\n');
}

/* Returns the name's number. `known` is that too, or 0. */
static uint32_t put_name(struct buffer *text, const char *key, struct interner *spelled,
			 const char *name, uint32_t known)
{
	uint32_t before = spelled->strings.count;
	if (!known)
		name = name && *name ? name : "???";
	uint32_t number = known ?: interner_add(spelled, name, strlen(name)) + 1;
	text->failed |= !number;
	put_numbered(text, key, number, number > before ? name : NULL);
	return number;
}

static void put_function(struct callgrind *grind, uint32_t row, bool is_callee)
{
	const struct group *function = &grind->functions.list.items[row];
	struct numbers *numbers = &grind->numbers.items[row];
	struct buffer *text = &grind->out.text;
	const char *name = numbers->file ? NULL : function->name;
	numbers->object = put_name(text, is_callee ? "cob" : "ob", &grind->objects,
				   function->module, numbers->object);
	numbers->file = put_name(text, is_callee ? "cfi" : "fl", &grind->files, function->file,
				 numbers->file);
	put_numbered(text, is_callee ? "cfn" : "fn", row + 1, name);
}

/* Units spell the path of one header in different ways, which readers would keep apart. */
static const char *file_of(const struct group *line, const struct group *function)
{
	bool is_same = !line->file || line->file == function->file ||
		       (function->file &&
			text_equal(text_base_name(line->file), text_base_name(function->file)));
	return is_same ? function->file : line->file;
}

static struct error *write_entries(struct callgrind *grind)
{
	struct buffer *text = &grind->out.text;
	uint32_t current = NO_INDEX;
	const char *current_file = NULL;
	vec_each(entry, &grind->entries) {
		uint32_t row = entry->order >> 32;
		const struct group *function = &grind->functions.list.items[row];
		const struct group *line = &grind->tree.groups.list.items[(uint32_t)entry->order];
		if (row != current) {
			buffer_put_u8(text, '\n');
			put_function(grind, current = row, false);
			current_file = function->file;
		}
		if (file_of(line, function) != current_file) {
			current_file = file_of(line, function);
			put_name(text, "fi", &grind->files, current_file, 0);
		}
		if (entry->callee != NO_INDEX) {
			put_function(grind, entry->callee, true);
			buffer_put_text(text, "calls=");
			put_number(text, MAX(entry->calls, 1), ' ');
			put_number(text, grind->functions.list.items[entry->callee].line, '\n');
		}
		put_number(text, line->line, ' ');
		put_number(text, entry->weight, ' ');
		put_number(text, entry->samples, '\n');
		TRY(output_pass_on(&grind->out));
	}
	return output_flush(&grind->out);
}

static void put_head(struct buffer *text, const struct view *view, struct cost whole)
{
	const struct profile *profile = view->profile;
	buffer_put_text(text,
			"# callgrind format\nversion: 1\ncreator: sonde " SONDE_VERSION "\ncmd: ");
	field_put_text(text, profile_text(profile, profile->runs.items[0].command), "");
	buffer_put_text(text, "\ndesc: Event: ");
	field_put_text(text, view_event_name(view), "");
	field_put_format(text,
			 "\ndesc: Calls: counted in samples\npositions: line\n"
			 "events: %s samples\nsummary: %" PRIu64 " %" PRIu64 "\n",
			 view_is_timed(view) ? "nanoseconds" : view_unit(view), whole.weight,
			 whole.samples);
}

struct error *callgrind_write(const struct view *view, FILE *stream)
{
	SCOPED(callgrind_fini) struct callgrind grind = {.out = {.stream = stream}};
	TRY(call_tree_init(&grind.tree, view, GROUP_BY_LINE));
	TRY(map_lines(&grind, view->profile));
	TRY(collect(&grind));
	put_head(&grind.out.text, view, call_tree_total(&grind.tree, CALL_TREE_ROOT));
	return write_entries(&grind);
}
