/* The tables of waits by calling line, and of I/O by file: for people, programs and the page. */
#pragma once

#include "analysis/waits/wait_sites.h"
#include "base/text/json.h"
#include "report/text/style.h"

struct wait_table_limits {
	uint64_t least_weight;
	uint32_t rows; // of each table; with UINT32_MAX, no objects are taken together either
};

/* Each table follows an empty line. One without rows is left out. */
struct error *wait_tables_write(const struct view *view, const struct wait_sites *sites,
				struct wait_table_limits limits, FILE *stream,
				struct text_style style);

/* One list as an array, unless it is empty. */
void wait_tables_write_json(const struct view *view, const char *key, const wait_site_list *sites,
			    uint32_t most_rows, struct json *json);
