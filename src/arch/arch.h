/* All that the rest of Sonde knows of an architecture's code. Every build has each of them, and
 * chooses by an ELF file's machine or by a sample's registers. What touches live processes is in
 * registers.h, and is the host's alone. */
#pragma once

#include "arch/analysis.h"
#include "arch/instructions.h"
#include "arch/transfers.h"
#include "base/io/cursor.h"

struct frame_state;
struct instruction;

struct arch {
	enum arch_id id;
	const char *name; // as uname has it

	// Registers. A table of numbers has ARCH_REGISTER_COUNT for those that we leave out.
	uint8_t register_count;
	int8_t link_register; // where a call puts its return address, or NO_REGISTER if it pushes
	uint8_t result_register;
	uint8_t exception_registers[2]; // only a function that delivers an exception saves them
	uint8_t (*from_dwarf)(uint64_t number);
	const uint8_t *from_perf;		// by the bits of the next two masks
	uint64_t perf_mask, optional_perf_mask; // for perf_event_attr.sample_regs_user
	/* Those that a function must hand back unchanged. A rule has slots for the first
	 * `slot_count`, of which the first is the frame pointer. */
	const uint8_t *preserved;
	uint8_t preserved_count, slot_count;
	uint16_t preserved_mask;
	/* Where the kernel saves each for a signal handler, in words from the stack pointer that
	 * the handler returns with; 0 for one that the handler shares. */
	const uint8_t *signal_slots;

	// Rules.
	struct unwind_rule at_entry, by_frame_pointer;
	struct unwind_rule (*go_rule)(int32_t frame_size);

	/* The few pieces of code that linkers and C libraries leave without usable tables, known
	 * by their bytes: signal returns, and the starts of threads and of coroutines. */
	bool (*stub_rule)(const struct code_place *place, bool has_tables, struct unwind_rule *out);
	/* For an instruction in a procedure linkage table, whose bytes are `plt`. */
	struct unwind_rule (*plt_rule)(struct bytes plt, uint64_t offset);
	/* Whether code begins as a C library's or a loader's _start does. */
	bool (*is_entry_stub)(struct bytes code);
	/* RETURN_SITE_CALL or RETURN_SITE_NONE. */
	struct return_site (*return_site)(const struct code_reader *code, uint64_t addr);

	// What a function's instructions say of its frame.
	bool needs_capstone;
	struct instruction (*decode)(struct analyzer *analyzer, struct bytes code, uint64_t addr);
	void (*execute)(struct frame_state *frame, const struct instruction *instruction);
	/* A RULE_GUESS, or the end of a stack. */
	struct unwind_rule (*guess_rule)(struct analyzer *analyzer, const struct code_place *place);
	/* Mends `rule`, which the tables give, where they are known to err. Needs both bounds. */
	struct unwind_rule (*check_rule)(struct analyzer *analyzer, const struct code_place *place,
					 struct unwind_rule rule, const struct call_rules *calls);
	/* For a RULE_GO_SWITCH, with function_start. NULL if the step needs nothing more. */
	struct unwind_rule (*place_go_switch)(struct analyzer *analyzer,
					      const struct code_place *place,
					      struct unwind_rule rule);
	/* Needs function_start, and a pc within the instruction. */
	struct frame_size (*frame_size)(struct analyzer *analyzer, const struct code_place *place);
	/* For a function that can return to an exception handler: whether it has begun to
	 * overwrite its saved registers and return address with the handler's. */
	bool (*is_installing_handler)(struct analyzer *analyzer, const struct code_place *place);
	const struct fiber_analysis *fibers; // or NULL

	// Instructions, one at a time. `code` is not empty.
	struct flow (*read_flow)(struct bytes code);
	/* The size of the filling between functions that `code` begins with, or 0. */
	unsigned (*read_padding)(struct bytes code);
	void (*read_instruction)(struct bytes code, uint64_t addr, struct code_instruction *out);
	struct work (*instruction_work)(const struct code_instruction *instruction);
	/* The table that a switch's computed jump goes by. `first` begins the array of `jump`. */
	bool (*find_jump_table)(const struct code_instruction *first,
				const struct code_instruction *jump, struct jump_table *out);
	/* Of a whole function, from its entry on. */
	enum code_style (*code_style)(const struct code_instruction *instructions, size_t count);
	/* The call that ends at `return_addr`. */
	struct transfer (*call_before)(const struct code_reader *code, uint64_t return_addr);
	/* Goes through one function's instructions, and gives the next jump that may leave it.
	 * *offset begins at 0, and `code` lies at `addr`. False at the end. */
	bool (*next_exit)(struct bytes code, uint64_t addr, size_t *offset, struct transfer *out);
};

extern const struct arch arch_x86_64, arch_aarch64;

static inline const struct arch *arch_of(enum arch_id id)
{
	return id == ARCH_AARCH64 ? &arch_aarch64 : &arch_x86_64;
}

/* These two give NULL for any other. */
const struct arch *arch_of_elf(uint16_t machine, bool is_64bit);
const struct arch *arch_named(const char *name);

static inline bool arch_has_link_register(const struct arch *arch)
{
	return arch->link_register != NO_REGISTER;
}

/* Reads the values of a perf sample, one for each bit of `mask`. */
void arch_read_perf_registers(const struct arch *arch, uint64_t mask, struct cursor values,
			      struct unwind_registers *out);
