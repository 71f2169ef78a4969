/* Writes indented XML to a stream, whose owner checks it for errors.
 *
 * Any bytes can be given as text. Those that XML cannot hold, or that a terminal would act on,
 * come out as \xNN. */
#pragma once

#include <stdbool.h>
#include <stdio.h>

#include "base/macros.h"

/* Set the first two, and zero the rest. */
struct xml_writer {
	FILE *stream;
	unsigned indent;

	const char *open[16];
	unsigned depth;
	enum { XML_BETWEEN_ELEMENTS, XML_IN_TAG, XML_IN_TEXT } place;
};

/* An element is opened, gets its attributes, then text or elements, and is closed. */
void xml_open(struct xml_writer *xml, const char *name);
void xml_set(struct xml_writer *xml, const char *attribute, const char *value); // NULL: none
void xml_write_text(struct xml_writer *xml, const char *text);
void xml_close(struct xml_writer *xml);

/* A whole element of text; nothing for NULL. */
void xml_leaf(struct xml_writer *xml, const char *name, const char *text);

/* These are for numbers, and do not escape. The second writes the text and closes the element. */
PRINTF_LIKE(3, 4)
void xml_set_number(struct xml_writer *xml, const char *attribute, const char *format, ...);
PRINTF_LIKE(2, 3) void xml_close_with(struct xml_writer *xml, const char *format, ...);

/* <?target text?>, which any DTD allows anywhere; nothing for NULL. */
void xml_instruction(struct xml_writer *xml, const char *target, const char *text);
