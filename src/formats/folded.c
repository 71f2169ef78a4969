#include "formats/folded.h"

#include "analysis/call_tree.h"
#include "base/escape.h"
#include "base/progress.h"
#include "formats/field.h"
#include "formats/output.h"
#include "formats/snippets.h"

/* A small profile can have one long name at each step of a deep stack. */
enum { LONGEST_LINE_MB = 128 };

struct folded {
	struct output out;
	struct call_tree tree;
	struct snippets names; // by group, each followed by a semicolon
	struct buffer line;
	VEC(size_t) line_sizes; // by depth
};

static void folded_fini(struct folded *folded)
{
	output_fini(&folded->out);
	call_tree_fini(&folded->tree);
	snippets_fini(&folded->names);
	buffer_fini(&folded->line);
	vec_fini(&folded->line_sizes);
}

static struct error *prepare_names(struct folded *folded)
{
	struct buffer *text = &folded->names.text;
	vec_each(group, &folded->tree.groups.list) {
		size_t start = text->size;
		escape_printable(text, group->name);
		// The format has no way to escape one.
		for (size_t at = start; at < text->size; at++)
			text->data[at] = text->data[at] == ';' ? ':' : text->data[at];
		buffer_put_u8(text, ';');
		TRY(snippets_add(&folded->names));
	}
	return NULL;
}

static void fetch_names_ahead(const struct folded *folded, uint32_t node)
{
	const struct call_tree *tree = &folded->tree;
	uint32_t near = call_tree_ahead(tree, node), far = call_tree_ahead(tree, near);
	__builtin_prefetch(&folded->names.ends.items[tree->nodes.items[far].group]);
	__builtin_prefetch(snippets_at(&folded->names, tree->nodes.items[near].group).data);
}

static struct error *enter(struct folded *folded, uint32_t node, uint32_t depth)
{
	struct buffer *line = &folded->line, *text = &folded->out.text;
	fetch_names_ahead(folded, node);
	line->size = folded->line_sizes.items[depth - 1];
	snippets_copy(&folded->names, folded->tree.nodes.items[node].group, line);
	if (line->size > (size_t)LONGEST_LINE_MB << 20)
		return error_new(ERROR_LIMIT, "the names of one stack exceed the limit of %d MiB",
				 LONGEST_LINE_MB);
	folded->line_sizes.count = depth;
	if (line->failed || !vec_push(&folded->line_sizes, line->size))
		return error_no_memory();
	uint64_t self = call_tree_self(&folded->tree, node).weight;
	if (!self)
		return NULL;
	buffer_put(text, line->data, line->size - 1);
	buffer_put_u8(text, ' ');
	field_put_number(text, self, 0);
	buffer_put_u8(text, '\n');
	return output_pass_on(&folded->out);
}

struct error *folded_write(const struct view *view, FILE *stream)
{
	SCOPED(folded_fini) struct folded folded = {{stream}};
	TRY(call_tree_init(&folded.tree, view, GROUP_BY_FUNCTION));
	TRY(prepare_names(&folded));
	if (!vec_push(&folded.line_sizes, 0))
		return error_no_memory();
	progress_post("writing", 0, 0);
	for (struct call_walk walk = {&folded.tree}; call_walk_next(&walk);)
		if (!walk.leaving)
			TRY(enter(&folded, walk.node, walk.depth));
	return output_flush(&folded.out);
}
