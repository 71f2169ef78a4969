/* A function's machine code, with the cost and the source line of each instruction. It needs the
 * very binary that ran, and Capstone, which is loaded only now. */
#pragma once

#include "analysis/annotate/annotation.h"
#include "symbols/settings/settings.h"

struct instruction_row {
	uint64_t address;
	uint64_t self, total;
	const char *text;
	const char *file;    // of the function's own source that it comes from; or NULL
	uint32_t line;	     // likewise, or 0
	const char *inlined; // the function that is inlined there, if it comes from one
	const char *host;    // where a stretch of code begins: the function that holds it
};

struct disassembly {
	VEC(struct instruction_row) rows;
	struct arena texts;
};

/* Covers each stretch of code that has samples of the function. Of a function that it is inlined
 * in, only its own instructions are listed. `out` must be zeroed. */
struct error *disassemble(const struct profile *profile, const struct group *function,
			  const struct annotation *annotation,
			  const struct symbol_settings *settings, struct disassembly *out);
void disassembly_fini(struct disassembly *disassembly);
