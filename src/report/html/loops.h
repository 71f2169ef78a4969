/* The marks of loops for the page's source view. Their figures are those of the whole run. */
#pragma once

#include "analysis/view.h"
#include "base/text/json.h"

MUST_USE struct error *html_loops_write(const struct view *view, struct json *json);
