/* Writes PerfSuite's XML. The bytes depend on the reports alone, and not on when or where. */
#pragma once

#include <stdio.h>

#include "perfsuite/document.h"

enum { PS_USUAL_INDENT = 4 };

/* There must be a report, and all or none of them mapped. Several, and with `wrapped` even one, go
 * inside a multihwpcreport or multihwpcprofilereport. The stream's owner checks it for errors. */
void ps_write_xml(const struct ps_report *reports, size_t count, bool wrapped, unsigned indent,
		  FILE *stream);
