/* A jitdump, with a look-up at both ends of each piece of its code. */
#include "symbols/jit_history.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	SCOPED(jit_history_fini) struct jit_history history = {0};

	error_free(jit_history_read(&history, (struct bytes){data, size}, 0));
	vec_each(piece, &history.pieces) {
		uint32_t found = jit_history_find(&history, piece->start, piece->born);
		if (found != NO_INDEX)
			jit_history_describe(&history, found, piece->end - 1);
	}
	return 0;
}
