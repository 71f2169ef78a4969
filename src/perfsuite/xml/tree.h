/* An XML file as a tree of elements, each of which knows its line.
 *
 * Nothing outside the bytes is ever opened: a DOCTYPE is passed over, and entities are refused.
 * Names match in either letter case and without a namespace prefix; text and attributes come
 * without the space around them. */
#pragma once

#include <stdbool.h>

#include "base/bytes.h"
#include "base/containers/arena.h"
#include "base/error.h"

enum {
	XML_MAX_DEPTH = 64,
	XML_MAX_TEXT = 1 << 20, // bytes of a name, a value, or the text of an element
	XML_MAX_FILE = 256 << 20,
	XML_MAX_TREE = 384 << 20, // in memory, where a DOCTYPE's default attributes count each time
};

/* A processing instruction is a node too: <?note a b?> has the name "?note" and the text "a b". */
struct xml_node {
	const char *name, *text;
	const char **attributes; // name, value, ..., NULL; may be NULL
	const struct xml_node *first_child, *next;
	const char *path; // of the file
	unsigned line;
};

/* The tree lives in `arena`. Errors begin with "PATH:LINE: ". */
MUST_USE struct error *xml_parse(struct bytes file, const char *path, struct arena *arena,
				 const struct xml_node **root);

/* Whether the file begins with a declaration, a comment or one of `openings`, such as "<svg". */
bool xml_begins_with(struct bytes file, const char *const *openings);

bool xml_is(const struct xml_node *node, const char *name);

/* These take NULL for a node, and give NULL for what is not there. */
const struct xml_node *xml_child(const struct xml_node *node, const char *name);
const char *xml_child_text(const struct xml_node *node, const char *name);
const char *xml_attribute(const struct xml_node *node, const char *name);

/* Declares `child`, which runs over the children of that name. */
#define xml_each(child, node, name)                                       \
	for (const struct xml_node *child = xml_child(node, name); child; \
	     child = xml_next_like(child))

const struct xml_node *xml_next_like(const struct xml_node *node);

bool xml_attribute_is(const struct xml_node *node, const char *name, const char *value);

/* "PATH:LINE: FORMAT". */
__attribute__((returns_nonnull))
MUST_USE PRINTF_LIKE(2, 3) struct error *xml_fault(const struct xml_node *node, const char *format,
						   ...);

/* For a child that must be there. */
MUST_USE struct error *xml_require(const struct xml_node *node, const char *name,
				   const struct xml_node **out);

/* Both read the named attribute or, for NULL, the text. Where there is no node or attribute they
 * leave *out alone. A whole number in base 10 may have commas between its thousands. */
MUST_USE struct error *xml_integer(const struct xml_node *node, const char *attribute, int base,
				   uint64_t *out);
MUST_USE struct error *xml_number(const struct xml_node *node, const char *attribute, double *out);

/* Loads expat. NULL if it can be used, or else the reason. */
const char *xml_parser_missing(void);
