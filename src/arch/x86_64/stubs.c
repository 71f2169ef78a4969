/* Pieces of code that are known by their bytes. These answers are certain, and need no Capstone. */
#include "arch/x86_64/parts.h"

#define ENDBR64 "\xf3\x0f\x1e\xfa"
#define PLT_SLOT_SIZE 16
#define LONGEST_CALL 7 // without prefixes

/* In a pattern, '?' stands for any byte. */
#define PATTERN(text) ((struct bytes){(const uint8_t *)(text), sizeof(text) - 1})

static bool begins_with(struct bytes code, struct bytes pattern)
{
	if (code.size < pattern.size)
		return false;
	for (size_t i = 0; i < pattern.size; i++)
		if (pattern.data[i] != '?' && pattern.data[i] != code.data[i])
			return false;
	return true;
}

/* Whether pc lies `first` to `last` bytes into the pattern. */
static bool is_within(const struct code_reader *code, uint64_t pc, struct bytes pattern,
		      unsigned first, unsigned last)
{
	for (unsigned offset = first; offset <= last; offset++)
		if (begins_with(code_read(code, pc - offset), pattern))
			return true;
	return false;
}

/* mov $SYS_rt_sigreturn, %rax or %eax; syscall. A thread in that call is past the end. */
static bool is_signal_return(const struct code_reader *code, uint64_t pc)
{
	return is_within(code, pc, PATTERN("\x48\xc7\xc0\x0f\0\0\0\x0f\x05"), 0, 9) ||
	       is_within(code, pc, PATTERN("\xb8\x0f\0\0\0\x0f\x05"), 0, 7);
}

/* Where glibc's makecontext has a coroutine return: mov %rbx, %rsp; mov (%rsp), %rdi */
static bool is_context_start(const struct code_reader *code, uint64_t pc)
{
	struct bytes here = code_read(code, pc);
	return begins_with(here, PATTERN("\x48\x89\xdc\x48\x8b\x3c\x24")) ||
	       begins_with(here, PATTERN(ENDBR64 "\x48\x89\xdc\x48\x8b\x3c\x24"));
}

/* Parent and child both run these instructions, so no table can describe them. */
static bool is_after_clone(const struct code_reader *code, uint64_t pc)
{
	// glibc: syscall; test %rax, %rax; jl; jz; ret. musl: syscall; test %eax, %eax; jnz; xor
	return is_within(code, pc, PATTERN("\x0f\x05\x48\x85\xc0\x7c?\x74\x01\xc3"), 0, 9) ||
	       is_within(code, pc, PATTERN("\x0f\x05\x85\xc0\x75?\x31\xed"), 2, 4);
}

/* musl: xor %ebp, %ebp; pop %rdi; call *%r9; mov %eax, %edi; xor; mov $SYS_exit, %al; syscall */
static bool is_thread_start(const struct code_reader *code, uint64_t pc)
{
	return is_within(code, pc, PATTERN("\x31\xed\x5f\x41\xff\xd1\x89\xc7\x31\xc0\xb0\x3c"), 0,
			 14);
}

bool x86_64_stub_rule(const struct code_place *place, bool has_tables, struct unwind_rule *out)
{
	const struct code_reader *code = place->code;
	uint64_t pc = place->pc;

	if (has_tables)
		return false;
	if (is_signal_return(code, pc)) {
		*out = (struct unwind_rule){
			.kind = RULE_SIGNAL,
			.flags = RULE_CALLER_INTERRUPTED | RULE_NOT_CALLING,
		};
	} else if (is_context_start(code, pc)) {
		*out = rule_end(STACK_COMPLETE);
		out->flags = RULE_NOT_CALLING;
	} else if (is_thread_start(code, pc)) {
		*out = rule_end(STACK_COMPLETE);
	} else if (!place->is_return && is_after_clone(code, pc)) {
		*out = x86_64_rule_frameless(0);
		out->kind = RULE_CLONE;
	} else {
		return false;
	}
	return true;
}

/* xor or mov $frame_size, %ebx; movabs $bytecode, %r12; call */
bool x86_64_precedes_shared_prologue(const struct code_reader *code, uint64_t pc)
{
	return is_within(code, pc, PATTERN("\x33\xdb\x49\xbc????????\xe8"), 0, 12) ||
	       is_within(code, pc, PATTERN("\xbb????\x49\xbc????????\xe8"), 0, 15);
}

struct plt_instruction {
	unsigned size; // 0 for one that ends the slot
	bool pushes, is_header;
};

static struct plt_instruction read_plt_instruction(struct bytes code)
{
	if (begins_with(code, PATTERN("\xff\x35"))) // push GOT+8
		return (struct plt_instruction){.size = 6, .pushes = true, .is_header = true};
	if (begins_with(code, PATTERN("\x68"))) // push $index
		return (struct plt_instruction){.size = 5, .pushes = true};
	if (begins_with(code, PATTERN("\x41\x53"))) // push %r11, in which mold passes the index
		return (struct plt_instruction){.size = 2, .pushes = true};
	if (begins_with(code, PATTERN("\xff\x25")) || begins_with(code, PATTERN("\x41\xbb")))
		return (struct plt_instruction){.size = 6};
	return (struct plt_instruction){.size = begins_with(code, PATTERN(ENDBR64)) ? 4 : 0};
}

/* A slot is entered with nothing pushed. The header, which calls the lazy binder,
 * is entered in a way that differs by linker, but always leaves with two words. */
struct unwind_rule x86_64_plt_rule(struct bytes plt, uint64_t offset)
{
	uint64_t slot = offset - offset % PLT_SLOT_SIZE;
	int pushes_done = 0, pushes_to_come = 0;
	bool is_header = false;

	for (uint64_t at = slot; at < slot + PLT_SLOT_SIZE;) {
		struct plt_instruction next =
			read_plt_instruction(bytes_slice(plt, at, plt.size - at));
		if (!next.size)
			break;
		*(at < offset ? &pushes_done : &pushes_to_come) += next.pushes;
		is_header |= next.is_header;
		at += next.size;
	}
	return x86_64_rule_frameless(ARCH_WORD_SIZE *
				     (is_header ? 2 - pushes_to_come : pushes_done));
}

bool x86_64_is_entry_stub(struct bytes code)
{
	if (begins_with(code, PATTERN(ENDBR64)))
		code = bytes_slice(code, 4, code.size - 4);
	return begins_with(code, PATTERN("\x31\xed")) ||     // xor %ebp, %ebp
	       begins_with(code, PATTERN("\x48\x31\xed")) || // xor %rbp, %rbp
	       begins_with(code, PATTERN("\x48\x89\xe7"));   // mov %rsp, %rdi
}

/* The length of "call *operand" if that is what `code` begins with (Intel SDM, table 2-2). */
static unsigned indirect_call_size(struct bytes code)
{
	struct cursor c = cursor_over(code);
	uint8_t opcode = cursor_u8(&c), modrm = cursor_u8(&c);
	unsigned mode = modrm >> 6, base = modrm & 7;

	if (opcode != 0xff || (modrm >> 3 & 7) != 2)
		return 0;
	if (mode == 3)
		return 2;
	if (base == 4)
		base = cursor_u8(&c) & 7;
	cursor_skip(&c, mode == 1 ? 1 : mode == 2 || base == 5 ? 4 : 0);
	return c.failed ? 0 : cursor_offset(&c);
}

struct return_site x86_64_return_site(const struct code_reader *code, uint64_t addr)
{
	struct cursor direct = cursor_over(code_read(code, addr - 5));
	if (cursor_u8(&direct) == 0xe8)
		return (struct return_site){RETURN_SITE_CALL, (int32_t)cursor_le32(&direct)};

	for (unsigned size = 2; size <= LONGEST_CALL; size++)
		if (indirect_call_size(code_read(code, addr - size)) == size)
			return (struct return_site){.kind = RETURN_SITE_CALL};
	if (is_signal_return(code, addr) || is_context_start(code, addr))
		return (struct return_site){.kind = RETURN_SITE_CALL};
	return (struct return_site){.kind = RETURN_SITE_NONE};
}
