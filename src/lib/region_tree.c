#include "lib/region_tree.h"

#include <math.h>
#include <sonde/region.h>
#include <sys/prctl.h>

#include "base/clock.h"
#include "base/text/text.h"
#include "events/usage.h"

void region_tree_free(struct region_tree *tree)
{
	if (!tree)
		return;
	counters_free(tree->counters);
	vec_fini(&tree->nodes);
	hash_index_fini(&tree->index);
	arena_fini(&tree->arena);
	free(tree);
}
DEFINE_AUTO(region_tree_free, struct region_tree)

struct error *region_tree_new(const struct event_list *events, struct region_tree **out)
{
	AUTO(region_tree_free) struct region_tree *tree = malloc(sizeof(*tree));
	if (!tree)
		return error_no_memory();
	*tree = (struct region_tree){.lock = PTHREAD_MUTEX_INITIALIZER,
				     .tid = gettid(),
				     .events = events,
				     .open = NO_INDEX};
	prctl(PR_GET_NAME, tree->thread_name);
	TRY(counters_open(events, COUNT_THIS_THREAD, 0, &tree->counters));
	tree->unavailable = arena_calloc(&tree->arena, events->events.count, sizeof(char *));
	if (!tree->unavailable)
		return error_no_memory();
	for (uint32_t i = 0; i < events->events.count; i++) {
		const char *why = counters_unavailable(tree->counters, i);
		if (why && !(tree->unavailable[i] = arena_strdup(&tree->arena, why)))
			return error_no_memory();
	}
	*out = TAKE(tree);
	return NULL;
}

static struct error *add_node(struct region_tree *tree, const char *name, uint32_t hash)
{
	uint32_t count = tree->events->events.count;
	struct region_node node = {.parent = tree->open, .depth = 1};
	node.depth += tree->open == NO_INDEX ? 0 : tree->nodes.items[tree->open].depth;
	if (node.depth > SONDE_REGION_MAX_DEPTH)
		return error_new(ERROR_LIMIT, "regions nest more than %d deep",
				 SONDE_REGION_MAX_DEPTH);
	if (tree->nodes.count >= SONDE_REGION_MAX_PATHS)
		return error_new(ERROR_LIMIT, "more than %d regions in one thread",
				 SONDE_REGION_MAX_PATHS);
	node.name = arena_strdup(&tree->arena, name);
	node.sums = arena_calloc(&tree->arena, count, sizeof(struct reading));
	node.at_begin = arena_calloc(&tree->arena, count, sizeof(struct reading));
	bool added = node.name && node.sums && node.at_begin && vec_reserve(&tree->nodes, 1) &&
		     hash_index_add(&tree->index, hash, tree->nodes.count) &&
		     vec_push(&tree->nodes, node);
	return added ? NULL : error_no_memory();
}

static struct error *enter(struct region_tree *tree, const char *name)
{
	if (tree->skipped || !tree->counters)
		return error_new(ERROR_LIMIT, "region '%s' lies where nothing is counted", name);
	uint32_t hash = hash_pair(hash_text(name), tree->open);
	hash_index_each(row, &tree->index, hash) {
		const struct region_node *node = &tree->nodes.items[row];
		if (node->parent == tree->open && text_equal(node->name, name)) {
			tree->open = row;
			return NULL;
		}
	}
	TRY(add_node(tree, name, hash));
	tree->open = tree->nodes.count - 1;
	return NULL;
}

static void read_counters(struct region_tree *tree, struct reading *out)
{
	if (LIKELY(counters_read(tree->counters, out)))
		return;
	for (uint32_t i = 0; i < tree->events->events.count; i++) {
		out[i] = (struct reading){0};
		tree->unavailable[i] = tree->unavailable[i] ?: "the program closed its descriptor";
	}
}

struct error *region_tree_begin(struct region_tree *tree, const char *name)
{
	pthread_mutex_lock(&tree->lock);
	struct error *err = enter(tree, name);
	if (err) {
		tree->skipped++;
		tree->has_skipped = true;
	} else {
		struct region_node *node = &tree->nodes.items[tree->open];
		node->began_at = clock_now();
		read_counters(tree, node->at_begin);
	}
	pthread_mutex_unlock(&tree->lock);
	return err;
}

struct error *region_tree_check_end(const struct region_tree *tree, const char *name)
{
	if (tree && tree->skipped)
		return NULL;
	if (!tree || tree->open == NO_INDEX)
		return error_new(ERROR_USAGE, "region '%s' is not open in this thread", name);
	const char *open = tree->nodes.items[tree->open].name;
	return text_equal(open, name)
		       ? NULL
		       : error_new(ERROR_USAGE,
				   "cannot end region '%s' while '%s' is the innermost", name,
				   open);
}

void region_tree_end(struct region_tree *tree)
{
	if (tree->skipped) {
		tree->skipped--;
		return;
	}
	pthread_mutex_lock(&tree->lock);
	struct reading now[tree->events->events.count];
	read_counters(tree, now);
	struct region_node *node = &tree->nodes.items[tree->open];
	node->wall_ns += clock_now() - node->began_at;
	node->entries++;
	for (uint32_t i = 0; i < tree->events->events.count; i++)
		reading_add_between(&node->sums[i], node->at_begin[i], now[i]);
	tree->open = node->parent;
	pthread_mutex_unlock(&tree->lock);
}

void region_tree_retire(struct region_tree *tree)
{
	while (tree->open != NO_INDEX)
		region_tree_end(tree);
	pthread_mutex_lock(&tree->lock);
	prctl(PR_GET_NAME, tree->thread_name);
	counters_free(TAKE(tree->counters));
	pthread_mutex_unlock(&tree->lock);
}

/* The inner turns of a recursion are part of the outermost. */
static bool lies_in_namesake(const struct region_tree *tree, const struct region_node *node)
{
	for (uint32_t at = node->parent; at != NO_INDEX; at = tree->nodes.items[at].parent)
		if (text_equal(tree->nodes.items[at].name, node->name))
			return true;
	return false;
}

static struct error *find_event(const struct region_tree *tree, const char *name, uint32_t *out)
{
	enum event_domain domain = EVENT_DOMAIN_PERMITTED;
	AUTO(free) char *bare = strndup(name, event_name_split(name, &domain));
	if (!bare)
		return error_no_memory();
	for (*out = 0; *out < tree->events->events.count; ++*out) {
		const struct event *event = &tree->events->events.items[*out];
		const char *why = tree->unavailable[*out];
		if (event_names_match(event->name, bare) &&
		    (domain == EVENT_DOMAIN_PERMITTED || domain == event->domain))
			return why ? error_new(ERROR_UNSUPPORTED, "%s is unavailable: %s", name,
					       why)
				   : NULL;
	}
	return error_new(ERROR_NOT_FOUND, "'%s' is not among the chosen events", name);
}

struct error *region_tree_sum(const struct region_tree *tree, const char *name, const char *event,
			      double *out)
{
	bool wants_entries = strcasecmp(event, "entries") == 0, is_known = false;
	uint32_t index = NO_INDEX;
	if (!wants_entries && usage_kind_of(event) != USAGE_WALL_TIME)
		TRY(find_event(tree, event, &index));
	struct reading sum = {0};
	vec_each(node, &tree->nodes) {
		if (!text_equal(node->name, name))
			continue;
		is_known = true;
		if (wants_entries)
			sum.value += node->entries;
		else if (!lies_in_namesake(tree, node))
			reading_add_between(&sum, (struct reading){0},
					    index == NO_INDEX
						    ? (struct reading){.value = node->wall_ns}
						    : node->sums[index]);
	}
	if (!is_known)
		return error_new(ERROR_NOT_FOUND, "this thread has begun no region '%s'", name);
	bool is_time = index == NO_INDEX ? !wants_entries
					 : event_is_clock(&tree->events->events.items[index]);
	*out = reading_scaled(sum) / (is_time ? NS_PER_SECOND : 1);
	return isnan(*out) ? error_new(ERROR_UNSUPPORTED, "%s never had its turn on the hardware",
				       event)
			   : NULL;
}
