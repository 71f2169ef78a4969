/* Numbers the functions of interpreted programs, for all processes of a recording. With that number
 * and a line, a script's frame is as small as a native one, and travels in the same stack. Safe on
 * any thread. */
#pragma once

#include <pthread.h>

#include "base/containers/interner.h"
#include "unwind/sample.h"

struct script_function {
	const char *name, *file;
	uint32_t line; // its first
};

/* Zeroed, it is empty. */
struct script_functions {
	pthread_mutex_t lock;
	struct interner entries;
};

void script_functions_fini(struct script_functions *functions);

/* Copies the texts. NO_INDEX without memory. */
uint32_t script_functions_add(struct script_functions *functions, struct script_function function);

/* The texts last as long as the table. */
struct script_function script_functions_get(struct script_functions *functions, uint32_t number);

enum { SCRIPT_LINE_BITS = 24 };

static inline struct unwind_frame script_frame(uint32_t function, uint32_t line)
{
	return (struct unwind_frame){.runtime_addr = (uint64_t)function << SCRIPT_LINE_BITS |
						     (line >> SCRIPT_LINE_BITS ? 0 : line),
				     .origin = FRAME_SCRIPT};
}

static inline uint32_t script_frame_function(struct unwind_frame frame)
{
	return frame.runtime_addr >> SCRIPT_LINE_BITS;
}

static inline uint32_t script_frame_line(struct unwind_frame frame)
{
	return frame.runtime_addr % (1U << SCRIPT_LINE_BITS);
}
