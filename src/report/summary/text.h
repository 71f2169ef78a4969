/* `sonde summary` for people. `operand` names the profile for a shell, and may be empty. */
#pragma once

#include "analysis/summary/summary.h"
#include "report/text/style.h"

/* With `lists_all` it may be longer than a screen. */
struct error *summary_write_text(const struct summary *summary, const char *operand, bool lists_all,
				 FILE *stream, struct text_style style);

/* Nothing if the view has none, or is not of time. */
struct error *summary_write_first_finding(const struct view *view, const char *operand,
					  FILE *stream, struct text_style style);
