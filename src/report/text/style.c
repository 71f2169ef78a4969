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

static const char *const tone_codes[] = {
	[TONE_PLAIN] = "\033[m",  [TONE_FAINT] = "\033[2m",  [TONE_BOLD] = "\033[1m",
	[TONE_WARM] = "\033[33m", [TONE_HOT] = "\033[1;31m", [TONE_GOOD] = "\033[32m",
};

const char *tone_code(enum tone tone)
{
	return tone_codes[tone];
}

size_t tone_read(const char *text, enum tone *out)
{
	for (size_t tone = 0; *text == '\033' && tone < COUNT_OF(tone_codes); tone++)
		if (text_starts_with(text, tone_codes[tone])) {
			*out = tone;
			return strlen(tone_codes[tone]);
		}
	return 0;
}

void tone_begin(FILE *stream, struct text_style style, enum tone tone)
{
	if (style.has_colour && tone != TONE_PLAIN)
		fputs(tone_codes[tone], stream);
}

void tone_end(FILE *stream, struct text_style style, enum tone tone)
{
	if (style.has_colour && tone != TONE_PLAIN)
		fputs(tone_codes[TONE_PLAIN], stream);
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
