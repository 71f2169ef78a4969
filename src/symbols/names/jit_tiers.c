#include "symbols/names/jit_tiers.h"

#include "base/text/piece.h"

/* V8 writes KIND:MARKname. Older versions have several kinds for one function. */
static bool drop_v8_mark(struct bytes name, struct buffer *out)
{
	static const char *const kinds[][2] = {
		{"JS:", "JS:"},	      {"LazyCompile:", "JS:"}, {"InterpretedFunction:", "JS:"},
		{"Function:", "JS:"}, {"Script:", "Script:"},  {"Eval:", "Eval:"},
	};
	for (size_t i = 0; i < COUNT_OF(kinds); i++) {
		struct bytes rest = name;
		if (!piece_take_prefix(&rest, kinds[i][0]))
			continue;
		if (piece_take_prefix(&rest, ":")) // a scope of C++
			return false;
		if (rest.size && strchr("~^+*", rest.data[0])) {
			rest = piece_between(rest.data + 1, piece_end(rest));
			piece_take_prefix(&rest, "'"); // specialized for one closure
		}
		if (!piece_take_suffix(&rest, "-liftoff")) // WebAssembly's
			piece_take_suffix(&rest, "-turbofan");
		buffer_put_text(out, kinds[i][1]);
		buffer_put(out, rest.data, rest.size);
		return true;
	}
	return false;
}

static bool drop_suffix(struct bytes name, struct buffer *out)
{
	// .NET's, then those that async-profiler puts on Java's methods.
	static const char *const tiers[] = {
		"[QuickJitted]",
		"[MinOptJitted]",
		"[Optimized]",
		"[OptimizedTier1]",
		"[OptimizedTier1OSR]",
		"[InstrumentedTier]",
		"[InstrumentedTierOptimized]",
		"[Tier0]",
		"[Tier1]",
		"[Tier-0]",
		"[Tier-1]",
		"[PreJIT]",
		"[ReadyToRun]",
		"_[0]",
		"_[1]",
		"_[i]",
		"_[j]",
	};
	if (!name.size || name.data[name.size - 1] != ']')
		return false;
	for (size_t i = 0; i < COUNT_OF(tiers); i++) {
		if (name.size > strlen(tiers[i]) && piece_take_suffix(&name, tiers[i])) {
			buffer_put(out, name.data, name.size);
			return true;
		}
	}
	return false;
}

bool jit_tier_drop(const char *name, struct buffer *out)
{
	struct bytes text = text_bytes(name);
	return drop_v8_mark(text, out) || drop_suffix(text, out);
}
