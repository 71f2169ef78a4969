/* Reads PerfSuite's reports: counts, raw and mapped profiles, and documents of several. */
#pragma once

#include "base/bytes.h"
#include "perfsuite/document.h"

/* Appends the file's reports. Errors begin with "PATH:LINE: ". */
MUST_USE struct error *ps_document_read(struct ps_document *document, struct bytes file,
					const char *path);
