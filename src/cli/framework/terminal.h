/* What depends on whether a stream is a terminal: width, colour and progress. */
#pragma once

#include "report/text/style.h"

/* The terminal's width, or else that of COLUMNS, or else 160; and colour on a terminal, unless
 * NO_COLOR is set. */
struct text_style terminal_style(FILE *stream);

/* Until the guard's scope ends, shows what base/progress.h is told, if standard error is a terminal
 * and the work takes long. It stops by itself when results begin to go to that terminal.
 *
 *	SCOPED(terminal_progress_end) struct terminal_progress progress = {0};
 *	terminal_progress_begin(&progress);
 */
struct terminal_progress {
	bool is_running;
};

void terminal_progress_begin(struct terminal_progress *progress);
void terminal_progress_end(struct terminal_progress *progress);
