/* What `sonde diff` says of the whole, and of each function's self and total cost. */
#pragma once

#include "report/html/forest.h"
#include "report/html/page.h"

/* Writes "comparison". */
struct error *html_changes_write(const struct html_page *page, struct html_forest *forest,
				 struct json *json);
