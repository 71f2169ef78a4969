/* Turns a sample of a process into its stack. It finds the rules for each
 * address in the files and generated code of an address space, and hands them
 * to unwind/unwind.h. Each thread that unwinds has one, which serves all the
 * processes of a recording. */
#pragma once

#include "base/error.h"
#include "unwind/sample.h"

struct address_space;
struct unwinder;

MUST_USE struct error *unwinder_new(struct unwinder **out);
void unwinder_free(struct unwinder *unwinder);
DEFINE_AUTO(unwinder_free, struct unwinder)

/* Lets a new unwinder, for another thread, use the tables of one that outlives it. */
void unwinder_share_tables(struct unwinder *unwinder, const struct unwinder *sibling);

/* Before a module is freed that no address space has. It holds for all siblings. */
struct module;
void unwinder_forget_module(struct unwinder *unwinder, const struct module *module);

/* Unwinds a thread of a 64-bit process. A stack that cannot be finished is no
 * error: out->end says why. The frames are valid until the next call. What is
 * learnt of a module is kept, so modules must outlive the unwinder. */
MUST_USE struct error *unwinder_unwind(struct unwinder *unwinder, const struct address_space *space,
				       const struct unwind_registers *registers,
				       const struct unwind_memory *memory,
				       struct unwind_stack *out);
