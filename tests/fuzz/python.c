/* The memory of a Python process. The first byte chooses a version, and the second whether the
 * native stack is cut. The rest repeats through all addresses but the first page, and begins with
 * _PyRuntime. */
#include "runtimes/python/python.h"
#include "entry.h"
#include "runtimes/scripts/script_walk.h"
#include "use.h"

enum { FIRST_ADDR = 4096, FRAME_SIZE = 256, CODE_ADDR = 1 << 20 };

static struct bytes contents;

static size_t read_contents(uint32_t tid, const struct iovec *ranges, size_t count, void *buffer,
			    size_t size)
{
	(void)tid;
	size_t done = 0;
	for (size_t i = 0; i < count && (uintptr_t)ranges[i].iov_base >= FIRST_ADDR; i++)
		for (size_t at = 0; at < ranges[i].iov_len && done < size; at++)
			((uint8_t *)buffer)[done++] =
				contents.data[((uintptr_t)ranges[i].iov_base + at - FIRST_ADDR) %
					      contents.size];
	return done;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	if (size < 3)
		return 0;
	contents = (struct bytes){data + 2, size - 2};
	SCOPED(script_functions_fini) struct script_functions functions = {0};
	struct python python = {.base = {.ops = &python_ops,
					 .evaluator = {CODE_ADDR, CODE_ADDR + 1},
					 .code = {CODE_ADDR, CODE_ADDR + 2},
					 .functions = &functions},
				.state_elf_addr = FIRST_ADDR};
	AUTO(free) struct script_walk *walk = calloc(1, sizeof(*walk));
	if (!walk || !python_layout_find(data[0], contents, &python.layout))
		return 0;
	walk->memory.read = read_contents;
	struct unwind_frame frames[8];
	for (uint32_t i = 0; i < COUNT_OF(frames); i++)
		frames[i] = (struct unwind_frame){CODE_ADDR + (i != 3), FRAME_TABLES,
						  FIRST_ADDR + i * FRAME_SIZE};
	// The second sample meets what the first has cached.
	for (int round = 0; round < 2; round++) {
		struct unwind_stack stack = {.frames = frames,
					     .count = COUNT_OF(frames),
					     .end = data[1] & 1 ? STACK_CUT_NO_TABLES
								: STACK_COMPLETE};
		error_free(script_walk_extend(
			walk, &(struct address_space){.interpreter = &python.base}, 1, &stack));
		for (size_t i = 0; i < stack.count; i++)
			if (stack.frames[i].origin == FRAME_SCRIPT)
				use_text(script_functions_get(
						 &functions, script_frame_function(stack.frames[i]))
						 .name);
	}
	script_walk_fini(walk);
	return 0;
}
