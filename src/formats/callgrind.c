#include "formats/callgrind.h"

#include <inttypes.h>

#include "analysis/call_tree.h"
#include "base/decimal.h"
#include "base/interner.h"
#include "base/sort.h"
#include "base/text.h"
#include "formats/field.h"

/* A line's own cost, or that of its calls to one function. */
struct entry {
	uint64_t order;
	uint32_t line;	 // a group of the tree
	uint32_t callee; // a function, or NO_INDEX
	uint64_t calls, weight, samples;
};

/* The format numbers the names of each kind, and spells each only once. */
struct names {
	struct interner spelled;
	bool failed;
};

struct callgrind {
	FILE *stream;
	struct call_tree tree; // by line
	struct groups functions;
	VEC(uint32_t) function_of_line;
	VEC(struct entry) entries;
	struct hash_index entry_index;
	struct names objects, files;
	VEC(bool) is_spelled; // by function
};

static void callgrind_fini(struct callgrind *out)
{
	call_tree_fini(&out->tree);
	groups_fini(&out->functions);
	vec_fini(&out->function_of_line);
	vec_fini(&out->entries);
	hash_index_fini(&out->entry_index);
	interner_fini(&out->objects.spelled);
	interner_fini(&out->files.spelled);
	vec_fini(&out->is_spelled);
}

static struct error *map_lines(struct callgrind *out, const struct profile *profile)
{
	const struct groups *lines = &out->tree.groups;
	TRY(groups_init(&out->functions, profile, GROUP_BY_FUNCTION));
	if (!vec_resize(&out->function_of_line, lines->list.count) ||
	    !vec_resize(&out->is_spelled, out->functions.list.count))
		return error_no_memory();
	for (uint32_t location = 0; location < profile->locations.count; location++)
		out->function_of_line.items[lines->of[location]] = out->functions.of[location];
	vec_each(gap, &lines->gaps.entries)
		out->function_of_line.items[gap->value] =
			id_map_get(&out->functions.gaps, gap->key);
	return NULL;
}

/* NULL without memory. */
static struct entry *intern_entry(struct callgrind *out, uint32_t line, uint32_t callee)
{
	uint32_t hash = hash_u64((uint64_t)line << 32 | callee);
	hash_index_each(row, &out->entry_index, hash)
		if (out->entries.items[row].line == line &&
		    out->entries.items[row].callee == callee)
			return &out->entries.items[row];
	uint64_t order = (uint64_t)out->function_of_line.items[line] << 32 | line;
	bool added = hash_index_add(&out->entry_index, hash, out->entries.count) &&
		     vec_push(&out->entries, (struct entry){order, line, callee});
	return added ? vec_last(&out->entries) : NULL;
}

static struct error *add_cost(struct callgrind *out, uint32_t line, uint32_t callee, uint64_t calls,
			      struct cost cost)
{
	struct entry *entry = intern_entry(out, line, callee);
	if (!entry)
		return error_no_memory();
	entry->calls += calls;
	entry->weight += cost.weight;
	entry->samples += cost.samples;
	return NULL;
}

static struct error *collect(struct callgrind *out)
{
	const struct call_tree *tree = &out->tree;
	AUTO(free) uint32_t *on_stack = calloc(out->functions.list.count + 1ULL, sizeof(uint32_t));
	if (!on_stack)
		return error_no_memory();
	for (struct call_walk walk = {tree}; call_walk_next(&walk);) {
		const struct call_node *node = &tree->nodes.items[walk.node];
		uint32_t function = out->function_of_line.items[node->group];
		if (walk.leaving) {
			on_stack[function]--;
			continue;
		}
		struct cost self = call_tree_self(tree, walk.node), total = tree->totals[walk.node];
		bool is_outermost = !on_stack[function]++;
		if (!cost_is_zero(self))
			TRY(add_cost(out, node->group, NO_INDEX, 0, self));
		if (node->parent != CALL_TREE_ROOT)
			TRY(add_cost(out, tree->nodes.items[node->parent].group, function,
				     total.samples, is_outermost ? total : (struct cost){0}));
	}
	return sort_by_key(out->entries.items, out->entries.count, sizeof(struct entry))
		       ? NULL
		       : error_no_memory();
}

/* `text` is NULL for a number that has been given its name before. */
static void write_numbered(FILE *stream, const char *key, uint32_t number, const char *text)
{
	fputs_unlocked(key, stream);
	fputs_unlocked("=(", stream);
	decimal_write_unsigned(stream, number + 1ULL);
	putc_unlocked(')', stream);
	if (text) {
		putc_unlocked(' ', stream);
		field_write(stream, text, "");
	}
	putc_unlocked('\n', stream);
}

static void write_name(FILE *stream, const char *key, struct names *names, const char *text)
{
	text = text && *text ? text : "???";
	uint32_t known = names->spelled.strings.count;
	uint32_t number = interner_add(&names->spelled, text, strlen(text));
	names->failed |= number == NO_INDEX;
	write_numbered(stream, key, number, number < known ? NULL : text);
}

static void write_function(struct callgrind *out, uint32_t number, bool is_callee)
{
	const struct group *function = &out->functions.list.items[number];
	write_name(out->stream, is_callee ? "cob" : "ob", &out->objects, function->module);
	write_name(out->stream, is_callee ? "cfi" : "fl", &out->files, function->file);
	write_numbered(out->stream, is_callee ? "cfn" : "fn", number,
		       out->is_spelled.items[number] ? NULL : function->name);
	out->is_spelled.items[number] = true;
}

static void write_number(FILE *stream, uint64_t number, char after)
{
	decimal_write_unsigned(stream, number);
	putc_unlocked(after, stream);
}

/* Units spell the path of one header in different ways, which readers would keep apart. */
static const char *file_of(const struct group *line, const struct group *function)
{
	bool is_same = !line->file ||
		       (function->file &&
			text_equal(text_base_name(line->file), text_base_name(function->file)));
	return is_same ? function->file : line->file;
}

static void write_entries(struct callgrind *out)
{
	uint32_t current = NO_INDEX;
	const char *current_file = NULL;
	vec_each(entry, &out->entries) {
		uint32_t number = out->function_of_line.items[entry->line];
		const struct group *function = &out->functions.list.items[number];
		const struct group *line = &out->tree.groups.list.items[entry->line];
		if (number != current) {
			putc_unlocked('\n', out->stream);
			write_function(out, current = number, false);
			current_file = function->file;
		}
		if (file_of(line, function) != current_file) {
			current_file = file_of(line, function);
			write_name(out->stream, "fi", &out->files, current_file);
		}
		if (entry->callee != NO_INDEX) {
			write_function(out, entry->callee, true);
			fputs_unlocked("calls=", out->stream);
			write_number(out->stream, MAX(entry->calls, 1), ' ');
			write_number(out->stream, out->functions.list.items[entry->callee].line,
				     '\n');
		}
		write_number(out->stream, line->line, ' ');
		write_number(out->stream, entry->weight, ' ');
		write_number(out->stream, entry->samples, '\n');
	}
}

static void write_head(const struct view *view, struct cost whole, FILE *stream)
{
	const struct profile *profile = view->profile;
	fputs("# callgrind format\nversion: 1\ncreator: sonde " SONDE_VERSION "\ncmd: ", stream);
	field_write(stream, profile_text(profile, profile->runs.items[0].command), "");
	fputs("\ndesc: Event: ", stream);
	field_write(stream, view_event_name(view), "");
	fprintf(stream,
		"\ndesc: Calls: counted in samples\npositions: line\n"
		"events: %s samples\nsummary: %" PRIu64 " %" PRIu64 "\n",
		view_is_timed(view) ? "nanoseconds" : view_unit(view), whole.weight, whole.samples);
}

struct error *callgrind_write(const struct view *view, FILE *stream)
{
	SCOPED(callgrind_fini) struct callgrind out = {stream};
	TRY(call_tree_init(&out.tree, view, GROUP_BY_LINE));
	TRY(map_lines(&out, view->profile));
	TRY(collect(&out));
	write_head(view, out.tree.totals[CALL_TREE_ROOT], stream);
	write_entries(&out);
	return out.objects.failed || out.files.failed ? error_no_memory() : NULL;
}
