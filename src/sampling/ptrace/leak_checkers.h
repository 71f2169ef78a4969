/* LeakSanitizer traces its own process at exit, and fails if we already do. */
#pragma once

#include "base/containers/id_map.h"
#include "process/address_space.h"

/* What is known of each module. Zeroed, it is empty; free it with id_map_fini. */
struct leak_checkers {
	struct id_map by_module_id;
};

/* Whether any module of the process holds LeakSanitizer, or asks for it. */
bool leak_checkers_in(struct leak_checkers *known, const struct address_space *space);
