/* The fields of A64 instructions (Arm ARM, C4). They are regular enough to need no Capstone. */
#pragma once

#include "arch/aarch64/abi.h"
#include "arch/code.h"
#include "base/io/cursor.h"

enum {
	CODE_FP = 29,
	CODE_LR,
	CODE_SP, // or the zero register, by the instruction
};

#define WORD_NOP 0xd503201fU
#define WORD_SVC 0xd4000001U

/* 0, which is no instruction, where the code ends. */
static inline uint32_t word_of(struct bytes code)
{
	struct cursor c = cursor_over(code);
	return cursor_le32(&c);
}

static inline uint32_t word_at(const struct code_reader *code, uint64_t addr)
{
	return addr % AARCH64_INSTRUCTION_SIZE ? 0 : word_of(code_read(code, addr));
}

static inline bool word_is(uint32_t word, uint32_t mask, uint32_t bits)
{
	return (word & mask) == bits;
}

static inline uint32_t word_field(uint32_t word, unsigned lowest, unsigned width)
{
	return word >> lowest & ((1U << width) - 1);
}

static inline int32_t word_signed(uint32_t word, unsigned lowest, unsigned width)
{
	return (int32_t)(word << (32 - lowest - width)) >> (32 - width);
}

/* The destination or the register that is transferred, the first source or the base, and the
 * second source. */
static inline unsigned word_rd(uint32_t word)
{
	return word_field(word, 0, 5);
}

static inline unsigned word_rn(uint32_t word)
{
	return word_field(word, 5, 5);
}

static inline unsigned word_rm(uint32_t word)
{
	return word_field(word, 16, 5);
}

static inline bool word_is_direct_call(uint32_t word)
{
	return word_is(word, 0xfc000000, 0x94000000);
}

/* These three also with pointer authentication. */
static inline bool word_is_call(uint32_t word)
{
	return word_is_direct_call(word) || word_is(word, 0xfefff000, 0xd63f0000);
}

static inline bool word_is_dispatch(uint32_t word)
{
	return word_is(word, 0xfefff000, 0xd61f0000);
}

static inline bool word_is_return(uint32_t word)
{
	return word_is(word, 0xfffff000, 0xd65f0000);
}

/* nop, bti, paciasp and their kin. */
static inline bool word_is_hint(uint32_t word)
{
	return word_is(word, 0xfffff01f, WORD_NOP);
}

/* adrp x16. Linkers keep that register for their stubs. */
static inline bool word_begins_stub(uint32_t word)
{
	return word_is(word, 0x9f00001f, 0x90000010);
}

/* Of b and bl, from the instruction itself. */
static inline int32_t word_branch_offset(uint32_t word)
{
	return word_signed(word, 0, 26) * AARCH64_INSTRUCTION_SIZE;
}

/* What an adr or adrp at `addr` gives. */
static inline uint64_t word_address(uint32_t word, uint64_t addr)
{
	uint64_t offset = (int64_t)word_signed(word, 5, 19) * 4 + word_field(word, 29, 2);
	return word >> 31 ? (addr & ~UINT64_C(0xfff)) + (offset << 12) : addr + offset;
}

/* A load or a store. */
struct access {
	bool is_load, is_vector;
	uint8_t size;	      // of each register's part, or 0 if that is not decoded
	uint8_t count;	      // of registers: 1 or 2, or 0 for a prefetch
	uint8_t registers[2]; // as they are encoded
	int8_t base;	      // as it is encoded, or NO_REGISTER for a literal
	bool has_offset;      // the address is base + offset, and no other register takes part
	bool moves_base;      // by `step` if has_offset, after the access
	int32_t offset, step;
};

/* False for any other instruction, and for those of SVE. */
bool word_read_access(uint32_t word, struct access *out);
