/* What the unwinder asks about a program's code. The answers are cached. */
#pragma once

#include "unwind/row.h"

enum unwind_question {
	ASK_RULE,	 // for an instruction that is about to run
	ASK_CALLER_RULE, // for the call before a return address
	ASK_RETURN_SITE,
	ASK_FRAME_SIZE,
	ASK_ENTRY, // these two take their addresses as the first two do
	ASK_CALLER_ENTRY,
};

#define UNWIND_QUESTION_BITS 3

/* Whether the question is about the call before its address. */
static inline bool unwind_asks_of_return(enum unwind_question question)
{
	return question == ASK_CALLER_RULE || question == ASK_RETURN_SITE ||
	       question == ASK_CALLER_ENTRY;
}

union unwind_answer {
	struct unwind_rule rule;
	struct return_site site;
	struct frame_size size;
	enum entry_kind entry_kind;
};

/* For an answer that must not be kept. */
#define UNWIND_NO_TAG 0

struct unwind_source {
	/* A cached answer holds while the tag that it came with is one of these two:
	 * the first for code in files, the second for code that may be rewritten. */
	uint32_t lasting_tag, brief_tag;

	/* The bits that an address of code can have. Pointer authentication sets others. */
	uint64_t address_mask;

	/* Fills the member of the zeroed `out` that the question is about, and returns its tag. */
	uint32_t (*ask)(void *context, enum unwind_question question, uint64_t runtime_addr,
			union unwind_answer *out);

	/* The row behind a RULE_ROW. */
	bool (*find_row)(void *context, uint64_t runtime_addr, struct unwind_row *out);

	void *context;
};
