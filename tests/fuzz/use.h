/* Reads all that an answer points to, so that the sanitizers see a bad pointer or a missing NUL. */
#pragma once

#include "dwarf/function.h"
#include "symbols/names/demangle.h"
#include "symbols/provider.h"

static volatile uint64_t use_sink;

static inline void use_text(const char *text)
{
	use_sink = text ? strlen(text) : 0;
}

static inline void use_md5(const uint8_t *md5)
{
	use_sink = md5 ? md5[0] + md5[15] : 0;
}

static inline void use_function(const struct dwarf_function *function)
{
	use_text(function->name);
	use_text(function->linkage_name);
	use_text(function->qualified_name);
	use_text(function->decl_file);
	use_md5(function->decl_md5);
}

static inline void use_answer(const struct symbol_answer *answer)
{
	SCOPED(buffer_fini) struct buffer demangled = {0};
	for (uint32_t i = 0; i < answer->frame_count; i++) {
		const struct symbol_frame *frame = &answer->frames[i];
		use_text(frame->name);
		use_text(frame->file);
		use_text(frame->decl_file);
		use_md5(frame->file_md5);
		if (symbol_frame_is_named(frame))
			demangle_symbol(frame->linkage_name ?: frame->name, &demangled);
	}
	for (uint32_t i = 0; i < answer->symbol_count; i++)
		use_text(answer->symbols[i].name);
}
