#include "runtimes/tail_calls/jump_paths.h"

#include "symbols/module.h"
#include "unwind/row.h"

enum { MOST_BYTES = 512 << 10, MOST_PARTS = 4 };

struct step {
	struct code_addr function;
	uint64_t jump_addr;
};

struct path {
	uint32_t count;
	struct step steps[MOST_TAIL_CALLS];
};

struct search {
	struct call_targets *targets;
	const struct address_space *space;
	struct code_addr to;
	size_t bytes_left;
	struct path path;

	// Of the paths found: the first, and how much of each end of it all others share.
	struct path first;
	uint32_t outer_shared, inner_shared;
	bool paths_differ;
	uint32_t direct_depths; // a bit for each length of a path whose last jump is direct
	bool is_part;		// `to` is only a part of the first function
};

static bool is_same(struct code_addr a, struct code_addr b)
{
	return a.module == b.module && a.elf_addr == b.elf_addr;
}

/* With several jumps, the line is unknown, and the function's first stands for it. */
static bool agree(struct step *kept, const struct step *other)
{
	if (!is_same(kept->function, other->function))
		return false;
	if (kept->jump_addr != other->jump_addr)
		kept->jump_addr = kept->function.elf_addr;
	return true;
}

static void add_path(struct search *search, bool is_direct)
{
	struct path *first = &search->first;
	const struct path *path = &search->path;
	if (!first->count) {
		*first = *path;
		search->outer_shared = search->inner_shared = path->count;
	}
	uint32_t outer = 0, inner = 0;
	while (outer < MIN(search->outer_shared, path->count) &&
	       agree(&first->steps[outer], &path->steps[outer]))
		outer++;
	while (inner < MIN(search->inner_shared, path->count) &&
	       agree(&first->steps[first->count - 1 - inner],
		     &path->steps[path->count - 1 - inner]))
		inner++;
	search->paths_differ |= outer < MAX(first->count, path->count);
	search->outer_shared = outer;
	search->inner_shared = MIN(inner, path->count - 1);
	search->direct_depths |= (uint32_t)is_direct << path->count;
}

static bool holds(const struct code_function *function, struct code_addr addr)
{
	return function->start.module == addr.module &&
	       addr.elf_addr - function->fde.start < function->fde.end - function->fde.start;
}

/* A tail call leaves only the return address. Any other jump goes on in the same function. */
static bool has_no_frame(const struct code_function *function, uint64_t elf_addr)
{
	const struct arch *arch = code_addr_arch(function->start);
	struct unwind_rule rule = rule_from_fde(arch, &function->fde, elf_addr);
	return rule.kind == RULE_OFFSETS && rule_has_cfa_of(&rule, &arch->at_entry);
}

static bool is_on_path(const struct search *search, struct code_addr function)
{
	for (uint32_t i = 0; i < search->path.count; i++)
		if (is_same(search->path.steps[i].function, function))
			return true;
	return false;
}

static void visit(struct search *search, const struct code_function *function);

/* The pieces of one function, such as the one that GCC calls cold. */
struct parts {
	struct code_function list[MOST_PARTS];
	size_t count;
};

static void add_part(struct search *search, struct parts *parts, const struct code_function *part)
{
	search->is_part |= search->path.count == 1 && holds(part, search->to);
	for (size_t i = 0; i < parts->count; i++)
		if (is_same(parts->list[i].start, part->start))
			return;
	if (parts->count < MOST_PARTS)
		parts->list[parts->count++] = *part;
}

static void take_jump(struct search *search, struct parts *parts, const struct code_function *part,
		      struct transfer jump)
{
	bool is_tail_call = has_no_frame(part, jump.addr);
	struct code_addr target;
	struct code_function next;
	bool is_known = call_targets_follow(search->targets, search->space, part->start, jump,
					    search->to.module, &target) &&
			call_targets_function_at(search->targets, target, &next);
	search->path.steps[search->path.count - 1].jump_addr = jump.addr;
	if (!is_tail_call) {
		if (is_known && next.start.module == part->start.module)
			add_part(search, parts, &next);
	} else if (transfer_enters_stub(part->start, jump, search->to) ||
		   (is_known && holds(&next, search->to))) {
		add_path(search, true);
	} else if (!is_known || search->path.count == MOST_TAIL_CALLS || !search->bytes_left) {
		add_path(search, false);
	} else if (!is_on_path(search, next.start)) {
		visit(search, &next);
	}
}

// NOLINTNEXTLINE(misc-no-recursion): no deeper than a path
static void visit(struct search *search, const struct code_function *function)
{
	search->path.steps[search->path.count++] = (struct step){.function = function->start};
	struct parts parts = {.list = {*function}, .count = 1};
	for (const struct code_function *part = parts.list; part < parts.list + parts.count;
	     part++) {
		struct bytes code =
			elf_image_bytes_at(module_image(part->start.module), part->fde.start);
		code.size = MIN(code.size, MIN(part->fde.end - part->fde.start, MOST_BYTES));
		search->bytes_left -= MIN(search->bytes_left, MAX(code.size, 1024));
		struct transfer jump;
		for (size_t offset = 0;
		     code_addr_arch(part->start)->next_exit(code, part->fde.start, &offset, &jump);)
			take_jump(search, &parts, part, jump);
	}
	search->path.count--;
}

static void put_link(struct tail_chain *chain, struct step step)
{
	step.function.elf_addr = step.jump_addr;
	chain->links[chain->count++] = step.function;
}

void jump_paths_find(struct call_targets *targets, const struct address_space *space,
		     const struct code_function *from, struct code_addr to, struct tail_chain *out)
{
	struct search search = {
		.targets = targets, .space = space, .to = to, .bytes_left = MOST_BYTES};
	visit(&search, from);
	out->count = 0;
	if (search.is_part)
		return;
	const struct path *first = &search.first;
	for (uint32_t i = 0; i < search.outer_shared; i++)
		put_link(out, first->steps[i]);
	// Where the last that is certain can jump straight there, that call at least exists.
	if (!search.paths_differ || search.direct_depths >> search.outer_shared & 1)
		return;
	out->links[out->count++] = (struct code_addr){0};
	for (uint32_t i = MAX(search.outer_shared, first->count - search.inner_shared);
	     i < first->count; i++)
		put_link(out, first->steps[i]);
}
