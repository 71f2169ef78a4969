/* What a page says of each run: what was recorded and when, how it ended, and its quality. */
#pragma once

#include "report/html/forest.h"
#include "report/html/page.h"
#include "report/html/tallies.h"

/* Writes "runs". */
struct error *html_runs_write(const struct html_page *page, const struct html_forest *forest,
			      struct html_tallies *tallies, struct json *json);
