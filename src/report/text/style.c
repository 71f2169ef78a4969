#include "report/text/style.h"

#include "analysis/memory/resident.h"
#include "base/text/escape.h"
#include "base/text/text.h"
#include "report/text/shorten.h"

enum { LABEL_WIDTH = 10 };

enum tone tone_of_share(double share)
{
	if (share >= 0.1)
		return TONE_HOT;
	return share >= 0.02 ? TONE_WARM : TONE_PLAIN;
}

void tone_begin(FILE *stream, struct text_style style, enum tone tone)
{
	static const char *const codes[] = {
		[TONE_FAINT] = "2",  [TONE_BOLD] = "1",	 [TONE_WARM] = "33",
		[TONE_HOT] = "1;31", [TONE_GOOD] = "32",
	};
	if (style.has_colour && tone != TONE_PLAIN)
		fprintf(stream, "\033[%sm", codes[tone]);
}

void tone_end(FILE *stream, struct text_style style, enum tone tone)
{
	if (style.has_colour && tone != TONE_PLAIN)
		fputs("\033[m", stream);
}

const char *amount_title(const struct view *view)
{
	return view_is_timed(view) ? "Time" : resident_event_meaning(view) ? "Bytes" : "Count";
}

struct figure figure_amount(const struct view *view, double amount)
{
	if (view_is_timed(view))
		return figure_seconds(amount);
	if (resident_event_meaning(view))
		return figure_memory(amount);
	return figure_format("%s%s", amount < 0 ? "-" : "",
			     figure_count((uint64_t)(MIN(fabs(amount), 0x1p63) + 0.5)).text);
}

static void write_wrapped(FILE *stream, const char *text, size_t room, int indent)
{
	while (room && shorten_width(text) > room) {
		const char *limit = shorten_advance(text, room), *end = limit;
		while (end > text && *end != ' ')
			end--;
		// A word that is longer than a line, as a path can be, stays whole to be copied.
		if (end == text && !(end = strchr(limit, ' ')))
			break;
		fprintf(stream, "%.*s\n%*s", (int)(end - text), text, indent, "");
		text = end + 1;
	}
	fprintf(stream, "%s\n", text);
}

void paragraph_make_printable(struct paragraph *out, const char *text)
{
	char start[PARAGRAPH_MAX + 1];
	bool is_cut = snprintf(start, sizeof(start), "%s", text) > PARAGRAPH_MAX;
	struct buffer printable = {.data = (uint8_t *)out->text, .capacity = sizeof(out->text)};
	escape_printable(&printable, start);
	buffer_put_text(&printable, is_cut ? "..." : "");
	out->text[printable.size] = '\0';
}

void paragraph_write(FILE *stream, struct text_style style, const char *label, const char *format,
		     ...)
{
	char text[PARAGRAPH_MAX + 2];
	va_list arguments;
	va_start(arguments, format);
	vsnprintf(text, sizeof(text), format, arguments);
	va_end(arguments);
	struct paragraph printable;
	paragraph_make_printable(&printable, text);

	int indent = label ? LABEL_WIDTH : 0;
	if (label) {
		tone_begin(stream, style, TONE_BOLD);
		fprintf(stream, "%-*s", indent, label);
		tone_end(stream, style, TONE_BOLD);
	}
	write_wrapped(stream, printable.text, style.width ? style.width - indent : 0, indent);
}
