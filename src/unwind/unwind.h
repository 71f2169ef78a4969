/* The unwinder proper: registers, memory and rules in, frames out. It opens no
 * file and makes no system call.
 *
 * A stack is complete only if the walk comes to a thread's entry. Where code has
 * no tables a caller is inferred, and kept only if the walk then does come to an
 * entry; otherwise the stack is cut at the last frame that was certain. */
#pragma once

#include "base/error.h"
#include "unwind/sample.h"
#include "unwind/source.h"

/* The cache of answers and room for the frames. One thread at a time. */
struct unwind_workspace;

MUST_USE struct error *unwind_workspace_new(struct unwind_workspace **out);
void unwind_workspace_free(struct unwind_workspace *workspace);

/* Fails only for lack of memory. The frames are valid until the workspace's next use. */
MUST_USE struct error *unwind(struct unwind_workspace *workspace,
			      const struct unwind_source *source,
			      const struct unwind_registers *registers,
			      const struct unwind_memory *memory, struct unwind_stack *out);
