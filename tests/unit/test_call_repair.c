/* Which stops of a traced thread are taken for a transfer that was cut short. */
#include <sys/syscall.h>
#include <unistd.h>

#include "check.h"
#include "sampling/ptrace/call_repair.h"

// On AArch64 the kernel itself says that such a thread is in no call.
#ifdef __x86_64__

enum { AFTER_CALL = 0x1002 };

/* Both the number of write and its result here are 1. */
static enum call_state state_after_stop_at(uint64_t address)
{
	int ends[2];
	assert_int_equal(pipe(ends), 0);
	register_set registers = {.orig_rax = SYS_write,
				  .rax = 1,
				  .rdi = ends[1],
				  .rdx = 100,
				  .rcx = AFTER_CALL,
				  .rip = address};
	struct call_repair repair = {0};
	call_repair_at_stop(&repair, getpid(), &registers, 1);
	close(ends[0]);
	close(ends[1]);
	return repair.state;
}

TEST(a_call_that_the_kernel_is_restarting_has_no_result)
{
	assert_int_equal(state_after_stop_at(AFTER_CALL), CALL_FINISHING);
	assert_int_equal(state_after_stop_at(AFTER_CALL - HOST_SYSCALL_SIZE), CALL_LEFT_ALONE);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_call_that_the_kernel_is_restarting_has_no_result),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}

#else

int main(void)
{
	return 0;
}

#endif
