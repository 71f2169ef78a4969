#include "stepper.h"

#include <inttypes.h>
#include <signal.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <sys/wait.h>

#include "arch/registers.h"
#include "base/text/text.h"
#include "check.h"
#include "process/address_space.h"
#include "process/unwinder.h"
#include "symbols/module.h"

#define MAX_PRINTED 2
#define FURTHEST_ON_ONE_STACK 65536

struct true_frame {
	uint64_t pc;
	uint64_t slot;	     // the stack pointer just after the call
	bool is_interrupted; // by a signal; else pc is a return address
};

struct true_stack {
	VEC(struct true_frame) callers; // outermost first
	uint64_t sp;			// when it was left
	uint64_t planted; // what a fiber's first function found in place of a return address
	bool has_run;
};

struct stepper {
	pid_t pid;
	enum stepper_input input;
	struct unwind_registers regs;
	uint64_t pc, sp;
	struct address_space space;
	struct unwinder *unwinder;
	VEC(struct module *) modules;
	struct true_stack stacks[8], *stack;
	struct true_stack *origin; // of a switch that is under way
	struct stepper_counts counts;
	uint8_t copy[32768];
};

static size_t read_memory(void *context, uint64_t addr, void *buffer, size_t size)
{
	struct iovec local = {buffer, size}, remote = {(void *)addr, size};
	ssize_t got = process_vm_readv(((struct stepper *)context)->pid, &local, 1, &remote, 1, 0);
	return MAX(got, 0);
}

static uint64_t read_word(struct stepper *s, uint64_t addr)
{
	uint64_t word = 0;
	read_memory(s, addr, &word, sizeof(word));
	return word;
}

static void add_mapping(struct stepper *s, struct mapping mapping, const char *path)
{
	struct elf_image *image = NULL;

	if (text_equal(path, "[vdso]")) {
		size_t size = read_memory(s, mapping.start, s->copy,
					  MIN(sizeof(s->copy), mapping.end - mapping.start));
		assert_ok(elf_image_open_memory((struct bytes){s->copy, size}, path, &image));
	} else if (*path == '/') {
		assert_ok(elf_image_open(path, &image));
	}
	mapping.is_anonymous = !image;
	if (image) {
		for (uint32_t i = 0; i < image->segment_count; i++)
			if (image->segments[i].type == PT_LOAD && image->segments[i].flags & PF_X)
				mapping.bias = mapping.start -
					       (image->segments[i].elf_addr & -getpagesize());
		assert_ok(module_new(image, NULL, &mapping.module));
		assert_true(vec_push(&s->modules, mapping.module));
	}
	assert_ok(address_space_map(&s->space, &mapping));
}

static void read_mappings(struct stepper *s)
{
	char line[4352];
	snprintf(line, sizeof(line), "/proc/%d/maps", s->pid);
	FILE *maps = fopen(line, "r");
	assert_non_null(maps);

	while (fgets(line, sizeof(line), maps)) {
		char *rest;
		struct mapping mapping = {.start = strtoull(line, &rest, 16)};
		mapping.end = strtoull(rest + 1, &rest, 16);
		rest[strcspn(rest, "\n")] = '\0';
		if (rest[3] == 'x' && !address_space_find(&s->space, mapping.start))
			add_mapping(s, mapping, strpbrk(rest, "/[") ?: "");
	}
	fclose(maps);
}

static struct unwind_stack unwind_here(struct stepper *s, enum stepper_input input)
{
	struct unwind_registers registers = s->regs;
	struct unwind_memory memory = {.fetch = read_memory, .context = s};
	struct unwind_stack stack;

	if (input == STEPPER_BLOCKED)
		registers.known = REGISTER_BIT(ARCH_SP) | REGISTER_BIT(ARCH_PC) |
				  REGISTER_BIT(host_argument_registers[0]) |
				  REGISTER_BIT(host_argument_registers[2]);
	if (input == STEPPER_COPY)
		memory = (struct unwind_memory){
			.window = s->copy,
			.window_size = read_memory(s, s->sp, s->copy, sizeof(s->copy)),
			.window_addr = s->sp};
	assert_ok(unwinder_unwind(s->unwinder, &s->space, &registers, &memory, &stack));
	return stack;
}

static void print_fault(struct stepper *s, const struct unwind_stack *stack, const char *what)
{
	print_message("%s (%s; truly %u frames):", what, stack_end_name(stack->end),
		      s->stack->callers.count + 1);
	for (size_t i = 0; i < MIN(stack->count, 4); i++) {
		uint64_t addr = stack->frames[i].runtime_addr;
		const struct mapping *mapping = address_space_find(&s->space, addr);
		if (mapping && mapping->module)
			print_message(" %s+0x%" PRIx64,
				      text_base_name(module_image(mapping->module)->path),
				      addr - mapping->bias);
	}
	print_message("\n");
}

static bool agrees(struct unwind_stack stack, const struct true_stack *known)
{
	// makecontext's stub is shown as a coroutine's root.
	if (stack.count > 1 && stack.frames[stack.count - 1].runtime_addr == known->planted)
		stack.count--;

	size_t true_count = known->callers.count + 1;
	bool is_true =
		stack.end == STACK_COMPLETE ? stack.count == true_count : stack.count <= true_count;

	for (size_t i = 1; is_true && i < stack.count; i++) {
		const struct true_frame *truth = &known->callers.items[known->callers.count - i];
		bool is_signal_return = truth > known->callers.items && truth[-1].is_interrupted;

		is_true = stack.frames[i].runtime_addr == STACK_UNKNOWN_CALLER ||
			  stack.frames[i].runtime_addr ==
				  truth->pc - (!truth->is_interrupted && !is_signal_return);
	}
	return is_true;
}

static void check_stack(struct stepper *s)
{
	struct unwind_stack stack = unwind_here(s, s->input);
	bool is_true = s->origin ? agrees(stack, s->origin) ||
					   (s->stack->has_run && agrees(stack, s->stack))
				 : agrees(stack, s->stack);
	bool is_inferred = false;

	for (size_t i = 1; i < stack.count; i++)
		is_inferred |= frame_origin_is_inferred(stack.frames[i].origin);
	s->counts.steps++;
	s->counts.wrong += !is_true;
	s->counts.cut += is_true && stack.end != STACK_COMPLETE;
	s->counts.switching += is_true && stack.end == STACK_CUT_SWITCHING;
	s->counts.inferred += is_true && stack.end == STACK_COMPLETE && is_inferred;
	if ((!is_true || stack.end != STACK_COMPLETE) &&
	    (is_true ? s->counts.cut : s->counts.wrong) <= MAX_PRINTED)
		print_fault(s, &stack, is_true ? "cut" : "wrong");
}

static void read_registers(struct stepper *s)
{
	register_set all;
	assert_true(registers_get(s->pid, &all));
	s->regs = registers_describe(&all).registers;
	s->pc = s->regs.value[ARCH_PC];
	s->sp = s->regs.value[ARCH_SP];
}

/* The signal that stopped it again, or 0 if it has ended. */
static int resume(struct stepper *s, int request, int signal)
{
	int status;
	assert_return_code(ptrace(request, s->pid, 0, signal), 0);
	assert_int_equal(waitpid(s->pid, &status, 0), s->pid);
	if (!WIFSTOPPED(status))
		return s->pid = 0;
	read_registers(s);
	return WSTOPSIG(status);
}

static void push_caller(struct stepper *s, uint64_t pc, bool is_interrupted)
{
	struct true_frame frame = {.pc = pc, .slot = s->sp, .is_interrupted = is_interrupted};
	assert_true(vec_push(&s->stack->callers, frame));
	s->stack->has_run = true;
	s->origin = NULL;
}

static bool is_on_one_stack(uint64_t a, uint64_t b)
{
	return MAX(a, b) - MIN(a, b) <= FURTHEST_ON_ONE_STACK;
}

static void switch_stacks(struct stepper *s, uint64_t old_sp)
{
	s->origin = s->stack;
	s->origin->sp = old_sp;
	for (s->stack = s->stacks; s->stack->has_run && !is_on_one_stack(s->stack->sp, s->sp);)
		assert_true(++s->stack < s->stacks + COUNT_OF(s->stacks));
}

/* What an instruction is seen to have done. */
enum move { MOVE_OTHER, MOVE_CALL, MOVE_RETURN, MOVE_INDIRECT_JUMP };

#ifdef __aarch64__

enum { TRAP_CODE = 0x0062, TRAP_SIGNAL = SIGILL, CALL_CODE = 0x0001, CODE_HIGH = 0xd400 };

static bool is_code(uint64_t code, uint16_t low)
{
	return (uint32_t)code == ((uint32_t)CODE_HIGH << 16 | low);
}

static uint64_t return_address(struct stepper *s)
{
	return s->regs.value[AARCH64_LR];
}

static enum move find_move(__attribute__((unused)) struct stepper *s,
			   __attribute__((unused)) const struct unwind_registers *before,
			   uint64_t code)
{
	if ((code & 0xfc000000) == 0x94000000 || (code & 0xfffffc00) == 0xd63f0000)
		return MOVE_CALL;
	if ((code & 0xfffff000) == 0xd65f0000)
		return MOVE_RETURN;
	return (code & 0xfffffc00) == 0xd61f0000 ? MOVE_INDIRECT_JUMP : MOVE_OTHER;
}

static void skip_instruction(struct stepper *s)
{
	register_set all;
	assert_true(registers_get(s->pid, &all));
	all.user.pc += 4;
	registers_set(s->pid, &all);
	read_registers(s);
}

/* A store that is exclusive fails after every stop, and its loop would never end. */
static bool emulate(struct stepper *s, uint64_t code)
{
	register_set all;
	if ((code & 0x3fe00000) != 0x08000000)
		return false;
	assert_true(registers_get(s->pid, &all));

	uint64_t value = (code & 31) == 31 ? 0 : all.user.regs[code & 31];
	struct iovec local = {&value, 1U << (code >> 30 & 3)};
	struct iovec remote = {(void *)s->regs.value[AARCH64_X(code >> 5 & 31)], local.iov_len};
	assert_int_equal(process_vm_writev(s->pid, &local, 1, &remote, 1, 0), local.iov_len);
	all.user.regs[code >> 16 & 31] = 0;
	registers_set(s->pid, &all);
	skip_instruction(s);
	return true;
}

#else

enum { TRAP_CODE = 0x03cd, TRAP_SIGNAL = SIGTRAP, CALL_CODE = 0x050f };

static bool is_code(uint64_t code, uint16_t low)
{
	return (uint16_t)code == low;
}

static uint64_t return_address(struct stepper *s)
{
	return read_word(s, s->sp);
}

static enum move find_move(struct stepper *s, const struct unwind_registers *before, uint64_t code)
{
	uint64_t top = return_address(s);
	bool was_push = (code & 0xf8) == 0x50;

	if (!was_push && s->sp == before->value[ARCH_SP] - 8 &&
	    top - before->value[ARCH_PC] - 1 < 15 && top != s->pc)
		return MOVE_CALL;
	if ((uint8_t)code == 0xc3 || (uint16_t)code == 0xc3f3)
		return MOVE_RETURN;
	code >>= (code & 0xf0) == 0x40 ? 8 : 0;
	return (code & 0x38ff) == 0x20ff ? MOVE_INDIRECT_JUMP : MOVE_OTHER;
}

/* A trap is over when it is told of. */
static void skip_instruction(__attribute__((unused)) struct stepper *s)
{
}

static bool emulate(__attribute__((unused)) struct stepper *s,
		    __attribute__((unused)) uint64_t code)
{
	return false;
}

#endif

/* After a return or a jump through a pointer, the frames under the stack pointer are gone. Where a
 * call pushes nothing, so is the one at it, unless this is a tail call. */
static void land(struct stepper *s, enum move move)
{
	struct true_stack *stack = s->stack;
	uint32_t count = stack->callers.count;

	while (stack->callers.count && vec_last(&stack->callers)->slot < s->sp)
		stack->callers.count--;
	if (arch_has_link_register(host_arch()) && stack->callers.count &&
	    vec_last(&stack->callers)->slot == s->sp &&
	    (move == MOVE_RETURN || s->origin || stack->callers.count < count))
		stack->callers.count--;
	if (!stack->has_run)
		stack->planted = return_address(s);
	stack->has_run = true;
	s->origin = NULL;
}

static void follow_calls(struct stepper *s, const struct unwind_registers *before, uint64_t code)
{
	enum move move = find_move(s, before, code);
	const struct true_frame *caller =
		s->stack->callers.count ? vec_last(&s->stack->callers) : NULL;

	if (!is_on_one_stack(before->value[ARCH_SP], s->sp))
		switch_stacks(s, before->value[ARCH_SP]);
	else if (move == MOVE_CALL)
		push_caller(s, return_address(s), false);
	else if (caller && caller->pc == s->pc && caller->is_interrupted)
		s->stack->callers.count--;
	else if (move != MOVE_OTHER)
		land(s, move);
}

static void step_to_end(struct stepper *s, bool until_trap)
{
	for (;;) {
		struct unwind_registers before = s->regs;
		uint64_t code = read_word(s, s->pc);
		bool is_system_call = is_code(code, CALL_CODE);

		if (until_trap && is_code(code, TRAP_CODE))
			return;
		if (s->input != STEPPER_BLOCKED || is_system_call)
			check_stack(s);

		if (emulate(s, code))
			continue;
		int signal = resume(s, PTRACE_SINGLESTEP, 0);
		if (!signal)
			return;
		if (is_system_call)
			read_mappings(s);
		// On AArch64, the step over a system call is told of twice.
		if (signal == SIGTRAP && s->pc == before.value[ARCH_PC])
			continue;
		if (signal == SIGTRAP) {
			follow_calls(s, &before, code);
		} else if (signal != SIGCHLD) {
			push_caller(s, s->pc, true);
			assert_int_equal(resume(s, PTRACE_SINGLESTEP, signal), SIGTRAP);
			push_caller(s, return_address(s), false);
		}
	}
}

/* What lies above the trap is taken on trust, provided that it is complete. */
static void run_to_trap(struct stepper *s)
{
	assert_int_equal(resume(s, PTRACE_CONT, 0), TRAP_SIGNAL);
	skip_instruction(s);
	read_mappings(s);

	struct unwind_stack stack = unwind_here(s, STEPPER_FETCH);
	assert_string_equal(stack_end_name(stack.end), "complete");
	for (size_t i = stack.count - 1; i > 0; i--) {
		push_caller(s, stack.frames[i].runtime_addr + 1, false);
		vec_last(&s->stack->callers)->slot = UINT64_MAX;
	}
}

struct stepper_counts stepper_run(char *const *command, enum stepper_input input,
				  bool between_traps)
{
	struct stepper s = {.input = input, .pid = fork()};

	assert_return_code(s.pid, 0);
	if (s.pid == 0) {
		ptrace(PTRACE_TRACEME, 0, 0, 0);
		execvp(command[0], command);
		_exit(127);
	}
	assert_int_equal(waitpid(s.pid, NULL, 0), s.pid);
	assert_return_code(ptrace(PTRACE_SETOPTIONS, s.pid, 0, PTRACE_O_EXITKILL), 0);
	read_registers(&s);
	s.stack = s.stacks;
	s.stack->has_run = true;
	address_space_init(&s.space);
	s.space.pid = s.pid;
	assert_ok(unwinder_new(&s.unwinder));

	read_mappings(&s);
	if (between_traps)
		run_to_trap(&s);
	step_to_end(&s, between_traps);
	if (s.pid) {
		kill(s.pid, SIGKILL);
		waitpid(s.pid, NULL, 0);
	}

	unwinder_free(s.unwinder);
	vec_each(module, &s.modules)
		module_free(*module);
	vec_fini(&s.modules);
	for (size_t i = 0; i < COUNT_OF(s.stacks); i++)
		vec_fini(&s.stacks[i].callers);
	address_space_fini(&s.space);
	return s.counts;
}
