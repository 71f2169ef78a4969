#include "perfsuite/xml/tree.h"

#include <ctype.h>
#include <errno.h>
#include <math.h>

#include "base/text/text.h"

bool xml_begins_with(struct bytes file, const char *const *openings)
{
	// Leaves out space, byte order marks, and the zeros of UTF-16.
	char head[32] = "";
	for (size_t i = 0, length = 0; i < file.size && length < sizeof(head) - 1; i++)
		if (file.data[i] > ' ' && file.data[i] <= '~')
			head[length++] = tolower(file.data[i]);
		else if (!length && i > 4096)
			break;
	for (; *openings; openings++)
		if (text_starts_with(head, *openings))
			return true;
	return text_starts_with(head, "<?xml") || text_starts_with(head, "<!");
}

bool xml_is(const struct xml_node *node, const char *name)
{
	return strcasecmp(node->name, name) == 0;
}

static const struct xml_node *find_from(const struct xml_node *node, const char *name)
{
	while (node && !xml_is(node, name))
		node = node->next;
	return node;
}

const struct xml_node *xml_child(const struct xml_node *node, const char *name)
{
	return node ? find_from(node->first_child, name) : NULL;
}

const struct xml_node *xml_next_like(const struct xml_node *node)
{
	return find_from(node->next, node->name);
}

const char *xml_child_text(const struct xml_node *node, const char *name)
{
	const struct xml_node *child = xml_child(node, name);
	return child ? child->text : NULL;
}

const char *xml_attribute(const struct xml_node *node, const char *name)
{
	for (const char **pair = node ? node->attributes : NULL; pair && *pair; pair += 2)
		if (strcasecmp(pair[0], name) == 0)
			return pair[1];
	return NULL;
}

bool xml_attribute_is(const struct xml_node *node, const char *name, const char *value)
{
	return strcasecmp(xml_attribute(node, name) ?: "", value) == 0;
}

struct error *xml_fault(const struct xml_node *node, const char *format, ...)
{
	AUTO(free) char *text = TEXT_FORMAT_ARGUMENTS(format);
	return text ? error_new(ERROR_DAMAGED, "%s:%u: %s", node->path, node->line, text)
		    : error_no_memory();
}

struct error *xml_require(const struct xml_node *node, const char *name,
			  const struct xml_node **out)
{
	*out = xml_child(node, name);
	return *out ? NULL : xml_fault(node, "<%s> has no <%s>", node->name, name);
}

static const char *value_of(const struct xml_node *node, const char *attribute)
{
	return node && !attribute ? node->text : xml_attribute(node, attribute);
}

static struct error *refuse_value(const struct xml_node *node, const char *attribute,
				  const char *wanted)
{
	return xml_fault(node, "%s%s<%s> must be %s, not '%.40s'", attribute ?: "",
			 attribute ? " of " : "", node->name, wanted, value_of(node, attribute));
}

/* Adds groups such as ",000" to the digits before them. */
static const char *take_thousands(const char *rest, uint64_t *value)
{
	for (; *rest == ',' && strspn(rest + 1, "0123456789") == 3; rest += 4)
		if (__builtin_mul_overflow(*value, 1000, value) ||
		    __builtin_add_overflow(*value, strtoul(rest + 1, NULL, 10), value))
			break;
	return rest;
}

struct error *xml_integer(const struct xml_node *node, const char *attribute, int base,
			  uint64_t *out)
{
	const char *text = value_of(node, attribute);
	if (!text)
		return NULL;
	char *end;
	errno = 0;
	uint64_t value = strtoull(text, &end, base);
	bool is_valid = !errno && end != text && *text != '-';
	if (!is_valid || *(base == 10 ? take_thousands(end, &value) : end))
		return refuse_value(node, attribute,
				    base == 16 ? "a hexadecimal number" : "a whole number");
	*out = value;
	return NULL;
}

struct error *xml_number(const struct xml_node *node, const char *attribute, double *out)
{
	const char *text = value_of(node, attribute);
	if (!text)
		return NULL;
	char *end;
	double value = strtod(text, &end);
	if (end == text || *end || !isfinite(value))
		return refuse_value(node, attribute, "a number such as 1.5");
	*out = value;
	return NULL;
}
