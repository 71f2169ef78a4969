#include "symbols/names/fuller_names.h"

#include "base/text/text.h"
#include "symbols/names/aliases.h"

/* Of functions that were folded into one, the first whose symbol spells the frame's name. */
static const char *choose_symbol(const struct symbol_answer *found, const char *name)
{
	char bare[MAX_MANGLED] = "";
	if (found->symbol_count > 1) {
		size_t length = MIN(strcspn(name, "<"), sizeof(bare) - 1), start = length;
		while (start && !strchr(":~", name[start - 1]))
			start--;
		if (!text_starts_with(name + start, "operator"))
			memcpy(bare, name + start, length - start);
	}
	for (uint32_t i = 0; i < MIN(found->symbol_count, MAX_ALIASES); i++) {
		const char *symbol = found->symbols[i].name;
		if (symbol[0] == '_' && symbol[1] == 'Z' && (!*bare || strstr(symbol, bare)))
			return symbol;
	}
	return NULL;
}

void fuller_names_take(struct symbol_answer *answer, struct provider *symbols)
{
	struct symbol_answer found;
	for (uint32_t i = 0; i < answer->frame_count; i++) {
		struct symbol_frame *frame = &answer->frames[i];
		if (frame->code_addr && frame->name &&
		    provider_lookup(symbols, frame->code_addr, 0, &found) &&
		    found.start == frame->code_addr)
			frame->linkage_name = choose_symbol(&found, frame->name);
	}
}
