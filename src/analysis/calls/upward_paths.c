#include "analysis/calls/upward_paths.h"

#include "base/containers/huge_pages.h"

static const uint64_t prime = (UINT64_C(1) << 61) - 1, base = UINT64_C(0x1f3d5b79a2c4e687);

static uint64_t times(uint64_t a, uint64_t b)
{
	return (uint64_t)((unsigned __int128)a * b % prime);
}

struct upward_path *upward_paths_new(const struct call_tree *tree)
{
	const struct call_node *nodes = tree->nodes.items;
	struct upward_path *paths = huge_pages_calloc(tree->nodes.count, sizeof(*paths));
	if (!paths)
		return NULL;
	paths[CALL_TREE_ROOT].power = 1;
	for (uint32_t node = CALL_TREE_ROOT + 1; node < tree->nodes.count; node++) {
		uint32_t parent = nodes[node].parent;
		const struct upward_path *above = &paths[parent], *far = &paths[above->far_caller];
		uint64_t call = (uint64_t)nodes[parent].group << 8 | tree->flags.items[node];
		bool doubles =
			above->length - far->length == far->length - paths[far->far_caller].length;
		paths[node] = (struct upward_path){
			.hash = (above->hash + times(call + 1, above->power)) % prime,
			.power = times(above->power, base),
			.length = above->length + 1,
			.far_caller = doubles ? far->far_caller : parent};
	}
	return paths;
}

uint32_t upward_paths_climb(const struct upward_path *paths, const struct call_tree *tree,
			    uint32_t node, uint32_t calls)
{
	for (uint32_t length = paths[node].length - calls; paths[node].length > length;)
		node = paths[paths[node].far_caller].length >= length
			       ? paths[node].far_caller
			       : tree->nodes.items[node].parent;
	return node;
}

/* Each side's sum has the power of where it begins, so it is multiplied by the other's. */
static bool share(const struct upward_path *paths, const struct call_tree *tree, uint32_t a,
		  uint32_t b, uint32_t calls)
{
	const struct upward_path *above_a = &paths[upward_paths_climb(paths, tree, a, calls)];
	const struct upward_path *above_b = &paths[upward_paths_climb(paths, tree, b, calls)];
	return times(paths[a].hash + prime - above_a->hash, above_b->power) ==
	       times(paths[b].hash + prime - above_b->hash, above_a->power);
}

uint32_t upward_paths_shared(const struct upward_path *paths, const struct call_tree *tree,
			     uint32_t a, uint32_t b)
{
	uint32_t low = 0, high = MIN(paths[a].length, paths[b].length);
	while (low < high) {
		uint32_t middle = high - (high - low) / 2;
		if (share(paths, tree, a, b, middle))
			low = middle;
		else
			high = middle - 1;
	}
	return low;
}
