#include "perfsuite/xml/writer.h"

#include <assert.h>

#include "base/text/escape.h"
#include "base/text/text.h"

static const char *entity_for(char c)
{
	switch (c) {
	case '&':
		return "&amp;";
	case '<':
		return "&lt;";
	case '>':
		return "&gt;";
	case '"':
		return "&quot;";
	default:
		return NULL;
	}
}

/* An instruction has no entities, and only a '>' can end it. */
static void write_escaped(FILE *stream, const char *text, bool in_instruction)
{
	while (*text) {
		size_t length = escape_plain_length(text, in_instruction ? ">" : "&<>\"");
		fwrite_unlocked(text, 1, length, stream);
		text += length;
		if (*text) {
			const char *entity = in_instruction ? NULL : entity_for(*text);
			fputs(entity ?: escape_byte(*text).text, stream);
			text++;
		}
	}
}

static void begin_line(struct xml_writer *xml)
{
	fprintf(xml->stream, "%s%*s", xml->place == XML_IN_TAG ? ">\n" : "",
		(int)(xml->depth * xml->indent), "");
	xml->place = XML_BETWEEN_ELEMENTS;
}

void xml_open(struct xml_writer *xml, const char *name)
{
	assert(xml->depth < COUNT_OF(xml->open));
	begin_line(xml);
	fprintf(xml->stream, "<%s", name);
	xml->open[xml->depth++] = name;
	xml->place = XML_IN_TAG;
}

void xml_set(struct xml_writer *xml, const char *attribute, const char *value)
{
	if (!value)
		return;
	fprintf(xml->stream, " %s=\"", attribute);
	write_escaped(xml->stream, value, false);
	fputc('"', xml->stream);
}

void xml_set_number(struct xml_writer *xml, const char *attribute, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	fprintf(xml->stream, " %s=\"", attribute);
	vfprintf(xml->stream, format, arguments);
	fputc('"', xml->stream);
	va_end(arguments);
}

void xml_write_text(struct xml_writer *xml, const char *text)
{
	fputc('>', xml->stream);
	write_escaped(xml->stream, text, false);
	xml->place = XML_IN_TEXT;
}

void xml_close(struct xml_writer *xml)
{
	const char *name = xml->open[--xml->depth];
	if (xml->place == XML_BETWEEN_ELEMENTS)
		begin_line(xml);
	if (xml->place == XML_IN_TAG)
		fputs("/>\n", xml->stream);
	else
		fprintf(xml->stream, "</%s>\n", name);
	xml->place = XML_BETWEEN_ELEMENTS;
}

void xml_close_with(struct xml_writer *xml, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	xml_write_text(xml, "");
	vfprintf(xml->stream, format, arguments);
	va_end(arguments);
	xml_close(xml);
}

void xml_leaf(struct xml_writer *xml, const char *name, const char *text)
{
	if (!text)
		return;
	xml_open(xml, name);
	xml_write_text(xml, text);
	xml_close(xml);
}

void xml_instruction(struct xml_writer *xml, const char *target, const char *text)
{
	if (!text)
		return;
	begin_line(xml);
	fprintf(xml->stream, "<?%s ", target);
	write_escaped(xml->stream, text, true);
	fputs("?>\n", xml->stream);
}
