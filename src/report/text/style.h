/* How text for people looks, and the figures in it. */
#pragma once

#include <stdio.h>

#include "analysis/view.h"
#include "base/text/figure.h"

struct text_style {
	unsigned width; // in columns; 0 if nothing is to be shortened or wrapped
	bool has_colour;
};

enum tone { TONE_PLAIN, TONE_FAINT, TONE_BOLD, TONE_WARM, TONE_HOT, TONE_GOOD };

/* For a share of the whole profile. */
enum tone tone_of_share(double share);

/* What is written between these two has the tone. */
void tone_begin(FILE *stream, struct text_style style, enum tone tone);
void tone_end(FILE *stream, struct text_style style, enum tone tone);

/* What begins a tone. tone_read gives the length of such a code at the start of a text, or 0. */
const char *tone_code(enum tone tone);
size_t tone_read(const char *text, enum tone *out);

struct figure figure_amount(const struct view *view, double amount); // in the view's unit
const char *amount_title(const struct view *view);		     // of a column of those

static inline const char *plural(uint64_t count)
{
	return count == 1 ? "" : "s";
}

/* Text for people, which ends in "..." after this many bytes. It needs no memory that could lack.
 */
enum { PARAGRAPH_MAX = 8192 };

struct paragraph {
	char text[4 * PARAGRAPH_MAX + 8]; // a byte becomes four at most
};

void paragraph_make_printable(struct paragraph *out, const char *text);

/* Writes a labelled paragraph, made printable, and wrapped under its own first word. */
PRINTF_LIKE(4, 5)
void paragraph_write(FILE *stream, struct text_style style, const char *label, const char *format,
		     ...);
