/* The source in a page: the lines around those that were sampled, and no others. */
#pragma once

#include "report/html/forest.h"
#include "report/html/page.h"

/* Writes "sources", and lists the files that it quotes in the page's source_paths. */
struct error *html_source_write(struct html_page *page, const struct html_forest *forest,
				struct json *json);
