#include "arch/plt_stubs.h"

#include <elf.h>

#include "arch/aarch64/encoding.h"

#define BTI_C "\x5f\x24\x03\xd5"

/* Steps over `opcode` if that comes next. */
static bool accept(struct cursor *c, const char *opcode)
{
	size_t size = strlen(opcode);
	return cursor_left(c) >= size && !memcmp(c->pos, opcode, size) && cursor_skip(c, size);
}

static struct plt_stub decode_x86_64(struct bytes code, uint64_t elf_addr,
				     __attribute__((unused)) uint64_t got_addr)
{
	struct cursor c = cursor_over(code);
	// With indirect branch tracking, the half of a stub that binds it stands apart.
	if (accept(&c, "\xf3\x0f\x1e\xfa") && accept(&c, "\x68")) // endbr64; push $index
		return (struct plt_stub){STUB_BY_INDEX, cursor_le32(&c)};
	if (accept(&c, "\x41\xbb")) // mold: mov $index, %r11d
		cursor_le32(&c);
	accept(&c, "\xf2");	     // bnd
	if (!accept(&c, "\xff\x25")) // jmp *slot(%rip)
		return (struct plt_stub){.kind = STUB_NONE};
	int32_t displacement = (int32_t)cursor_le32(&c);
	return (struct plt_stub){STUB_BY_SLOT, elf_addr + cursor_offset(&c) + displacement};
}

static struct plt_stub decode_i386(struct bytes code, __attribute__((unused)) uint64_t elf_addr,
				   uint64_t got_addr)
{
	struct cursor c = cursor_over(code);
	if (accept(&c, "\xf3\x0f\x1e\xfb") && accept(&c, "\x68")) // endbr32; push $offset
		return (struct plt_stub){STUB_BY_INDEX, cursor_le32(&c) / sizeof(Elf32_Rel)};
	if (accept(&c, "\xff\x25")) // jmp *slot
		return (struct plt_stub){STUB_BY_SLOT, cursor_le32(&c)};
	if (accept(&c, "\xff\xa3")) // jmp *offset(%ebx)
		return (struct plt_stub){STUB_BY_SLOT, (uint32_t)(got_addr + cursor_le32(&c))};
	return (struct plt_stub){.kind = STUB_NONE};
}

static struct plt_stub decode_aarch64(struct bytes code, uint64_t elf_addr,
				      __attribute__((unused)) uint64_t got_addr)
{
	struct cursor c = cursor_over(code);
	accept(&c, BTI_C);
	uint64_t adrp_addr = elf_addr + cursor_offset(&c);
	uint32_t adrp = cursor_le32(&c);
	uint32_t ldr = cursor_le32(&c);
	// adrp x16, pages; ldr x17, [x16, #offset]
	if (!word_begins_stub(adrp) || (ldr & 0xffc003ff) != 0xf9400211)
		return (struct plt_stub){.kind = STUB_NONE};
	return (struct plt_stub){STUB_BY_SLOT,
				 word_address(adrp, adrp_addr) + (ldr >> 10 & 0xfff) * 8};
}

const struct plt_arch *plt_arch_of(uint16_t elf_machine)
{
	static const struct plt_arch x86_64 = {.jump_slot = R_X86_64_JUMP_SLOT,
					       .glob_dat = R_X86_64_GLOB_DAT,
					       .relative = R_X86_64_RELATIVE,
					       .irelative = R_X86_64_IRELATIVE,
					       .step = 8,
					       .max_size = 16,
					       .decode = decode_x86_64};
	static const struct plt_arch x86_32 = {.jump_slot = R_386_JMP_SLOT,
					       .glob_dat = R_386_GLOB_DAT,
					       .relative = R_386_RELATIVE,
					       .irelative = R_386_IRELATIVE,
					       .step = 8,
					       .max_size = 16,
					       .decode = decode_i386};
	static const struct plt_arch aarch64 = {.jump_slot = R_AARCH64_JUMP_SLOT,
						.glob_dat = R_AARCH64_GLOB_DAT,
						.relative = R_AARCH64_RELATIVE,
						.irelative = R_AARCH64_IRELATIVE,
						.step = 8,
						.max_size = 24,
						.decode = decode_aarch64};
	switch (elf_machine) {
	case EM_X86_64:
		return &x86_64;
	case EM_386:
		return &x86_32;
	case EM_AARCH64:
		return &aarch64;
	default:
		return NULL;
	}
}

bool stub_is_only_a_jump(uint16_t elf_machine, struct bytes code, uint64_t elf_addr,
			 uint64_t *target)
{
	struct cursor c = cursor_over(code);
	if (elf_machine == EM_AARCH64) {
		accept(&c, BTI_C);
		uint64_t jump_addr = elf_addr + cursor_offset(&c);
		uint32_t word = cursor_le32(&c);
		*target = jump_addr + word_branch_offset(word);
		return word_is(word, 0xfc000000, 0x14000000) && !cursor_left(&c);
	}
	accept(&c, "\xf3\x0f\x1e\xfa"); // endbr64
	if (elf_machine != EM_X86_64 || !accept(&c, "\xe9"))
		return false;
	*target = elf_addr + code.size + (int32_t)cursor_le32(&c);
	return !c.failed && !cursor_left(&c);
}
