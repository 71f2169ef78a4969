/* `sonde summary` for programs, and for the page. */
#pragma once

#include "analysis/summary/summary.h"
#include "base/text/json.h"

/* Writes its keys into an object that is open. `operand` is as for text.h. */
struct error *summary_write_json(const struct summary *summary, const char *operand,
				 struct json *json);
