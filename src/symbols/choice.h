/* The choice among providers' answers for one address.
 *
 * Only functions whose range holds the address compete; labels and unnamed
 * bounds serve where there is none. The closest base wins, then the richer
 * answer, then the source that was asked first. A winner without a line borrows
 * that of a loser. */
#pragma once

#include "symbols/provider.h"

/* How the verdict on an answer that is the best so far begins. */
#define VERDICT_LEADS "leads: "

/* Told of every provider that is asked. `answer` is NULL if it had none;
 * otherwise `verdict` says how it fared against the best so far. */
typedef void choice_observer(void *context, const char *source, const struct symbol_answer *answer,
			     const char *verdict);

struct choice {
	uint64_t addr;		    // all ranges end up in the address space of this
	unsigned lookup_flags;	    // of enum lookup_flag
	struct symbol_answer *best; // the caller's; set once `found` is
	bool found;
	const char *leader;	   // the source of `best`
	choice_observer *observer; // optional
	void *observer_context;
};

/* Enters an answer. `source` names where it came from. */
void choice_offer(struct choice *choice, const char *source, const struct symbol_answer *answer);

/* Enters the answer of a provider whose addresses lie `bias` above the choice's.
 * Returns whether that names a function, rather than a label or nothing. */
bool choice_ask(struct choice *choice, const char *source, struct provider *provider,
		uint64_t bias);

/* Tells only the observer, if there is one, what a provider that is passed over would say. */
void choice_show(const struct choice *choice, const char *source, struct provider *provider,
		 uint64_t bias, const char *verdict);

static inline struct symbol_frame *choice_outermost(const struct choice *choice)
{
	return &choice->best->frames[choice->best->frame_count - 1];
}

static inline bool choice_has_name(const struct choice *choice)
{
	return choice->found && symbol_frame_is_named(choice_outermost(choice));
}

static inline bool choice_has_line(const struct choice *choice)
{
	return choice->found && choice->best->frames[0].line;
}
