#include "export/folded.h"

#include "analysis/calls/call_tree.h"
#include "base/progress.h"
#include "base/text/escape.h"
#include "export/common/field.h"
#include "export/common/output.h"
#include "export/common/snippets.h"

/* A small profile can have one long name at each step of a deep stack. */
enum { LONGEST_LINE_MB = 128 };

enum { STEPS = 64 };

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

/* A node that the walk has entered. */
struct step {
	uint32_t node, depth;
	struct bytes name;
};

/* Takes the walk's next steps together, so that their names are fetched from memory together. */
static size_t walk_on(const struct folded *folded, struct call_walk *walk, struct step *steps)
{
	const struct call_node *nodes = folded->tree.nodes.items;
	size_t count = 0;
	while (count < STEPS && call_walk_next(walk)) {
		if (walk->leaving)
			continue;
		steps[count++] = (struct step){.node = walk->node, .depth = walk->depth};
		prefetch(&folded->names.ends.items[nodes[walk->node].group]);
	}
	for (struct step *step = steps; step < steps + count; step++) {
		step->name = snippets_at(&folded->names, nodes[step->node].group);
		prefetch(step->name.data);
		prefetch(step->name.data + step->name.size);
	}
	return count;
}

static struct error *write_step(struct folded *folded, struct step step)
{
	struct buffer *line = &folded->line, *text = &folded->out.text;
	line->size = folded->line_sizes.items[step.depth - 1];
	buffer_put(line, step.name.data, step.name.size);
	if (line->size > (size_t)LONGEST_LINE_MB << 20)
		return error_new(ERROR_LIMIT, "the names of one stack exceed the limit of %d MiB",
				 LONGEST_LINE_MB);
	folded->line_sizes.count = step.depth;
	if (line->failed || !vec_push(&folded->line_sizes, line->size))
		return error_no_memory();
	uint64_t self = call_tree_self(&folded->tree, step.node).weight;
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
	SCOPED(folded_fini) struct folded folded = {.out = {.stream = stream}};
	TRY(call_tree_init(&folded.tree, view, GROUP_BY_FUNCTION));
	TRY(prepare_names(&folded));
	if (!vec_push(&folded.line_sizes, 0))
		return error_no_memory();
	progress_post("writing", 0, 0);
	struct call_walk walk = {.tree = &folded.tree};
	struct step steps[STEPS];
	for (size_t count = STEPS; count == STEPS;) {
		count = walk_on(&folded, &walk, steps);
		for (size_t i = 0; i < count; i++)
			TRY(write_step(&folded, steps[i]));
	}
	return output_flush(&folded.out);
}
