/* `sonde dump`: a snapshot's threads, with equal ones together, and its deadlocks. */
#pragma once

#include "report/text/style.h"
#include "sampling/snapshot.h"

struct dump_options {
	bool is_json;
	bool native; // as in a filter
	struct text_style style;
};

/* It turns the snapshot's profile into a view. */
struct error *dump_write(struct snapshot *snapshot, const struct dump_options *options,
			 FILE *stream);
