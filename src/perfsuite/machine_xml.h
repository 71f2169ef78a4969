/* <machineinfo>, in and out. */
#pragma once

#include "events/machine.h"
#include "perfsuite/xml/tree.h"
#include "perfsuite/xml/writer.h"

enum { KB = 1 << 10, MB = 1 << 20 };

/* `out` must be zeroed. Its texts are copied to `texts`. */
MUST_USE struct error *ps_machine_read(const struct xml_node *node, struct arena *texts,
				       struct machine *out);

void ps_machine_write(struct xml_writer *xml, const struct machine *machine);

uint32_t ps_machine_cache_levels(const struct machine *machine);
