#include "symbols/providers/symbol_table.h"

#include "base/containers/huge_pages.h"
#include "base/containers/sort.h"
#include "symbols/names/aliases.h"

/* From `start` up to the next segment, the innermost symbol is this one or none. */
struct segment {
	uint64_t start;
	uint32_t symbol, alias_count; // its aliases follow it
};

struct symbol_table {
	struct provider provider;
	struct provider_ops ops;
	struct symbol_list list;
	VEC(struct segment) segments;
};

void symbol_list_fini(struct symbol_list *list)
{
	vec_fini(&list->symbols);
	arena_fini(&list->names);
	free(TAKE(list->text));
}

bool symbol_list_reserve(struct symbol_list *list, size_t count)
{
	list->symbols.items =
		count < NO_INDEX ? huge_pages_malloc(count * sizeof(struct symbol)) : NULL;
	list->symbols.capacity = list->symbols.items ? count : 0;
	return list->symbols.items;
}

static bool is_sized(const struct symbol *symbol)
{
	return !(symbol->flags & SYMBOL_UNSIZED);
}

/* For symbols with one start: outer before inner, and of aliases the preferred one first. */
static int compare_nesting(const void *left, const void *right)
{
	const struct symbol *a = left, *b = right;
	return COMPARE(b->end, a->end) ?: aliases_compare(a, b);
}

/* Moves those of `group`, which share a start, that can ever answer to `kept`, which may be the
 * same place or an earlier one. Returns how many they are. */
static uint32_t keep_from_group(const struct symbol *group, uint32_t count, bool inside_sized,
				enum same_address same_address, struct symbol *kept)
{
	for (uint32_t i = 0; i < count; i++)
		inside_sized |= is_sized(&group[i]);

	uint32_t kept_count = 0;
	for (uint32_t i = 0; i < count; i++) {
		if (inside_sized && !is_sized(&group[i]))
			continue;
		if (same_address == SAME_ADDRESS_LATER_WINS)
			kept_count = 0;
		kept[kept_count++] = group[i];
	}
	if (kept_count > 1)
		qsort(kept, kept_count, sizeof(*kept), compare_nesting);
	return kept_count;
}

/* Drops what is replaced or is a label inside a function, and gives the rest their ends. */
static void settle_symbols(struct symbol_list *list, enum same_address same_address)
{
	struct symbol *symbols = list->symbols.items;
	uint32_t count = list->symbols.count, kept = 0;
	uint64_t sized_until = 0;
	for (uint32_t first = 0, next = 0; first < count; first = next) {
		uint64_t start = symbols[first].start;
		while (next < count && symbols[next].start == start)
			next++;
		uint32_t added = keep_from_group(symbols + first, next - first, start < sized_until,
						 same_address, symbols + kept);
		for (; added; added--) {
			struct symbol *symbol = &symbols[kept++];
			if (is_sized(symbol))
				sized_until = MAX(sized_until, symbol->end);
			else if (next < count)
				symbol->end = MIN(symbol->end, symbols[next].start);
			else if (symbol->end == UINT64_MAX)
				symbol->end = start + 1;
		}
	}
	list->symbols.count = kept;
}

static uint32_t count_aliases(const struct symbol *symbols, uint32_t count)
{
	uint32_t same = 1;
	while (same < count && symbols[same].start == symbols->start &&
	       symbols[same].end == symbols->end)
		same++;
	return same - 1;
}

/* Sweeps upward with a stack of the symbols that have begun. When the top one ends, the next
 * that is still open resumes. */
static bool flatten(struct symbol_table *table)
{
	const struct symbol *symbols = table->list.symbols.items;
	uint32_t count = table->list.symbols.count;
	SCOPED(vec_fini) VEC(struct segment) open = {0};
	table->segments.items = huge_pages_malloc(count * sizeof(struct segment));
	table->segments.capacity = count;
	if (!table->segments.items)
		return false;

	for (uint32_t i = 0; i < count;) {
		struct segment own = {symbols[i].start, i, count_aliases(symbols + i, count - i)};
		if (!vec_push(&table->segments, own) || !vec_push(&open, own))
			return false;
		i += 1 + own.alias_count;

		uint64_t next_start = i < count ? symbols[i].start : UINT64_MAX;
		while (open.count && symbols[vec_last(&open)->symbol].end <= next_start) {
			uint64_t ended = symbols[vec_last(&open)->symbol].end;
			while (open.count && symbols[vec_last(&open)->symbol].end <= ended)
				open.count--;
			if (!open.count)
				break;
			vec_last(&open)->start = ended;
			if (!vec_push(&table->segments, *vec_last(&open)))
				return false;
		}
	}
	return true;
}

/* The last that starts at or before addr, or else the first. */
static const struct segment *find_segment(const struct symbol_table *table, uint64_t addr)
{
	// Batches come sorted. The guess is checked, so it may well be another table's.
	static _Thread_local uint32_t guess;
	const struct segment *segment = table->segments.items;
	if (guess + 1 < table->segments.count && segment[guess].start <= addr &&
	    addr < segment[guess + 1].start)
		return &segment[guess];
	for (uint32_t left = table->segments.count; left > 1; left -= left / 2)
		segment += segment[left / 2].start <= addr ? left / 2 : 0;
	guess = segment - table->segments.items;
	return segment;
}

static bool table_lookup(struct provider *provider, uint64_t addr,
			 __attribute__((unused)) unsigned lookup_flags,
			 struct symbol_answer *answer)
{
	const struct symbol_table *table = (const struct symbol_table *)provider;
	const struct segment *segment = find_segment(table, addr);
	const struct symbol *symbol = &table->list.symbols.items[segment->symbol];
	if (addr < segment->start || addr >= symbol->end)
		return false;
	symbol_answer_set_listed(answer, symbol, 1 + segment->alias_count);
	return true;
}

static void table_free(struct provider *provider)
{
	struct symbol_table *table = (struct symbol_table *)provider;
	symbol_list_fini(&table->list);
	vec_fini(&table->segments);
	free(table);
}

struct error *symbol_table_new(const char *name, struct symbol_list *list,
			       enum same_address same_address, struct provider **out)
{
	*out = NULL;
	if (!list->symbols.count)
		return NULL;
	if (!sort_by_key(list->symbols.items, list->symbols.count, sizeof(struct symbol)))
		return error_no_memory();
	settle_symbols(list, same_address);

	struct symbol_table *table = calloc(1, sizeof(*table));
	if (!table)
		return error_no_memory();
	table->ops =
		(struct provider_ops){.name = name, .lookup = table_lookup, .free = table_free};
	table->provider.ops = &table->ops;
	table->list = *list;
	*list = (struct symbol_list){0};
	if (!flatten(table)) {
		table_free(&table->provider);
		return error_no_memory();
	}
	*out = &table->provider;
	return NULL;
}
