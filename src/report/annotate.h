/* `sonde annotate`: a function's source, or its machine code, with the share of each line. */
#pragma once

#include "analysis/calls/flat.h"
#include "report/text/style.h"
#include "symbols/settings/settings.h"

struct annotate_options {
	bool disassembles; // also without being asked, where there are no lines
	bool shows_all;	   // even of a long function, and of any number with one name
	const struct symbol_settings *symbols;
	struct text_style style;
};

/* `function` may be a source file, or NULL for the hottest. Missing source or code is no error: the
 * listing says why, and gives what is left. */
struct error *annotate_write(const struct view *view, const char *function,
			     const struct annotate_options *options, FILE *stream);

/* One row of the view's flat profile by function, without the lines above and below. */
struct error *annotate_write_row(const struct view *view, const struct flat *functions,
				 const struct flat_row *row, const struct annotate_options *options,
				 FILE *stream);
