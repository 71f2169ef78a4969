#include "runtimes/python/layout.h"

#include "base/io/cursor.h"
#include "base/macros.h"

enum { OLDEST = 10, FIRST_WITH_TABLE = 13, NEWEST = 15 };

#define OLD_OBJECTS                                                                     \
	.thread_next = 8, .ob_type = 8, .ob_size = 16, .tp_name = 24, .bytes_data = 32, \
	.unicode_state = 32, .unicode_length = 16

/* Up to 3.12 these are offsets, from each version's headers. Later builds begin _PyRuntime with a
 * table of their offsets, _Py_DebugOffsets, and these are the numbers of its words. */
// clang-format off
static const struct python_offsets known[] = {
	[10 - OLDEST] = {
		.interpreters_head = 32, .threads_head = 8,
		.thread_id = 176, .current_frame = 24, .cframe = 48, .cframe_previous = 8,
		.previous = 24, .executable = 32, .instruction = 96,
		.filename = 104, .qualname = 112, .linetable = 120, .firstlineno = 40,
		.ascii_size = 48, OLD_OBJECTS},
	[11 - OLDEST] = {
		.interpreters_head = 40, .threads_head = 16,
		.thread_id = 152, .cframe = 56, .cframe_current_frame = 8, .cframe_previous = 16,
		.previous = 48, .executable = 32, .instruction = 56, .owner = 69,
		.filename = 112, .qualname = 128, .linetable = 136, .firstlineno = 72, .bytecode = 184,
		.ascii_size = 48, OLD_OBJECTS},
	[12 - OLDEST] = {
		.interpreters_head = 40, .threads_head = 72,
		.thread_id = 136, .cframe = 56, .cframe_current_frame = 0,
		.previous = 8, .executable = 0, .instruction = 56, .owner = 70,
		.filename = 112, .qualname = 128, .linetable = 136, .firstlineno = 68, .bytecode = 192,
		.ascii_size = 40, OLD_OBJECTS},
	[13 - OLDEST] = {
		.interpreters_head = 5, .interpreter_next = 8, .threads_head = 9,
		.thread_next = 21, .thread_id = 24, .current_frame = 23,
		.previous = 29, .executable = 30, .instruction = 31, .owner = 33,
		.filename = 35, .qualname = 37, .linetable = 38, .firstlineno = 39, .bytecode = 43,
		.ob_type = 45, .tp_name = 47, .ob_size = 65, .bytes_data = 66,
		.unicode_state = 68, .unicode_length = 69, .ascii_size = 70},
	[14 - OLDEST] = {
		.interpreters_head = 5, .interpreter_next = 8, .threads_head = 9,
		.thread_next = 24, .thread_id = 27, .current_frame = 26,
		.previous = 32, .executable = 33, .instruction = 34, .owner = 36, .tlbc_index = 38,
		.filename = 40, .qualname = 42, .linetable = 43, .firstlineno = 44, .bytecode = 48,
		.tlbc = 49, .ob_type = 51, .tp_name = 53, .ob_size = 75, .bytes_data = 76,
		.unicode_state = 78, .unicode_length = 79, .ascii_size = 80},
	[15 - OLDEST] = {
		.interpreters_head = 5, .interpreter_next = 8, .threads_head = 9,
		.thread_next = 24, .thread_id = 30, .current_frame = 26,
		.previous = 40, .executable = 41, .instruction = 42, .owner = 44, .tlbc_index = 46,
		.filename = 48, .qualname = 50, .linetable = 51, .firstlineno = 52, .bytecode = 56,
		.tlbc = 57, .ob_type = 59, .tp_name = 61, .ob_size = 87, .bytes_data = 88,
		.unicode_state = 90, .unicode_length = 91, .ascii_size = 92},
};
// clang-format on

/* Replaces the number of each word by the offset that it holds. */
static bool read_table(struct bytes runtime, struct python_layout *layout)
{
	static const char cookie[8] = {'x', 'd', 'e', 'b', 'u', 'g', 'p', 'y'};
	struct cursor head = cursor_over(runtime);
	const uint8_t *first = cursor_skip(&head, sizeof(cookie));
	uint64_t version = cursor_le64(&head), is_free_threaded = cursor_le64(&head);
	if (head.failed || memcmp(first, cookie, sizeof(cookie)) != 0 ||
	    (version >> 16 & 0xff) != layout->minor)
		return false;
	// From 3.14, these builds give the field before the kind a whole byte.
	if (is_free_threaded && layout->minor > FIRST_WITH_TABLE)
		layout->unicode_kind_shift = 8;

	uint16_t fields[sizeof(layout->at) / sizeof(uint16_t)];
	memcpy(fields, &layout->at, sizeof(fields));
	for (size_t i = 0; i < COUNT_OF(fields); i++) {
		struct cursor word = cursor_at(runtime, fields[i] * sizeof(uint64_t));
		uint64_t offset = fields[i] ? cursor_le64(&word) : 0;
		if (word.failed || offset > UINT16_MAX)
			return false;
		fields[i] = offset;
	}
	memcpy(&layout->at, fields, sizeof(fields));
	return true;
}

bool python_layout_find(unsigned minor, struct bytes runtime, struct python_layout *out)
{
	if (minor < OLDEST || minor > NEWEST)
		return false;
	*out = (struct python_layout){
		.at = known[minor - OLDEST], .minor = minor, .unicode_kind_shift = 2};
	if (minor >= FIRST_WITH_TABLE && !read_table(runtime, out))
		return false;
	out->compact_size = out->at.ascii_size + (minor < 12 ? 3 : 2) * sizeof(uint64_t);
	return true;
}
