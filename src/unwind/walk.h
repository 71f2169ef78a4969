/* A walk up one stack, and the kinds of step that it can take. Private to this folder.
 *
 * A function that returns false has set `end`. If another way is left to try, it has left the walk
 * at its frame. */
#pragma once

#include <string.h>

#include "unwind/cache.h"
#include "unwind/sample.h"

#define WALK_FETCH_BUFFER_SIZE (128 * 1024)

/* A saved register is only located, and is read when a rule needs it. That is
 * seldom, so all preserved registers can be followed at next to no cost. */
struct walk_registers {
	uint64_t known, saved;
	uint64_t value[ARCH_REGISTER_COUNT]; // or its address, for those in `saved`
};

struct walk_window {
	const uint8_t *bytes;
	uint64_t addr;
	uint64_t word_starts; // how many offsets a whole word can be read at
};

struct walk {
	uint64_t pc, sp;
	enum frame_origin origin;
	bool is_interrupted; // pc is about to run, and is no return address
	struct walk_window window;
	enum stack_end end;
	bool assumed_restored;	// a register was taken for its saved copy, which was out of reach
	bool has_passed_caller; // the last step went past a caller that is not known
	uint64_t frameless_sp;	// of a frame that is known not to be set up yet
	size_t next_fetch_size;

	const struct arch *arch;
	const struct unwind_registers *sampled;
	const struct unwind_memory *memory;
	const struct unwind_source *source;
	struct unwind_cache *cache;
	uint8_t *fetch_buffer;

	struct walk_registers registers; // last, since few are used on some architectures
};

/* Where a frame is, for when the walk has left it. */
struct walk_place {
	uint64_t pc, sp;
	bool is_interrupted;
};

static inline struct walk_place walk_here(const struct walk *walk)
{
	return (struct walk_place){
		.pc = walk->pc, .sp = walk->sp, .is_interrupted = walk->is_interrupted};
}

static inline bool walk_stop(struct walk *walk, enum stack_end end)
{
	walk->end = end;
	return false;
}

/* Whether a step may have failed for want of it, as in a blocked thread. */
static inline bool walk_lacks_frame_pointer(const struct walk *walk)
{
	return walk->end == STACK_CUT_NO_REGISTER && !(walk->registers.known >> ARCH_FP & 1);
}

/* The same for the sampled function's return address. */
static inline bool walk_lacks_link_register(const struct walk *walk, const struct unwind_rule *rule)
{
	return walk->end == STACK_CUT_NO_REGISTER && walk->origin == FRAME_SAMPLED &&
	       arch_has_link_register(walk->arch) && rule->flags & RULE_RETURN_IN_REGISTER &&
	       rule->cfa_register == ARCH_SP &&
	       !(walk->registers.known >> rule->return_register & 1);
}

/* An address in the instruction that the frame is at. */
static inline uint64_t walk_lookup_addr(const struct walk *walk)
{
	return walk->pc - !walk->is_interrupted;
}

static inline struct walk_window walk_window_over(const uint8_t *bytes, size_t size, uint64_t addr)
{
	return (struct walk_window){bytes, addr,
				    size < ARCH_WORD_SIZE ? 0 : size - ARCH_WORD_SIZE + 1};
}

/* Moves the window to where the word at runtime_addr is. */
bool walk_move_window(struct walk *walk, uint64_t runtime_addr);

static inline bool walk_read(struct walk *walk, uint64_t runtime_addr, uint64_t *out)
{
	if (UNLIKELY(runtime_addr - walk->window.addr >= walk->window.word_starts) &&
	    !walk_move_window(walk, runtime_addr))
		return false;
	memcpy(out, walk->window.bytes + (runtime_addr - walk->window.addr), sizeof(*out));
	return true;
}

/* Without its signature. */
static inline uint64_t walk_strip(const struct walk *walk, enum arch_id arch, uint64_t return_addr)
{
	return arch == ARCH_AARCH64 ? return_addr & walk->source->address_mask : return_addr;
}

/* A word that may be a return address. */
static inline bool walk_read_address(struct walk *walk, uint64_t runtime_addr, uint64_t *out)
{
	if (!walk_read(walk, runtime_addr, out))
		return false;
	*out = walk_strip(walk, walk->arch->id, *out);
	return true;
}

/* For a word that is a return site. Valid until the next question. */
static inline const struct unwind_rule *walk_caller_rule(struct walk *walk, uint64_t return_addr)
{
	return &unwind_cache_ask(walk->cache, walk->source, ASK_CALLER_RULE, return_addr)->rule;
}

static inline bool walk_is_dead_end(struct walk *walk, uint64_t word)
{
	return !(word >> ARCH_ADDRESS_BITS) && walk_caller_rule(walk, word)->is_dead_end;
}

bool walk_register(struct walk *walk, uint64_t number, uint64_t *out);

static inline void walk_set_register(struct walk *walk, unsigned number, uint64_t value)
{
	walk->registers.value[number] = value;
	walk->registers.known |= REGISTER_BIT(number);
	walk->registers.saved &= ~REGISTER_BIT(number);
}

static inline bool walk_find_cfa(struct walk *walk, const struct unwind_rule *rule, uint64_t *out)
{
	uint64_t base = walk->sp;
	if (rule->cfa_register != ARCH_SP && !walk_register(walk, rule->cfa_register, &base))
		return false;
	*out = base + rule->cfa_offset;
	return true;
}

/* The functions that take `arch` are compiled once for each, into the loop over frames. */
#define FOR_EACH_ARCH static inline __attribute__((always_inline))

/* Moves to the caller, once its frame address and return address are settled. */
FOR_EACH_ARCH void walk_enter_caller(struct walk *walk, enum arch_id arch,
				     const struct unwind_rule *rule, uint64_t cfa,
				     uint64_t return_addr, enum frame_origin origin)
{
	struct walk_registers *registers = &walk->registers;

	rule_locate_saved(arch, rule, cfa, registers->value);
	registers->known =
		(registers->known & (rule->kept | rule_scratch_kept(arch))) | rule->saved;
	registers->saved |= rule->saved;
	walk->sp = cfa;
	walk->pc = return_addr;
	walk->is_interrupted = false;
	walk->origin = origin;
}

FOR_EACH_ARCH bool walk_step_by_offsets(struct walk *walk, enum arch_id arch,
					const struct unwind_rule *rule)
{
	bool is_in_register = arch == ARCH_AARCH64 && rule->flags & RULE_RETURN_IN_REGISTER;
	uint64_t cfa, return_addr;

	if (!walk_find_cfa(walk, rule, &cfa) ||
	    !(UNLIKELY(is_in_register)
		      ? walk_register(walk, rule->return_register, &return_addr)
		      : walk_read(walk, cfa - rule_return_depth(arch, rule), &return_addr)))
		return false;
	walk_enter_caller(walk, arch, rule, cfa, walk_strip(walk, arch, return_addr), FRAME_TABLES);
	return true;
}

/* walk.c. The same, for the steps that are not in a hurry. */
bool walk_follow_offsets(struct walk *walk, const struct unwind_rule *rule);

/* step_row.c */
bool walk_step_by_row(struct walk *walk);
bool walk_step_by_scaled_offsets(struct walk *walk, const struct unwind_rule *rule);
bool walk_step_over_signal(struct walk *walk);

/* step_inferred.c */
struct return_site walk_return_site(struct walk *walk, uint64_t word);
bool walk_try_offsets(struct walk *walk, const struct unwind_rule *rule, enum frame_origin origin);
bool walk_step_by_guess(struct walk *walk, const struct unwind_rule *rule);
bool walk_infer_frame_pointer(struct walk *walk);
bool walk_step_past_caller(struct walk *walk, const struct unwind_rule *rule);

/* fiber_entry.c. These leave `end` alone. `word` lies where the return address would. */
bool walk_is_in_fiber_entry(struct walk *walk, struct walk_place place, uint64_t cfa,
			    uint64_t word);
bool walk_is_in_trampoline(struct walk *walk, struct walk_place place);

/* step_go.c */
bool walk_step_in_go(struct walk *walk, const struct unwind_rule *rule);
bool walk_step_over_go_switch(struct walk *walk, const struct unwind_rule *rule);
