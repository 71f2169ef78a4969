#include "base/stack_kinds.h"

#include "base/macros.h"

static const struct {
	const char *name, *advice;
} ends[] = {
	[STACK_COMPLETE] = {"complete", ""},
	[STACK_CUT_COPY_ENDED] = {"stack deeper than the copy", "record with --sampler preempt"},
	[STACK_CUT_NO_TABLES] =
		{"no unwind tables",
		 "build with -fasynchronous-unwind-tables, or install the debug file"},
	[STACK_CUT_BAD_TABLES] = {"bad unwind tables", "check the code's CFI directives"},
	[STACK_CUT_UNMAPPED] = {"unmapped address", "check the CFI directives of the last frame"},
	[STACK_CUT_UNREADABLE] = {"unreadable stack", "the thread was exiting or switching stacks"},
	[STACK_CUT_NO_REGISTER] = {"register unknown", "record with --sampler stop"},
	[STACK_CUT_32_BIT] = {"32-bit", "only 64-bit processes are unwound"},
	[STACK_CUT_TOO_DEEP] = {"too deep", "the stack is past the limit on frames"},
	[STACK_CUT_NO_USER_STATE] = {"no user stack",
				     "the kernel was starting or ending a process"},
	[STACK_CUT_NO_FILE] = {"file unreadable", "keep the file readable while recording"},
	[STACK_CUT_NOT_RECORDED] = {"callers not recorded", "record with call stacks"},
	[STACK_CUT_DAMAGED] = {"profile damaged", "part of the profile's file could not be read"},
	[STACK_CUT_CHAIN_ENDED] = {"frame pointers ended",
				   "record with Sonde, or with 'perf record --call-graph dwarf'"},
	[STACK_CUT_SWITCHING] = {"switching stacks",
				 "the thread was between two fibers, or jumping to a handler"},
};

const char *stack_end_name(enum stack_end end)
{
	return end < COUNT_OF(ends) ? ends[end].name : "unknown reason";
}

const char *stack_end_advice(enum stack_end end)
{
	return end < COUNT_OF(ends) ? ends[end].advice : "a newer Sonde knows this reason";
}
