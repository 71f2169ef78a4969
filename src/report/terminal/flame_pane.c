/* The flame graph, with callers above. A call is as wide as its total, and the largest come first.
 */
#include "base/containers/sort.h"
#include "base/text/escape.h"
#include "report/terminal/pane.h"
#include "report/text/shorten.h"

struct box {
	uint32_t node, parent; // the second is a box, or NO_INDEX
	uint32_t depth;
	double left, right;
};

typedef VEC(uint64_t) key_path; // innermost first

struct flame_pane {
	struct pane base;
	VEC(struct box) boxes; // row by row, from the left
	struct scroller rows;
	uint32_t zoomed, present;	    // nodes
	key_path zoomed_path, present_path; // their functions' keys, to find them again
};

static void flame_fini(struct pane *base)
{
	struct flame_pane *pane = (struct flame_pane *)base;
	vec_fini(&pane->boxes);
	vec_fini(&pane->zoomed_path);
	vec_fini(&pane->present_path);
}

static const struct call_tree *tree_of(const struct flame_pane *pane)
{
	return &model_report(&pane->base.host->model)->flat.tree;
}

static int column_at(double edge)
{
	return (int)(edge + 0.5);
}

static struct error *lay_out(struct flame_pane *pane)
{
	const struct pane_host *host = pane->base.host;
	double scale =
		share_of(host->screen.width, call_tree_total(tree_of(pane), pane->zoomed).weight);
	SCOPED(vec_fini) callee_list callees = {0};
	pane->boxes.count = 0;
	if (!vec_push(&pane->boxes, (struct box){.node = pane->zoomed,
						 .parent = NO_INDEX,
						 .right = host->screen.width}))
		return error_no_memory();
	for (uint32_t parent = 0; parent < pane->boxes.count; parent++) {
		struct box box = pane->boxes.items[parent];
		callees.count = 0;
		TRY(model_add_callees(&host->model, box.node, &callees));
		box = (struct box){.parent = parent, .depth = box.depth + 1, .right = box.left};
		while (callees.count) {
			struct callee callee = callees.items[--callees.count];
			box.node = callee.node;
			box.left = box.right;
			box.right += scale * (double)callee.weight;
			if (box.right - box.left < 1)
				break;
			if (!vec_push(&pane->boxes, box))
				return error_no_memory();
		}
	}
	return NULL;
}

/* NULL if it is too narrow to show. */
static const struct box *box_of(const struct flame_pane *pane, uint32_t node)
{
	vec_each(box, &pane->boxes)
		if (box->node == node)
			return box;
	return NULL;
}

static const struct box *present_box(const struct flame_pane *pane)
{
	return box_of(pane, pane->present) ?: pane->boxes.items;
}

static bool remember_path(const struct flame_pane *pane, uint32_t node, key_path *path)
{
	const struct call_node *nodes = tree_of(pane)->nodes.items;
	for (path->count = 0; node != CALL_TREE_ROOT; node = nodes[node].parent)
		if (!vec_push(path, model_key_of(model_report(&pane->base.host->model),
						 nodes[node].group)))
			return false;
	return true;
}

/* As far as it still goes. */
static uint32_t follow_path(const struct flame_pane *pane, const uint64_t *keys, uint32_t count)
{
	const struct call_node *nodes = tree_of(pane)->nodes.items;
	uint32_t node = CALL_TREE_ROOT;
	for (uint32_t at = nodes[node].first_child; count && at != NO_INDEX;) {
		bool is_next = model_key_of(model_report(&pane->base.host->model),
					    nodes[at].group) == keys[count - 1];
		node = is_next ? at : node;
		count -= is_next;
		at = is_next ? nodes[at].first_child : nodes[at].next_sibling;
	}
	return node;
}

static struct error *go_to(struct flame_pane *pane, uint32_t zoomed, uint32_t present)
{
	bool has_zoomed = zoomed != pane->zoomed;
	pane->zoomed = zoomed;
	pane->present = present;
	if (!remember_path(pane, zoomed, &pane->zoomed_path) ||
	    !remember_path(pane, present, &pane->present_path))
		return error_no_memory();
	return has_zoomed ? lay_out(pane) : NULL;
}

static struct error *flame_update(struct pane *base, bool is_stale, bool is_entered)
{
	(void)is_entered;
	struct flame_pane *pane = (struct flame_pane *)base;
	if (!is_stale)
		return NULL;
	pane->zoomed = follow_path(pane, pane->zoomed_path.items, pane->zoomed_path.count);
	pane->present = follow_path(pane, pane->present_path.items, pane->present_path.count);
	return lay_out(pane);
}

/* A zoomed graph begins with a line of the callers that are out of sight. */
static int head_rows(const struct flame_pane *pane)
{
	return pane->zoomed != CALL_TREE_ROOT;
}

static struct error *draw_callers(const struct flame_pane *pane)
{
	const struct pane_host *host = pane->base.host;
	const struct call_tree *tree = tree_of(pane);
	SCOPED(buffer_fini) struct buffer line = {0};
	buffer_put_text(&line, "Zoomed");
	const char *joint = ", under ";
	for (uint32_t at = tree->nodes.items[pane->zoomed].parent; at && line.size < PARAGRAPH_MAX;
	     at = tree->nodes.items[at].parent, joint = " < ") {
		buffer_put_text(&line, joint);
		escape_printable(&line, call_tree_group(tree, at)->name);
	}
	screen_draw(host->top, 0, host->screen.width, (struct look){.tone = TONE_FAINT},
		    buffer_text(&line) ?: "");
	return line.failed ? error_no_memory() : NULL;
}

static void draw_box(const struct flame_pane *pane, const struct box *box, bool is_present,
		     unsigned *warmth)
{
	const struct pane_host *host = pane->base.host;
	const struct call_tree *tree = tree_of(pane);
	int left = column_at(box->left), width = column_at(box->right) - left;
	const struct group *group = box->node ? call_tree_group(tree, box->node) : NULL;
	bool is_match = group && host->model.matches &&
			host->model.matches[tree->nodes.items[box->node].group];
	struct look look = {.fill = is_match ? FILL_MATCH
				    : group && group_is_wait(group)
					    ? FILL_WAIT
					    : FILL_WARM + ++*warmth % FILL_WARM_COUNT,
			    .tone = is_match ? TONE_BOLD : TONE_PLAIN,
			    .is_reversed = is_present,
			    .is_underlined = !host->screen.has_colour};
	struct paragraph name;
	paragraph_make_printable(&name, group ? group->name : "all");
	// Without colours, only a bar parts it from its neighbour.
	int bar = !host->screen.has_colour;
	size_t room = MAX(width - 1, 0);
	if (room > 8)
		shorten_name(name.text, room);
	*(char *)shorten_advance(name.text, room) = '\0';
	int y = host->top + head_rows(pane) + (int)(box->depth - pane->rows.top);
	screen_draw(y, left, bar, look, "|");
	screen_draw(y, left + bar, width - bar, look, name.text);
}

static struct error *flame_draw(struct pane *base)
{
	struct flame_pane *pane = (struct flame_pane *)base;
	struct pane_host *host = base->host;
	const struct report_context *report = model_report(&host->model);
	const struct box *present = present_box(pane);
	int height = host->height - head_rows(pane);
	pane->rows.at = present->depth;
	scroller_keep_in_view(&pane->rows, vec_last(&pane->boxes)->depth + 1, height);
	if (head_rows(pane))
		TRY(draw_callers(pane));
	unsigned warmth = 0;
	vec_each(box, &pane->boxes) {
		warmth = box == pane->boxes.items || box[-1].depth != box->depth ? box->depth
										 : warmth;
		if (box->depth - pane->rows.top < (uint32_t)height)
			draw_box(pane, box, box == present, &warmth);
	}
	uint64_t weight = call_tree_total(tree_of(pane), present->node).weight;
	struct figure cost =
		figure_format("%s  %s  ", figure_percent(report_share(report, weight)).text,
			      figure_amount(report->view, view_amount(report->view, weight)).text);
	pane_describe(host, cost.text,
		      present->node ? call_tree_group(tree_of(pane), present->node)
				    : &(struct group){.name = "all"});
	if (present->node)
		host->model.chosen =
			model_key_of(report, tree_of(pane)->nodes.items[present->node].group);
	return NULL;
}

/* The box that a key or a click leads to, or NULL. */
static const struct box *box_towards(const struct flame_pane *pane, struct press press)
{
	const struct box *from = present_box(pane), *boxes = pane->boxes.items;
	if (press.key == PRESS_UP || press.key == PRESS_HOME)
		return press.key == PRESS_HOME || from == boxes ? boxes : &boxes[from->parent];
	vec_each(box, &pane->boxes) {
		bool is_clicked = box->depth == pane->rows.top + press.y - head_rows(pane) &&
				  column_at(box->left) <= press.x &&
				  press.x < column_at(box->right);
		if ((press.key == PRESS_DOWN && box->parent == from - boxes) ||
		    (press.key == PRESS_LEFT && box + 1 == from && box->depth == from->depth) ||
		    (press.key == PRESS_RIGHT && box == from + 1 && box->depth == from->depth) ||
		    (press.key == PRESS_BUTTON && is_clicked))
			return box;
	}
	return NULL;
}

/* The nearest caller that has more to show. */
static uint32_t wider_caller(const struct call_tree *tree, uint32_t node)
{
	uint64_t weight = call_tree_total(tree, node).weight;
	while (node != CALL_TREE_ROOT && call_tree_total(tree, node).weight == weight)
		node = tree->nodes.items[node].parent;
	return call_tree_total(tree, node).weight == call_tree_total(tree, CALL_TREE_ROOT).weight
		       ? CALL_TREE_ROOT
		       : node;
}

static struct error *flame_press(struct pane *base, struct press press)
{
	struct flame_pane *pane = (struct flame_pane *)base;
	uint32_t present = present_box(pane)->node;
	const struct box *next = box_towards(pane, press);
	if (press.key == PRESS_ENTER ||
	    (press.key == PRESS_BUTTON && next && next->node == present))
		return go_to(pane, present, present);
	if (press.key == PRESS_BACKSPACE || (press.key == PRESS_UP && present == pane->zoomed))
		return go_to(pane, wider_caller(tree_of(pane), pane->zoomed), present);
	return next ? go_to(pane, pane->zoomed, next->node) : NULL;
}

static bool any_place(__attribute__((unused)) const void *context,
		      __attribute__((unused)) uint32_t index)
{
	return true;
}

/* Goes through the places from the largest down, and zooms as far as is needed to show each. */
static struct error *flame_find(struct pane *base, int step)
{
	struct flame_pane *pane = (struct flame_pane *)base;
	const struct call_tree *tree = tree_of(pane);
	SCOPED(vec_fini) callee_list places = {0};
	for (uint32_t node = CALL_TREE_ROOT + 1; node < tree->nodes.count; node++)
		if (base->host->model.matches[tree->nodes.items[node].group] &&
		    !vec_push(&places,
			      (struct callee){.weight = ~call_tree_total(tree, node).weight,
					      .node = node}))
			return error_no_memory();
	if (!sort_by_key(places.items, places.count, sizeof(*places.items)))
		return error_no_memory();
	struct scroller cursor = {0};
	while (step && cursor.at < places.count && places.items[cursor.at].node != pane->present)
		cursor.at++;
	TRY(scroller_find(&cursor, places.count, step, any_place, NULL));
	if (cursor.at >= places.count)
		return NULL;
	enum { NARROWEST_AT_ONE_IN = 8 };
	uint32_t node = places.items[cursor.at].node, zoomed = node;
	for (uint32_t at = node;
	     at != NO_INDEX && call_tree_total(tree, at).weight / NARROWEST_AT_ONE_IN <=
				       call_tree_total(tree, node).weight;
	     at = tree->nodes.items[at].parent)
		zoomed = at;
	return go_to(pane, zoomed, node);
}

const struct pane_ops flame_pane_ops = {.size = sizeof(struct flame_pane),
					.fini = flame_fini,
					.update = flame_update,
					.draw = flame_draw,
					.press = flame_press,
					.find = flame_find};
