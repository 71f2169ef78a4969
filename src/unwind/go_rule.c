#include "unwind/go_rule.h"

#include "base/text/text.h"

#define MAX_FRAME_SIZE (1U << 30)

enum role {
	ROLE_ORDINARY,
	ROLE_ENTRY,  // of a goroutine, of a thread, or of the scheduler, whose stack starts afresh
	ROLE_SWITCH, // calls on the system stack, for the goroutine
	ROLE_PARK,   // the same, and it notes in the goroutine where that was
	ROLE_INJECTED, // a signal handler has made it look as if it was called
};

/* By name first, because Go 1.16 has no flags, and the later ones do not tell these apart. */
static enum role find_role(const struct go_function *function)
{
	static const struct {
		const char *name;
		enum role role;
	} known[] = {
		{"runtime.goexit", ROLE_ENTRY},
		{"runtime.mstart", ROLE_ENTRY},
		{"runtime.rt0_go", ROLE_ENTRY},
		{"runtime.mcall", ROLE_ENTRY},
		{"runtime.morestack", ROLE_ENTRY},
		{"runtime.systemstack", ROLE_PARK},
		{"runtime.asmcgocall", ROLE_PARK},
		{"runtime.nanotime1", ROLE_SWITCH},
		{"runtime.asyncPreempt", ROLE_INJECTED},
		{"runtime.sigpanic", ROLE_INJECTED},
		// The child must not follow its parent's frame pointer.
		{"runtime.clone", ROLE_ORDINARY},
		// Flagged as a top frame, but a signal frame follows.
		{"runtime.sigtramp", ROLE_ORDINARY},
	};

	for (size_t i = 0; i < COUNT_OF(known); i++)
		if (text_equal(function->name, known[i].name))
			return known[i].role;
	if (function->flags & GO_TOP_FRAME)
		return ROLE_ENTRY;
	return function->flags & GO_WRITES_SP ? ROLE_SWITCH : ROLE_ORDINARY;
}

struct unwind_rule rule_from_go(const struct arch *arch, const struct go_function *function)
{
	enum role role = find_role(function);

	if (function->frame_size > MAX_FRAME_SIZE)
		return rule_end(STACK_CUT_BAD_TABLES);
	if (role == ROLE_ENTRY)
		return rule_end(STACK_COMPLETE);

	struct unwind_rule rule = arch->go_rule((int32_t)function->frame_size);
	if (rule.kind == RULE_END)
		return rule;
	rule.kind = role == ROLE_SWITCH || role == ROLE_PARK ? RULE_GO_SWITCH : RULE_GO;
	rule.flags |= role == ROLE_INJECTED ? RULE_CALLER_INTERRUPTED : 0;
	rule.flags |= role == ROLE_PARK && arch->place_go_switch ? RULE_PARKS_GOROUTINE : 0;
	return rule;
}
