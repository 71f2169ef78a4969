/* The .sonde file that psrun leaves beside its raw XML. It holds the names that the addresses had
 * when the program ran, and so serves where the binaries have changed or are not. */
#pragma once

#include "base/containers/id_map.h"
#include "perfsuite/document.h"
#include "profile/profile.h"

/* Zeroed, none is open. */
struct companion {
	struct profile *profile;
	char *path;
	struct hash_index frames;	 // by the path of their module and their address
	struct id_map processes, mapped; // by pid and host, and by pid and module
};

void companion_fini(struct companion *companion);

/* Opens the report's companion, unless that is the one already open. The error says why it has
 * none: the file is missing, damaged, or of another run. */
MUST_USE struct error *companion_open(struct companion *companion, const struct ps_report *report);

/* The frame at a module's own address. NULL if there is none, or if the process had different code
 * there in turn. */
const struct profile_frame *companion_find(const struct companion *companion, uint32_t pid,
					   const char *module_path, uint64_t address);
