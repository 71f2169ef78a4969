/* Real programs, unwound at every instruction that they run. */
#include <stdio.h>

#include "base/text/text.h"
#include "check.h"
#include "stepper.h"

#define NO_TABLES "-fno-asynchronous-unwind-tables -fno-unwind-tables"

static char program[] = "/tmp/sonde-stepped-XXXXXX";

static int make_program_name(__attribute__((unused)) void **state)
{
	return close(mkstemp(program));
}

static int remove_program(__attribute__((unused)) void **state)
{
	return unlink(program);
}

static void build(const char *source, const char *compiler)
{
	char command[4096];

	snprintf(command, sizeof(command), "%s '%s/tests/unit/programs/%s' -o %s", compiler,
		 SOURCE_DIR, source, program);
	print_message("%s\n", compiler);
	int status = system(command);
	if (WEXITSTATUS(status) == 127) {
		print_message("that compiler is not installed\n");
		skip();
	}
	assert_int_equal(status, 0);
}

static struct stepper_counts step(enum stepper_input input)
{
	struct stepper_counts counts = stepper_run((char *[]){program, "traps", NULL}, input, true);

	assert_true(counts.steps > (input == STEPPER_BLOCKED ? 30 : 1000));
	assert_int_equal(counts.wrong, 0);
	return counts;
}

static void assert_certain_everywhere(const char *compiler)
{
	build("frame_shapes.c", compiler);
	struct stepper_counts counts = step(STEPPER_COPY);
	assert_int_equal(counts.cut, 0);
	assert_int_equal(counts.inferred, 0);
}

static void require_capstone(void)
{
#ifndef HAVE_CAPSTONE
	print_message("built without Capstone\n");
	skip();
#endif
}

TEST(every_compiler_and_linker_gives_certain_stacks)
{
	assert_certain_everywhere("gcc -O0");
	assert_certain_everywhere("gcc -O2 -fstack-clash-protection -fcf-protection -Wl,-z,ibtplt");
	assert_certain_everywhere("gcc -O2 -fno-omit-frame-pointer -no-pie -fuse-ld=gold");
	assert_certain_everywhere("gcc -O2 -static");
	assert_certain_everywhere("gcc -O2 -fuse-ld=mold");
	assert_certain_everywhere("clang -O2 -fuse-ld=lld");
}

TEST(debug_frame_serves_as_well_as_eh_frame)
{
	assert_certain_everywhere("gcc -O2 -g " NO_TABLES);
	assert_certain_everywhere("clang -O2 -g -gdwarf64 -gz -fuse-ld=lld " NO_TABLES);
}

TEST(tables_without_their_index_are_found)
{
	assert_certain_everywhere("gcc -O2 -Wl,--no-eh-frame-hdr");
}

TEST(a_process_is_whole_from_exec_to_exit)
{
	require_capstone(); // for _init, _fini and crtstuff
	build("frame_shapes.c", "gcc -O2");
	struct stepper_counts counts = stepper_run((char *[]){program, NULL}, STEPPER_COPY, false);
	assert_true(counts.steps > 20000);
	assert_int_equal(counts.wrong, 0);
	assert_int_equal(counts.cut, 0);
	assert_in_range(counts.inferred, 1, 300);
}

TEST(the_parent_of_a_thread_keeps_its_callers)
{
	build("thread_starts.c", "gcc -O2 -pthread");
	struct stepper_counts counts = step(STEPPER_COPY);
	assert_int_equal(counts.cut + counts.inferred, 0);
}

/* This tuning saves registers under the stack pointer, where no copy reaches. */
TEST(registers_in_the_red_zone_are_fetched)
{
	build("frame_shapes.c", "gcc -O2 -mtune=k8");
	step(STEPPER_COPY);
	assert_int_equal(step(STEPPER_FETCH).cut, 0);
}

TEST(a_blocked_thread_needs_no_frame_pointer)
{
	require_capstone();
	const char *compilers[] = {"gcc -O0", "clang -O2 -fno-omit-frame-pointer",
				   "gcc -O2 -fstack-clash-protection"};

	for (size_t i = 0; i < COUNT_OF(compilers); i++) {
		build("frame_shapes.c", compilers[i]);
		struct stepper_counts counts = step(STEPPER_BLOCKED);
		assert_int_equal(counts.cut, 0);
		assert_true(counts.inferred > 10);
	}
}

static void assert_mostly_inferred(const char *compiler)
{
	require_capstone();
	build("frame_shapes.c", compiler);
	struct stepper_counts counts = step(STEPPER_COPY);
	assert_true(counts.inferred > counts.steps * 0.95);
	assert_int_equal(counts.inferred + counts.cut, counts.steps);
}

TEST(code_without_tables_is_inferred_and_never_wrong)
{
	assert_mostly_inferred("gcc -O2 " NO_TABLES);
	assert_mostly_inferred("gcc -O2 -s " NO_TABLES);
	assert_mostly_inferred("gcc -O0 -s " NO_TABLES);
	assert_mostly_inferred("clang -O2 -s " NO_TABLES);
}

TEST(assembly_that_realigns_its_stack_is_inferred)
{
	require_capstone();
	build("realigned_assembly.c", "gcc -O2 -s");
	struct stepper_counts counts = step(STEPPER_COPY);
	assert_int_equal(counts.cut, 0);
	assert_true(counts.inferred > counts.steps * 0.8);
}

TEST(musl_which_has_no_tables_is_inferred)
{
	assert_mostly_inferred("musl-gcc -O2");
	assert_mostly_inferred("musl-gcc -O2 -static -s");
}

static struct stepper_counts step_program(const char *source, const char *compiler)
{
	require_capstone();
	build(source, compiler);
	return step(STEPPER_COPY);
}

TEST(no_frame_is_invented_while_an_exception_is_delivered)
{
	const char *compilers[] = {"g++ -O2 -Wl,-z,now", "g++ -O0 -static"};

	for (size_t i = 0; i < COUNT_OF(compilers); i++) {
		struct stepper_counts counts = step_program("throws.cc", compilers[i]);
		assert_int_equal(counts.cut, counts.switching);
		assert_in_range(counts.cut, 1, counts.steps / 20);
	}
}

TEST(llvms_unwinder_invents_no_frame_either)
{
	struct stepper_counts counts =
		step_program("throws.cc", "g++ -O2 -Wl,-z,now,--no-as-needed -l:libunwind.so.1");
	assert_in_range(counts.cut, 0, counts.steps / 100);
}

TEST(longjmp_is_not_called_by_its_target)
{
	const char *compilers[] = {"gcc -O2", "gcc -O2 -D_FORTIFY_SOURCE=2", "musl-gcc -O2"};

	for (size_t i = 0; i < COUNT_OF(compilers); i++) {
		struct stepper_counts counts = step_program("long_jumps.c", compilers[i]);
		assert_in_range(counts.cut, 0, counts.steps / 10);
	}
}

/* Only the switches themselves may be cut, and they are a small part of the program. */
static void assert_fibers_complete(const char *compiler)
{
	struct stepper_counts counts = step_program("fibers.c", compiler);
	assert_in_range(counts.cut, 0, counts.steps / 20);
	assert_in_range(step(STEPPER_FETCH).cut, 0, counts.cut);
}

TEST(a_fiber_is_complete_at_its_entry)
{
	assert_fibers_complete("gcc -O2 -DUCONTEXT");
	assert_fibers_complete("gcc -O2 -DBOOST -Wl,--no-as-needed -l:libboost_context.so.1.74.0");
	assert_fibers_complete("gcc -O2 -s -DMARK=0");
	assert_fibers_complete("clang -O0 -DMARK=0xdeaddeaddeaddead -DEMPTY_TABLES");
	assert_fibers_complete("gcc -O2 -DMARK=0 " NO_TABLES);
	assert_fibers_complete("gcc -O2 -s -DMARK=finish");
	assert_fibers_complete("gcc -O2 -DSTARTER");
	assert_fibers_complete("gcc -O2 -s -DSTARTER -DEMPTY_TABLES");
	assert_fibers_complete("gcc -O2 -DTRAMPOLINE");
	assert_fibers_complete("gcc -O2 -s -DTRAMPOLINE");
	assert_fibers_complete("gcc -O2 -s -DTRAMPOLINE -DEMPTY_TABLES");
}

TEST(what_only_looks_like_a_fibers_entry_stays_cut)
{
	assert_true(step_program("false_entries.c", "gcc -O2 -fno-omit-frame-pointer").cut > 1000);
	assert_true(step_program("false_entries.c", "gcc -O0 -s").cut > 1000);
}

TEST(a_trap_of_hotspot_is_not_followed_into_the_next_stub)
{
	struct stepper_counts counts = step_program("hotspot_method.c", "gcc -O2");
	assert_int_equal(counts.cut, 0);
	assert_true(counts.inferred > 1000);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_compiler_and_linker_gives_certain_stacks),
		cmocka_unit_test(debug_frame_serves_as_well_as_eh_frame),
		cmocka_unit_test(tables_without_their_index_are_found),
		cmocka_unit_test(a_process_is_whole_from_exec_to_exit),
		cmocka_unit_test(the_parent_of_a_thread_keeps_its_callers),
		cmocka_unit_test(registers_in_the_red_zone_are_fetched),
		cmocka_unit_test(a_blocked_thread_needs_no_frame_pointer),
		cmocka_unit_test(code_without_tables_is_inferred_and_never_wrong),
		cmocka_unit_test(assembly_that_realigns_its_stack_is_inferred),
		cmocka_unit_test(musl_which_has_no_tables_is_inferred),
		cmocka_unit_test(no_frame_is_invented_while_an_exception_is_delivered),
		cmocka_unit_test(llvms_unwinder_invents_no_frame_either),
		cmocka_unit_test(longjmp_is_not_called_by_its_target),
		cmocka_unit_test(a_fiber_is_complete_at_its_entry),
		cmocka_unit_test(what_only_looks_like_a_fibers_entry_stays_cut),
		cmocka_unit_test(a_trap_of_hotspot_is_not_followed_into_the_next_stub),
	};
	return cmocka_run_group_tests(tests, make_program_name, remove_program);
}
