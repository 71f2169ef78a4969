/* Answers the unwinder's questions about the code of one ELF file, from the best
 * source that has the address: .eh_frame, Go's table, the known stubs,
 * .debug_frame, and last the instructions. Each is opened when first needed. */
#pragma once

#include "arch/arch.h"
#include "base/once.h"
#include "binary/go_table.h"
#include "process/unwind_entry.h"
#include "unwind/source.h"

struct cfi_table;
struct module;

/* Set `module`, which must be of an architecture that we know, and zero the rest.
 * Any number of threads may ask, each with its own analyzer. */
struct unwind_module {
	struct module *module;
	struct cfi_table *eh_frame, *debug_frame;
	struct go_table go; // empty if it has no Go code
	struct entry_memos entry_memos;
	struct once eh_frame_opening, debug_frame_opening, go_opening;
};

void unwind_module_fini(struct unwind_module *tables);

void unwind_module_ask(struct unwind_module *tables, struct analyzer *analyzer,
		       enum unwind_question question, uint64_t elf_addr, union unwind_answer *out);

bool unwind_module_find_row(struct unwind_module *tables, uint64_t elf_addr,
			    struct unwind_row *out);
