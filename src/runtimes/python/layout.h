/* Where one build of CPython keeps the fields that we read. The names follow its own. */
#pragma once

#include <stdbool.h>

#include "base/bytes.h"

struct python_offsets {
	uint16_t interpreters_head;				// of the runtime
	uint16_t interpreter_next, threads_head;		// of an interpreter
	uint16_t thread_next, thread_id, current_frame, cframe; // of a thread
	uint16_t cframe_current_frame, cframe_previous;
	uint16_t previous, executable, instruction, owner, tlbc_index;	     // of a frame
	uint16_t filename, qualname, linetable, firstlineno, bytecode, tlbc; // of a code object
	uint16_t ob_type, ob_size, tp_name;
	uint16_t bytes_data;
	uint16_t unicode_state, unicode_length, ascii_size;
};

struct python_layout {
	struct python_offsets at;
	unsigned minor;		     // of the version
	unsigned unicode_kind_shift; // in its state
	unsigned compact_size;	     // of the head of a string that is not ASCII
};

/* `runtime` is _PyRuntime as the file holds it. False for a version that we do not know. */
bool python_layout_find(unsigned minor, struct bytes runtime, struct python_layout *out);
