/* A run's quality in a page, and the tallies by which it follows the selection. */
#pragma once

#include "report/html/tallies.h"

/* Writes into the run's object. `tallies` is NULL in a comparison. */
struct error *html_quality_write(const struct view *view, struct html_tallies *tallies,
				 struct json *json);
