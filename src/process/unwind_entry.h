/* Tells whether a function of an ELF file can be a fiber's entry. */
#pragma once

#include <stdatomic.h>

#include "arch/analysis.h"

#define ENTRY_MEMO_COUNT 64

struct elf_image;

/* Looking for references reads all of a file's code, so the findings are kept. Zeroed, it is
 * empty. Any number of threads may use it. */
struct entry_memos {
	_Atomic uint64_t findings[ENTRY_MEMO_COUNT];
};

/* `rule` is what the tables say at the place, or NULL. Its function_start may be 0. */
enum entry_kind unwind_entry_kind(struct entry_memos *memos, const struct elf_image *image,
				  struct analyzer *analyzer, struct code_place place,
				  const struct unwind_rule *rule);
