/* What only the processor itself can say. */
#pragma once

#include "base/containers/vec.h"

enum cache_kind { CACHE_DATA, CACHE_INSTRUCTION, CACHE_UNIFIED };

#define FULLY_ASSOCIATIVE UINT32_MAX // as `ways`

struct machine_tlb {
	enum cache_kind kind;
	uint32_t level, entries, ways;
	const char *pages; // their sizes: "4K", "2M/4M"
};

typedef VEC(struct machine_tlb) tlb_list;

bool processor_is_virtual(void);

/* Appends them. False without memory. */
MUST_USE bool processor_list_tlbs(tlb_list *tlbs);
