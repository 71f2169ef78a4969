#include "symbols/names/aliases.h"

#include "base/text/text.h"

/* Thousands of names can be the tails of one long string, so only their beginnings are compared. */
enum { COMPARED_LENGTH = 1024 };

/* The lower, the better. */
struct name_rank {
	bool is_old_version; // as "cfree@GLIBC_2.2.5"; the version in use is written with "@@"
	size_t leading_underscores, length;
};

static struct name_rank rank_name(const char *name)
{
	size_t length = strnlen(name, COMPARED_LENGTH);
	const char *at = memchr(name, '@', length);
	struct name_rank rank = {at && at[1] != '@', 0, at ? (size_t)(at - name) : length};
	while (rank.leading_underscores < length && name[rank.leading_underscores] == '_')
		rank.leading_underscores++;
	if (rank.leading_underscores && (length == COMPARED_LENGTH || demangle_applies(name)))
		rank.leading_underscores = 0;
	return rank;
}

int aliases_compare(const struct symbol *a, const struct symbol *b)
{
	struct name_rank rank_a = rank_name(a->name), rank_b = rank_name(b->name);
	return COMPARE(a->binding == BINDING_LOCAL, b->binding == BINDING_LOCAL)
	    ?: COMPARE(rank_a.is_old_version, rank_b.is_old_version)
	    ?: COMPARE(rank_a.leading_underscores, rank_b.leading_underscores)
	    ?: COMPARE(a->binding, b->binding)
	    ?: COMPARE(rank_a.length, rank_b.length)
	    ?: strncmp(a->name, b->name, COMPARED_LENGTH);
}

void aliases_prefer_public(struct symbol_answer *answer)
{
	struct symbol_frame *outermost = &answer->frames[answer->frame_count - 1];
	if (answer->symbol_count < 2 || !outermost->name || outermost->name[0] != '_')
		return;
	const struct symbol *best = answer->symbols;
	if (best->binding != BINDING_LOCAL && memmem(outermost->name, strlen(outermost->name),
						     best->name, strcspn(best->name, "@"))) {
		outermost->name = outermost->demangled = NULL;
		outermost->linkage_name = best->name;
	}
}

/* In C, a weak or reserved name, or one that holds the other, is how aliases are written. */
static bool is_other_function(const struct symbol *symbol, const char *name, const char *shown)
{
	if (demangle_applies(symbol->name))
		return true;
	return symbol->binding != BINDING_WEAK && name[0] != '_' && !strstr(name, shown) &&
	       !strstr(shown, name);
}

static bool is_listed(const struct aliases *aliases, const char *name)
{
	for (uint32_t i = 0; i < aliases->count; i++)
		if (text_equal(aliases->names[i], name))
			return true;
	return false;
}

void aliases_list(const struct symbol_answer *answer, struct name_cache *names, struct aliases *out)
{
	out->count = 0;
	out->folded = false;
	if (answer->symbol_count < 2)
		return;
	const char *shown = name_cache_frame(names, &answer->frames[answer->frame_count - 1]);
	const char *best = name_cache_symbol(names, answer->symbols->name);
	for (uint32_t i = 0; i < MIN(answer->symbol_count, MAX_ALIASES); i++) {
		const struct symbol *symbol = &answer->symbols[i];
		const char *name = name_cache_symbol(names, symbol->name);
		out->folded |= !text_equal(name, best) && is_other_function(symbol, name, best);
		if (!text_equal(name, shown) && !is_listed(out, name))
			out->names[out->count++] = name;
	}
}
