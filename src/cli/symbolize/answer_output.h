/* What `sonde symbolize` writes for one address. Output goes to a buffer and not
 * to a stream, so that a batch can be formatted on all cores. */
#pragma once

#include "cli/symbolize/batch.h"
#include "process/target.h"
#include "symbols/names/name_cache.h"

enum answer_format { ANSWER_TEXT, ANSWER_JSON };

struct answer_printer {
	const struct target *target;
	struct name_cache *names;
	enum answer_format format;
	bool explain;
};

/* Looks the address up, and appends the answer. */
void answer_put(const struct answer_printer *printer, uint64_t addr, struct batch_output *output);

/* Appends what stands for input that is no address, so that answers keep their places. */
void answer_put_bad_address(const struct answer_printer *printer, const char *input,
			    struct buffer *out);
