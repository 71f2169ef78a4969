#include "symbols/providers/jitdump.h"

#include "symbols/providers/jit_history.h"

#define END_OF_TIME (UINT64_MAX - 1)

struct jitdump_provider {
	struct provider base;
	struct jit_history history;
	struct error *damage;
};

static bool lookup(struct provider *provider, uint64_t addr,
		   __attribute__((unused)) unsigned lookup_flags, struct symbol_answer *answer)
{
	const struct jit_history *history = &((struct jitdump_provider *)provider)->history;
	uint32_t index = jit_history_find(history, addr, END_OF_TIME);
	if (index == NO_INDEX)
		return false;

	const struct jit_piece *piece = &history->pieces.items[index];
	symbol_answer_set(answer, NULL, piece->start, piece->end, 0);
	answer->frames[0] = jit_history_describe(history, index, addr);
	return true;
}

static const char *problem(struct provider *provider)
{
	const struct error *damage = ((struct jitdump_provider *)provider)->damage;
	return damage ? damage->message : NULL;
}

static void release(struct provider *base)
{
	struct jitdump_provider *provider = (struct jitdump_provider *)base;

	jit_history_fini(&provider->history);
	error_free(provider->damage);
	free(provider);
}

struct error *jitdump_provider_open(struct bytes dump, const char *name, struct provider **out)
{
	static const struct provider_ops ops = {
		.name = "jitdump",
		.lookup = lookup,
		.problem = problem,
		.free = release,
	};
	struct jitdump_provider *provider = calloc(1, sizeof(*provider));
	if (!provider)
		return error_no_memory();
	provider->base.ops = &ops;
	provider->damage = error_wrap(jit_history_read(&provider->history, dump, 0), "%s", name);
	if (provider->history.pieces.count) {
		*out = &provider->base;
		return NULL;
	}

	struct error *err = TAKE(provider->damage);
	release(&provider->base);
	return err ?: error_new(ERROR_DAMAGED, "%s: the jitdump has no whole record of code", name);
}
