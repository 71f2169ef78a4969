/* Hand-made stacks, for the ways in which a walk can end. */
#include <string.h>

#include "check.h"
#include "unwind/unwind.h"

#define STACK 0x7000000
#define WORDS (UNWIND_MAX_FRAMES + 64)

/* The made-up program: one address in each function. */
enum {
	ENTRY = 0x1000,
	FRAMELESS = 0x2000,
	WITH_FRAME_POINTER = 0x3000,
	NO_TABLES = 0x4000,
	SIGNAL_RETURN = 0x5000,
	AFTER_CLONE = 0x6000,
	JUNK = 0x9000,
};

static struct unwind_workspace *workspace;
static uint64_t stack[WORDS];
static struct unwind_registers registers;
static unsigned questions, fetches;
static uint32_t tag = 1;

static struct unwind_rule rule_at(uint64_t addr)
{
	struct unwind_rule rule = arch_x86_64.at_entry;

	switch (addr) {
	case ENTRY:
		return rule_end(STACK_COMPLETE);
	case FRAMELESS:
		return rule;
	case WITH_FRAME_POINTER:
		return arch_x86_64.by_frame_pointer;
	case NO_TABLES:
		return (struct unwind_rule){.kind = RULE_GUESS,
					    .flags = RULE_OR_FRAME_POINTER | RULE_GENERATED};
	case SIGNAL_RETURN:
		return (struct unwind_rule){.kind = RULE_SIGNAL,
					    .flags = RULE_CALLER_INTERRUPTED | RULE_NOT_CALLING};
	case AFTER_CLONE:
		rule.kind = RULE_CLONE;
		return rule;
	default:
		return rule_end(STACK_CUT_UNMAPPED);
	}
}

static uint32_t ask(__attribute__((unused)) void *context, enum unwind_question question,
		    uint64_t addr, union unwind_answer *out)
{
	questions++;
	if (question == ASK_RETURN_SITE)
		out->site.kind = rule_at(addr).end ? RETURN_SITE_NONE : RETURN_SITE_CALL;
	else if (question != ASK_FRAME_SIZE)
		out->rule = rule_at(addr);
	return tag;
}

static size_t fetch(__attribute__((unused)) void *context, uint64_t addr, void *buffer, size_t size)
{
	fetches++;
	if (addr - STACK >= sizeof(stack))
		return 0;
	size = MIN(size, sizeof(stack) - (addr - STACK));
	memcpy(buffer, (char *)stack + (addr - STACK), size);
	return size;
}

static struct unwind_stack walk_from(uint64_t pc, size_t copied_words, unwind_read_fn *fetcher)
{
	const struct unwind_source source = {.lasting_tag = tag, .brief_tag = tag, .ask = ask};
	const struct unwind_memory memory = {.window = (uint8_t *)stack,
					     .window_size = copied_words * 8,
					     .window_addr = STACK,
					     .fetch = fetcher};
	struct unwind_stack out;

	registers.value[ARCH_PC] = pc;
	registers.value[ARCH_SP] = STACK;
	questions = fetches = 0;
	assert_ok(unwind(workspace, &source, &registers, &memory, &out));
	return out;
}

#define assert_walk(result, expected_end, expected_count)        \
	do {                                                     \
		struct unwind_stack walked_ = (result);          \
		assert_int_equal(walked_.end, expected_end);     \
		assert_int_equal(walked_.count, expected_count); \
	} while (0)

static void set_up_recursion(size_t depth, uint64_t last)
{
	registers = (struct unwind_registers){.known = UNWIND_ALL_REGISTERS};
	for (size_t i = 0; i < depth; i++)
		stack[i] = FRAMELESS;
	stack[depth] = last;
}

TEST(only_return_addresses_lose_one)
{
	set_up_recursion(1, SIGNAL_RETURN);
	stack[2 + arch_x86_64.signal_slots[ARCH_PC]] = WITH_FRAME_POINTER;
	stack[2 + arch_x86_64.signal_slots[ARCH_SP]] = STACK + 8 * 40;
	stack[2 + arch_x86_64.signal_slots[ARCH_FP]] = STACK + 8 * 50;
	stack[51] = ENTRY;

	const struct unwind_frame expected[] = {
		{FRAMELESS, FRAME_SAMPLED, 0},	  {FRAMELESS - 1, FRAME_TABLES, 0},
		{SIGNAL_RETURN, FRAME_TABLES, 0}, {WITH_FRAME_POINTER, FRAME_INTERRUPTED, 0},
		{ENTRY - 1, FRAME_TABLES, 0},
	};
	struct unwind_stack found = walk_from(FRAMELESS, 64, NULL);
	assert_walk(found, STACK_COMPLETE, COUNT_OF(expected));
	for (size_t i = 0; i < COUNT_OF(expected); i++) {
		assert_int_equal(found.frames[i].runtime_addr, expected[i].runtime_addr);
		assert_int_equal(found.frames[i].origin, expected[i].origin);
	}
}

TEST(the_end_of_the_copy_is_told_from_other_cuts)
{
	set_up_recursion(10, ENTRY);
	assert_walk(walk_from(FRAMELESS, 11, NULL), STACK_COMPLETE, 12);
	assert_walk(walk_from(FRAMELESS, 10, NULL), STACK_CUT_COPY_ENDED, 11);
	assert_walk(walk_from(FRAMELESS, 0, NULL), STACK_CUT_COPY_ENDED, 1);
	assert_walk(walk_from(JUNK, 11, NULL), STACK_CUT_UNMAPPED, 1);

	const uint64_t junk[] = {JUNK, 0, UINT64_MAX};
	for (size_t i = 0; i < COUNT_OF(junk); i++) {
		stack[10] = junk[i];
		assert_walk(walk_from(FRAMELESS, 11, NULL), STACK_CUT_UNMAPPED, 11);
	}
	registers.value[ARCH_FP] = STACK / 2;
	assert_walk(walk_from(WITH_FRAME_POINTER, 11, fetch), STACK_CUT_UNREADABLE, 1);
	registers.known &= ~REGISTER_BIT(ARCH_FP);
	assert_walk(walk_from(WITH_FRAME_POINTER, 11, fetch), STACK_CUT_NO_REGISTER, 1);
}

TEST(a_deep_stack_takes_few_fetches)
{
	set_up_recursion(300000, ENTRY);
	assert_walk(walk_from(FRAMELESS, 100, fetch), STACK_COMPLETE, 300002);
	assert_in_range(fetches, 1, 30);

	set_up_recursion(UNWIND_MAX_FRAMES, ENTRY);
	assert_walk(walk_from(FRAMELESS, 0, fetch), STACK_CUT_TOO_DEEP, UNWIND_MAX_FRAMES);
}

TEST(frames_that_lead_in_a_circle_end)
{
	set_up_recursion(0, 0);
	registers.value[ARCH_FP] = stack[4] = STACK;
	stack[0] = STACK + 8 * 4;
	stack[1] = stack[5] = WITH_FRAME_POINTER;

	struct unwind_stack found = walk_from(WITH_FRAME_POINTER, 8, NULL);
	assert_int_equal(found.end, STACK_CUT_BAD_TABLES);
	assert_true(found.count < 200);
}

TEST(an_inferred_caller_stands_only_if_the_entry_is_reached)
{
	set_up_recursion(8, ENTRY);
	stack[0] = NO_TABLES;
	registers.value[ARCH_FP] = STACK + 8 * 4;

	struct unwind_stack found = walk_from(FRAMELESS, 9, NULL);
	assert_walk(found, STACK_COMPLETE, 6);
	assert_int_equal(found.frames[2].origin, FRAME_FRAME_POINTER);
	assert_int_equal(found.frames[3].origin, FRAME_TABLES);

	assert_walk(walk_from(FRAMELESS, 8, NULL), STACK_CUT_COPY_ENDED, 2);
	stack[8] = JUNK;
	assert_walk(walk_from(FRAMELESS, 9, NULL), STACK_CUT_NO_TABLES, 2);
	stack[5] = JUNK;
	assert_walk(walk_from(FRAMELESS, 9, NULL), STACK_CUT_NO_TABLES, 2);
	registers.value[ARCH_FP] = 0x123456789a;
	assert_walk(walk_from(FRAMELESS, 9, NULL), STACK_CUT_NO_TABLES, 2);
}

TEST(a_new_thread_has_no_caller)
{
	set_up_recursion(1, ENTRY);
	assert_walk(walk_from(AFTER_CLONE, 2, NULL), STACK_COMPLETE, 1);
	registers.value[X86_64_RAX] = 4242;
	assert_walk(walk_from(AFTER_CLONE, 2, NULL), STACK_COMPLETE, 3);
}

TEST(answers_are_kept_until_the_tag_changes)
{
	set_up_recursion(10, ENTRY);
	walk_from(FRAMELESS, 11, NULL);
	walk_from(FRAMELESS, 11, NULL);
	assert_int_equal(questions, 0);
	tag++;
	walk_from(FRAMELESS, 11, NULL);
	assert_int_equal(questions, 3);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(only_return_addresses_lose_one),
		cmocka_unit_test(the_end_of_the_copy_is_told_from_other_cuts),
		cmocka_unit_test(a_deep_stack_takes_few_fetches),
		cmocka_unit_test(frames_that_lead_in_a_circle_end),
		cmocka_unit_test(an_inferred_caller_stands_only_if_the_entry_is_reached),
		cmocka_unit_test(a_new_thread_has_no_caller),
		cmocka_unit_test(answers_are_kept_until_the_tag_changes),
	};
	assert_ok(unwind_workspace_new(&workspace));
	int failures = cmocka_run_group_tests(tests, NULL, NULL);
	unwind_workspace_free(workspace);
	return failures;
}
