/* A jitdump that arrives in two parts, with a look-up at both ends of each piece of its code and
 * in that piece's unwind data. */
#include "dwarf/cfi.h"
#include "entry.h"
#include "symbols/providers/jit_history.h"
#include "unwind/row.h"
#include "use.h"

static void use_unwind_data(const struct jit_piece *piece)
{
	AUTO(cfi_table_free) struct cfi_table *table = NULL;
	struct cfi_sections sections = {.format = CFI_EH_FRAME,
					.address_size = 8,
					.frames = piece->eh_frame,
					.frames_addr = roundup(piece->end, 8)};
	struct cfi_fde fde;
	error_free(cfi_table_new(&sections, &table));
	if (cfi_find_fde(table, piece->end - 1, &fde))
		rule_from_fde(&arch_x86_64, &fde, piece->end - 1);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	SCOPED(jit_history_fini) struct jit_history history = {0};
	struct bytes dump = {data, size};

	error_free(jit_history_read(&history, bytes_slice(dump, 0, size / 2), 0));
	error_free(jit_history_read(
		&history, bytes_slice(dump, history.bytes_read, size - history.bytes_read), 1));
	vec_each(piece, &history.pieces) {
		uint32_t found = jit_history_find(&history, piece->start, piece->born);
		if (found == NO_INDEX)
			continue;
		struct symbol_frame frame = jit_history_describe(&history, found, piece->end - 1);
		use_text(frame.linkage_name);
		use_text(frame.file);
		use_unwind_data(piece);
	}
	return 0;
}
