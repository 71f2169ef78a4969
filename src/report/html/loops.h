/* The marks of loops for the page's source view. Their figures are tallies. */
#pragma once

#include "report/html/tallies.h"

MUST_USE struct error *html_loops_write(const struct view *view, struct html_tallies *tallies,
					struct json *json);
