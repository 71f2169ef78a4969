#include "analysis/calls/outline.h"

struct error *outline_top_down(const struct call_tree *tree, uint64_t least, outline_visitor *visit,
			       void *context)
{
	for (struct call_walk walk = {.tree = tree}; call_walk_next(&walk);) {
		walk.leaving |= call_tree_total(tree, walk.node).weight < least;
		if (walk.leaving)
			continue;
		struct outline_row row = {
			.group = tree->nodes.items[walk.node].group,
			.depth = walk.depth - 1,
			.self = call_tree_self(tree, walk.node),
			.total = call_tree_total(tree, walk.node),
			.flags = tree->flags.items[walk.node],
		};
		TRY(visit(context, &row));
	}
	return NULL;
}
