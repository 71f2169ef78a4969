/* Frames that only AArch64 has: sized by SVE's vector length, too large for one instruction, and
 * set up on one path alone. Also a coroutine, and assembly that keeps its caller in a register. */
#include <arm_sve.h>
#include <string.h>
#include <ucontext.h>

#include "../../unit/programs/trap.h"
#include "spin.h"

static volatile long sink = 3;

NOINLINE static long leaf(volatile void *bytes)
{
	for (int i = 0; i < 3; i++)
		sink += bytes != NULL;
	return sink;
}

NOINLINE static long vector_local(void)
{
	svint64_t lanes = svdup_s64(sink);
	return leaf(&lanes) + svaddv(svptrue_b64(), lanes);
}

/* A function that takes a vector must preserve those of its caller. */
NOINLINE static svint64_t vector_argument(svint64_t lanes)
{
	return svadd_x(svptrue_b64(), lanes, vector_local());
}

NOINLINE static long huge_frame(void)
{
	volatile char bytes[20000];
	return leaf(bytes) + 1;
}

NOINLINE static long shrink_wrapped(long count)
{
	for (; count > 0 && count < 5; count--)
		sink++;
	if (count)
		sink += leaf(NULL) * leaf(&sink);
	for (int i = 0; i < sink % 4; i++)
		sink--;
	return count;
}

static long (*volatile indirect)(volatile void *) = leaf;

NOINLINE static long indirect_tail_call(void)
{
	leaf(NULL);
	return indirect(NULL);
}

static ucontext_t main_context, coroutine;
static char coroutine_stack[1 << 16];

NOINLINE static void run_coroutine(void)
{
	huge_frame();
	swapcontext(&coroutine, &main_context);
}

int main(void)
{
	getcontext(&coroutine);
	coroutine.uc_stack =
		(stack_t){.ss_sp = coroutine_stack, .ss_size = sizeof(coroutine_stack)};
	makecontext(&coroutine, run_coroutine, 0);
	TRAP();
	sink += svaddv(svptrue_b64(), vector_argument(svdup_s64(1)));
	sink += huge_frame() + shrink_wrapped(3) + shrink_wrapped(9) + indirect_tail_call();
	sink += *(char *)rawmemchr(coroutine_stack + (sink & 1), 0);
#ifdef COROUTINE
	swapcontext(&main_context, &coroutine);
#endif
	TRAP();
	return 0;
}
