/* Runs instructions on symbols in place of numbers, to learn what a stretch of
 * code does to the stack whatever its data may be. */
#pragma once

#include "arch/operations.h"
#include "arch/rule.h"

#define MACHINE_MAX_STORES 24

/* The word that the stack pointer was restored from, in code that had realigned its stack. */
#define SYMBOL_SAVED_SP ARCH_PC
#define SYMBOL_ZERO ARCH_REGISTER_COUNT // of a constant
#define FIRST_UNKNOWN (SYMBOL_ZERO + 1)

/* symbol + offset, or the word that was at that address when the run began. A
 * register's number, as a symbol, is what that register held then. */
struct value {
	uint16_t symbol;
	bool is_loaded;
	int8_t vectors; // so many of SVE's are added to the offset
	int32_t offset;
};

struct frame_state {
	struct value registers[ARCH_REGISTER_COUNT];
	struct {
		struct value address, content;
	} stores[MACHINE_MAX_STORES];
	uint8_t store_count;
	uint16_t next_unknown;
	uint16_t foreign_sp;   // the unknown that was loaded from who knows where, or 0
	struct value saved_sp; // what SYMBOL_SAVED_SP stands for, if is_loaded

	/* When the stack pointer is moved down by an unknown amount it gets a new symbol
	 * and keeps its offset, which so remains a bound. This says how good a one. */
	uint8_t sp_bound; // enum frame_size_kind

	uint64_t lost_in_call; // a mask of registers

	bool has_released;	 // some of the stack, since the last call
	uint8_t call_count;	 // it stops at the most that it can hold
	struct value sp_at_call; // the highest, among the last calls that share a symbol
};

void frame_state_init(struct frame_state *frame, uint64_t lost_in_call);

/* Applies all but the instruction's effect on the flow of control. */
void frame_state_execute(struct frame_state *frame, const struct instruction *instruction);

struct value frame_state_load(const struct frame_state *frame, struct value address);

/* Whether it points at the caller's, in a machine that was run from its function's start. */
bool frame_state_has_frame_pointer(const struct frame_state *frame);

static inline struct value value_at_start(unsigned reg)
{
	return (struct value){.symbol = reg};
}

static inline bool value_equal(struct value a, struct value b)
{
	return a.symbol == b.symbol && a.is_loaded == b.is_loaded && a.offset == b.offset &&
	       a.vectors == b.vectors;
}

/* One that is not known, and is never taken for an address. */
static const struct value value_nothing = {.symbol = UINT16_MAX, .is_loaded = true};

static inline struct value value_add(struct value value, int32_t offset)
{
	if (value.is_loaded && offset)
		return value_nothing;
	return __builtin_add_overflow(value.offset, offset, &value.offset) ? value_nothing : value;
}

/* Whether the value is a fixed offset from what a register held at the start. */
static inline bool value_is_near(struct value value, unsigned reg)
{
	return value.symbol == reg && !value.is_loaded && !value.vectors;
}
