/* The page's resident size over time: of all processes together, and of the largest by themselves.
 * It writes nothing for a profile without sizes. */
#pragma once

#include "analysis/view.h"
#include "report/html/blocks.h"

struct error *html_resident_write(const struct view *view, struct json *json);
