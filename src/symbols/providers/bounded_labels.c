#include "symbols/providers/bounded_labels.h"

struct bounded_labels {
	struct provider provider;
	struct provider_ops ops;
	struct provider *symbols, *bounds[2];
};

static bool bounded_lookup(struct provider *provider, uint64_t elf_addr, unsigned lookup_flags,
			   struct symbol_answer *answer)
{
	const struct bounded_labels *labels = (const struct bounded_labels *)provider;
	if (!provider_lookup(labels->symbols, elf_addr, lookup_flags, answer))
		return false;
	if (!(answer->flags & SYMBOL_LABEL))
		return true;

	struct symbol_answer function;
	for (size_t i = 0; i < COUNT_OF(labels->bounds); i++) {
		if (labels->bounds[i] &&
		    provider_lookup(labels->bounds[i], elf_addr, lookup_flags, &function)) {
			answer->end = MIN(answer->end, function.end);
			return function.start <= answer->start;
		}
	}
	answer->end = answer->start + 1;
	return elf_addr == answer->start;
}

static const char *bounded_problem(struct provider *provider)
{
	struct provider *symbols = ((struct bounded_labels *)provider)->symbols;
	return symbols->ops->problem ? symbols->ops->problem(symbols) : NULL;
}

static void bounded_free(struct provider *provider)
{
	provider_free(((struct bounded_labels *)provider)->symbols);
	free(provider);
}

struct error *bounded_labels_wrap(struct provider **symbols, struct provider *tables,
				  struct provider *swept)
{
	if (!*symbols)
		return NULL;
	struct bounded_labels *labels = malloc(sizeof(*labels));
	if (!labels) {
		provider_free(TAKE(*symbols));
		return error_no_memory();
	}
	*labels = (struct bounded_labels){
		.provider.ops = &labels->ops,
		.ops = {.name = (*symbols)->ops->name,
			.lookup = bounded_lookup,
			.problem = bounded_problem,
			.free = bounded_free},
		.symbols = *symbols,
		.bounds = {tables, swept},
	};
	*symbols = &labels->provider;
	return NULL;
}
