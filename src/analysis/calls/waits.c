#include "analysis/calls/waits.h"

#include "base/text/text.h"

enum { MAX_LIBRARY_FRAMES = 32 };

static bool is_library(const char *module)
{
	return module &&
	       (text_starts_with(module, "libc.so") || text_starts_with(module, "libc-") ||
		text_starts_with(module, "libpthread") || text_starts_with(module, "libstdc++") ||
		module[0] == '[');
}

static uint32_t find_waiter(const struct call_tree *tree, uint32_t state)
{
	uint32_t caller = tree->nodes.items[state].parent, node = caller;
	for (int i = 0; i < MAX_LIBRARY_FRAMES && node != CALL_TREE_ROOT; i++) {
		const struct group *group = call_tree_group(tree, node);
		if (group->kind == GROUP_REAL && !is_library(group->module))
			return tree->nodes.items[node].group;
		node = tree->nodes.items[node].parent;
	}
	return tree->nodes.items[caller].group;
}

static int compare_waits(const void *left, const void *right)
{
	const struct wait *a = left, *b = right;
	return COMPARE(b->blocked, a->blocked) ?:
	       COMPARE(a->state, b->state)     ?:
						 COMPARE(a->waiter, b->waiter);
}

struct error *waits_find(const struct call_tree *tree, wait_list *waits)
{
	SCOPED(id_map_fini) struct id_map index = {0};
	for (uint32_t node = CALL_TREE_ROOT + 1; node < tree->nodes.count; node++) {
		if (!call_tree_total(tree, node).blocked ||
		    call_tree_group(tree, node)->kind != GROUP_STATE)
			continue;
		struct wait wait = {.call = "unknown",
				    .state = tree->nodes.items[node].group,
				    .waiter = find_waiter(tree, node)};
		sscanf(call_tree_group(tree, node)->name, "[blocked: %31[^]]", wait.call);
		uint64_t key = (uint64_t)wait.state << 32 | wait.waiter;
		if (id_map_get(&index, key) == NO_INDEX &&
		    !(id_map_set(&index, key, waits->count) && vec_push(waits, wait)))
			return error_no_memory();
		waits->items[id_map_get(&index, key)].blocked +=
			call_tree_total(tree, node).blocked;
	}
	vec_sort(waits, compare_waits);
	return NULL;
}
