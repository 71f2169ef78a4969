/* Answers the unwinder's questions about code that is in no file: from the unwind
 * data of a jitdump, or else from the instructions in the running process. */
#pragma once

#include "arch/arch.h"
#include "unwind/source.h"

#define GENERATED_PAGE_SIZE 4096
#define GENERATED_PAGE_OVERLAP 32 // so that every instruction lies within one copy
#define GENERATED_PAGE_COUNT 16
#define GENERATED_GUESS_COUNT 16384

struct address_space;

/* Zeroed, it is ready. */
struct unwind_generated {
	const struct address_space *space;
	const struct arch *arch;
	uint32_t valid_pages; // a mask
	struct generated_page {
		uint64_t addr;
		size_t size;
		uint8_t bytes[GENERATED_PAGE_SIZE + GENERATED_PAGE_OVERLAP];
	} pages[GENERATED_PAGE_COUNT];

	// Reading instructions is dear, so an expired rule is renewed if its code looks the same.
	struct generated_guess {
		uint64_t code_hash;
		struct unwind_rule rule;
	} guesses[GENERATED_GUESS_COUNT];

	uint64_t epoch, epoch_end; // epoch_end is 0 while no answer has been given
};

/* Begins a sample. Returns a number that changes when earlier answers about the
 * space may have gone stale: nothing tells us when code is rewritten, so they expire. */
uint64_t unwind_generated_begin(struct unwind_generated *generated,
				const struct address_space *space,
				const struct unwind_registers *sampled);

void unwind_generated_ask(struct unwind_generated *generated, struct analyzer *analyzer,
			  enum unwind_question question, uint64_t runtime_addr,
			  union unwind_answer *out);

bool unwind_generated_find_row(struct unwind_generated *generated, uint64_t runtime_addr,
			       struct unwind_row *out);
