#include "symbols/choice.h"

#include <string.h>

static const struct symbol_frame *outermost(const struct symbol_answer *answer)
{
	return &answer->frames[answer->frame_count - 1];
}

static bool is_function(const struct symbol_answer *answer)
{
	return symbol_frame_is_named(outermost(answer)) && !(answer->flags & SYMBOL_LABEL);
}

/* An inferred end is no proof against a label or an unwind entry that begins before it. */
static bool is_certain(const struct symbol_answer *answer)
{
	return is_function(answer) && !(answer->flags & SYMBOL_UNSIZED);
}

static unsigned detail_level(const struct symbol_answer *answer)
{
	return 4 * symbol_frame_is_named(outermost(answer)) + 2 * (answer->frames[0].line != 0) +
	       is_function(answer);
}

static uint64_t distance(const struct symbol_answer *answer, uint64_t addr)
{
	return answer->start == answer->end ? UINT64_MAX : addr - answer->start;
}

struct verdict {
	bool wins;
	const char *reason;
};

static struct verdict judge(const struct symbol_answer *new, const struct symbol_answer *best,
			    uint64_t addr)
{
	if (is_function(best) && best->start == best->end)
		return (struct verdict){false, "gives only its range to the answer above"};
	if (is_certain(best) && !is_function(new))
		return (struct verdict){false, "loses: a named function holds the address"};
	if (is_certain(new) && !is_function(best))
		return (struct verdict){true,
					VERDICT_LEADS "it names a function that holds the address"};
	if (distance(new, addr) < distance(best, addr))
		return (struct verdict){true, VERDICT_LEADS "its base is closer"};
	if (distance(new, addr) > distance(best, addr))
		return (struct verdict){false, "loses: its base is further away"};
	if (detail_level(new) > detail_level(best))
		return (struct verdict){true, VERDICT_LEADS "the same base, and a richer answer"};
	return (struct verdict){false, "loses: the same base, and no richer"};
}

static void borrow_line(struct symbol_frame *to, const struct symbol_frame *from)
{
	if (to->file || !from->file)
		return;
	to->file = from->file;
	to->line = from->line;
	to->column = from->column;
	to->discriminator = from->discriminator;
}

static void fill_in_from(struct symbol_answer *best, const struct symbol_answer *other)
{
	if (best->start == best->end) {
		best->start = other->start;
		best->end = other->end;
	}
	if (!best->symbol_count && other->symbol_count && other->start == best->start) {
		best->symbols = other->symbols;
		best->symbol_count = other->symbol_count;
	}
	if (best->frame_count == 1)
		borrow_line(&best->frames[0], outermost(other));
}

static void observe(const struct choice *choice, const char *source,
		    const struct symbol_answer *answer, const char *verdict)
{
	if (choice->observer)
		choice->observer(choice->observer_context, source, answer, verdict);
}

static void take_lead(struct choice *choice, const char *source, const struct symbol_answer *answer)
{
	choice->found = true;
	choice->leader = source;
	if (answer != choice->best)
		memcpy(choice->best, answer,
		       (const char *)(outermost(answer) + 1) - (const char *)answer);
}

void choice_offer(struct choice *choice, const char *source, const struct symbol_answer *answer)
{
	if (!choice->found) {
		observe(choice, source, answer, VERDICT_LEADS "no fuller source has an answer");
		take_lead(choice, source, answer);
		return;
	}
	struct symbol_answer *best = choice->best;
	struct verdict verdict = judge(answer, best, choice->addr);
	observe(choice, source, answer, verdict.reason);
	if (!verdict.wins) {
		fill_in_from(best, answer);
		return;
	}
	struct symbol_frame displaced = *outermost(best);
	take_lead(choice, source, answer);
	if (best->frame_count == 1)
		borrow_line(&best->frames[0], &displaced);
}

static bool look_up(const struct choice *choice, struct provider *provider, uint64_t bias,
		    struct symbol_answer *answer)
{
	if (!provider_lookup(provider, choice->addr + bias, choice->lookup_flags, answer))
		return false;
	answer->start -= bias;
	answer->end -= bias;
	return true;
}

bool choice_ask(struct choice *choice, const char *source, struct provider *provider, uint64_t bias)
{
	struct symbol_answer scratch;
	struct symbol_answer *answer = choice->found ? &scratch : choice->best;
	if (!look_up(choice, provider, bias, answer)) {
		observe(choice, source, NULL, NULL);
		return false;
	}
	choice_offer(choice, source, answer);
	return is_function(answer);
}

void choice_show(const struct choice *choice, const char *source, struct provider *provider,
		 uint64_t bias, const char *verdict)
{
	struct symbol_answer answer;
	if (choice->observer)
		observe(choice, source, look_up(choice, provider, bias, &answer) ? &answer : NULL,
			verdict);
}
