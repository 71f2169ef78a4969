/* The call trees by line of a page's runs, one after the other, in preorder.
 *
 * A site is a line of a function, together with how the function was called. A node is at a site,
 * and is a leaf if it has samples of its own. Since there can be millions, a node is stored as
 * three small numbers:
 *
 *	node.shape	twice the levels that it is above the last node's child, plus 1 in a leaf
 *	node.callee	which of the functions that its parent's site ever calls (site.callees,
 *			callee.function; the roots' come last)
 *	node.site	which of that function's sites (function.sites, site.*)
 */
#pragma once

#include "analysis/view.h"
#include "base/containers/interner.h"
#include "report/html/blocks.h"

enum html_kind { HTML_REAL, HTML_SYSTEM, HTML_GAP, HTML_BLOCKED };

enum html_mark {
	HTML_HAS_UNNAMED = 1 << 0, // in its self cost; see analysis/calls/unnamed_code.h
	HTML_FOLDED = 1 << 1,	   // by the linker, with others
};

struct html_function {
	uint32_t name, module, file; // in the forest's interners
	uint32_t line;
	enum html_kind kind;
	uint32_t marks; // enum html_mark
};

struct html_site {
	uint32_t function, file, line;
	uint32_t flags;	   // enum call_flag
	uint32_t run, row; // where it is from; `row` is one of that profile's functions
	uint64_t weight;   // of its nodes, so more than its total in a recursion
};

struct html_node {
	uint32_t site;
	uint32_t depth : 31, is_leaf : 1;
};

struct html_tree {
	uint32_t leaves;
	uint32_t *leaf_of_stack; // for those with a total, counted over the whole forest
};

/* Zero it, and set the first field. */
struct html_forest {
	bool is_comparison; // functions then meet by name, as in analysis/diff/diff.h

	struct interner names, modules, files; // the last two begin with ""
	VEC(struct html_function) functions;
	VEC(struct html_site) sites;
	VEC(struct html_node) nodes;
	VEC(struct html_tree) trees; // by run
	uint32_t leaves;
};

struct error *html_forest_add(struct html_forest *forest, const struct view *view);
struct error *html_forest_write(const struct html_forest *forest, struct html_output *output);
void html_forest_fini(struct html_forest *forest);
