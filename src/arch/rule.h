/* A rule says how to get from a frame to its caller.
 *
 * Nearly all rows of call frame information say the same few things: the
 * canonical frame address (CFA) is a register plus an offset, the return address
 * and some preserved registers lie under it. A rule holds exactly this in 20 bytes,
 * so that it can be cached and applied without a branch. Each architecture lays out
 * the slots in its own way. */
#pragma once

#include <stdbool.h>

#include "arch/aarch64/slots.h"
#include "arch/x86_64/slots.h"
#include "base/macros.h"
#include "base/stack_kinds.h"

enum rule_kind {
	RULE_OFFSETS, // the offsets hold
	RULE_ROW,     // they cannot say it: evaluate the whole row
	RULE_END,     // there is no caller to find, for the reason in `end`
	RULE_SIGNAL,  // the kernel's signal frame lies at the stack pointer
	RULE_CLONE,   // just after clone: the offsets hold for the parent, and the child ends
	RULE_GUESS,   // no tables: try the offsets, if there are any
	RULE_GO, // the offsets hold, and the frame pointer may be saved under the return address
	RULE_SCALED,	// the offsets hold once some lengths of an SVE vector are added
	RULE_GO_SWITCH, // a function of Go's runtime that may have moved to another stack
};

enum rule_flag {
	RULE_CALLER_INTERRUPTED = 1 << 0, // what looks like a return address follows no call
	RULE_NOT_CALLING = 1 << 1,	  // this frame's address was planted, and follows no call
	RULE_GENERATED = 1 << 2,	  // in code that a JIT compiler wrote
	RULE_HAS_GUESS = 1 << 3,	  // a RULE_GUESS has offsets
	RULE_DOUBTFUL = 1 << 4,		  // believe the offsets only if they lead to a visible call
	RULE_RETURN_IN_REGISTER = 1 << 5, // and not under the CFA
	RULE_OR_FRAME_POINTER = 1 << 6,	  // if the offsets fail, follow the frame pointer
	RULE_IS_PROLOGUE = 1 << 7,	  // it builds its caller's frame, and has not yet begun to
	RULE_PARKS_GOROUTINE = 1 << 7,	  // in a RULE_GO_SWITCH: it notes where the goroutine was
};

struct unwind_rule {
	int32_t cfa_offset;
	uint16_t kept, saved; // masks of registers; those in neither are lost
	union {
		struct x86_64_slots x86_64;
		struct aarch64_slots aarch64;
	};
	uint8_t cfa_register, return_register;
	uint8_t kind;	 // enum rule_kind
	uint8_t flags;	 // enum rule_flag
	uint8_t end : 7; // enum stack_end
	/* Of a return address: it follows no call, and its code goes back to no caller. */
	bool is_dead_end : 1;
	/* Only in a RULE_GUESS. If it is not 0, register + offset is the address of a saved stack
	 * pointer, and the CFA lies one less than this many words above that. */
	uint8_t indirect_words;
};

/* Notes that the architecture's preserved[index] is saved at CFA + offset. False, and the
 * register is lost, if a rule cannot hold that. */
static inline bool rule_save(enum arch_id arch, struct unwind_rule *rule, unsigned index,
			     int64_t offset)
{
	if (offset >= 0 || offset % ARCH_WORD_SIZE)
		return false;

	uint64_t words = -(uint64_t)offset / ARCH_WORD_SIZE;
	uint16_t bit = arch == ARCH_AARCH64 ? aarch64_slots_set(&rule->aarch64, index, words)
					    : x86_64_slots_set(&rule->x86_64, index, words);
	rule->saved |= bit;
	return bit;
}

/* The same for the return address. */
static inline bool rule_save_return(enum arch_id arch, struct unwind_rule *rule, int64_t offset)
{
	if (arch == ARCH_X86_64)
		return offset == -ARCH_WORD_SIZE;
	rule->aarch64.return_words = -(uint64_t)offset / ARCH_WORD_SIZE;
	return offset < 0 && rule->aarch64.return_words * ARCH_WORD_SIZE == -(uint64_t)offset;
}

static inline bool rule_return_in(struct unwind_rule *rule, unsigned number)
{
	rule->flags |= RULE_RETURN_IN_REGISTER;
	rule->return_register = number;
	return true;
}

/* How far under the CFA the return address lies, unless it is in a register. */
static inline uint32_t rule_return_depth(enum arch_id arch, const struct unwind_rule *rule)
{
	return (arch == ARCH_AARCH64 ? rule->aarch64.return_words : 1) * ARCH_WORD_SIZE;
}

/* The registers that are not preserved, and that a step leaves alone all the same. */
static inline uint64_t rule_scratch_kept(enum arch_id arch)
{
	return arch == ARCH_AARCH64 ? AARCH64_SCRATCH_MASK : 0;
}

/* Puts the addresses of the saved registers in place of their values. */
static inline void rule_locate_saved(enum arch_id arch, const struct unwind_rule *rule,
				     uint64_t cfa, uint64_t *values)
{
	if (arch == ARCH_AARCH64)
		aarch64_slots_locate(&rule->aarch64, cfa, values);
	else
		x86_64_slots_locate(&rule->x86_64, cfa, values);
}

/* Whether the two find the same frame. */
static inline bool rule_has_cfa_of(const struct unwind_rule *rule, const struct unwind_rule *other)
{
	return rule->cfa_register == other->cfa_register && rule->cfa_offset == other->cfa_offset;
}

static inline struct unwind_rule rule_end(enum stack_end end)
{
	return (struct unwind_rule){.kind = RULE_END, .end = end};
}

enum return_site_kind {
	RETURN_SITE_NONE,
	RETURN_SITE_GENERATED, // follows no visible call, but JIT compilers push such addresses
	RETURN_SITE_CALL,      // follows a call, or is one that the kernel or libc plants
};

/* Whether a word on the stack can be a return address. */
struct return_site {
	uint8_t kind;	       // enum return_site_kind
	int32_t callee_offset; // from the site to what a direct call calls, or 0
};

/* What speaks for a function being the first of a fiber. */
enum entry_kind {
	ENTRY_NONE,
	ENTRY_CALLED,	  // it is sure where its return address lies
	ENTRY_UNCALLED,	  // the same, and its file holds no direct call to it
	ENTRY_TRAMPOLINE, // uncalled too, it expects no return address and never returns
};

enum frame_size_kind {
	FRAME_SIZE_UNKNOWN, // and so is the function's start
	FRAME_SIZE_EXACT,
	FRAME_SIZE_ALIGNED, // plus what realigning the stack took
	FRAME_SIZE_DYNAMIC, // any amount, as with alloca
};

/* How far above the stack pointer a function keeps its frame pointer. */
struct frame_size {
	uint8_t kind; // enum frame_size_kind
	uint32_t bytes;
	int32_t entry_offset; // from the address to the function's first instruction
};
