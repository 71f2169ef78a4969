#include "process/loops/source_loops.h"

#include "base/text/text.h"

/* An inlined call keeps a loop of which at most one instruction in so many is its caller's. */
enum { STRAY_PART = 5 };

/* An instruction that tells where its loop is. */
struct loop_member {
	struct code_source place;
	bool is_test;  // it decides whether this very loop goes on
	bool is_fixed; // no optimiser would have brought it here from before the loop
};

void source_loops_fini(struct source_loops *loops)
{
	flow_graph_fini(&loops->graph);
	natural_loops_fini(&loops->natural);
	source_places_fini(&loops->places);
	vec_fini(&loops->list);
	vec_fini(&loops->members);
}

/* Whether a block's last branch decides if the innermost loop around it goes on. */
static bool ends_in_test(const struct source_loops *loops, uint32_t block)
{
	uint32_t loop = loops->natural.of_block.items[block];
	flow_each_out(edge, &loops->graph, block)
		if (edge->to == loops->natural.list.items[loop].header ||
		    !natural_loop_holds(&loops->natural, loop, edge->to))
			return true;
	return false;
}

/* An optimiser's copies and jumps often bear the line of a declaration, or of code far away. */
static bool tells_place(const struct function_code *code, const struct code_instruction *at,
			enum work_kind work)
{
	return at->control != CONTROL_PADDING && at->control != CONTROL_JUMP &&
	       (code->optimisation == OPTIMISATION_OFF ||
		(work != WORK_COPY && work != WORK_EITHER));
}

static struct error *add_members(struct source_loops *loops, uint32_t loop, uint32_t block)
{
	const struct function_code *code = loops->places.code;
	const struct flow_block *range = &loops->graph.blocks.items[block];
	for (uint32_t i = range->first; i < range->end; i++) {
		const struct code_instruction *at = &code->instructions.items[i];
		enum work_kind work = code->arch->instruction_work(at).kind;
		if (!tells_place(code, at, work))
			continue;
		bool is_test = at->control == CONTROL_BRANCH && ends_in_test(loops, block);
		struct loop_member member = {
			.place = source_places_get(&loops->places, i),
			.is_test = is_test && loops->natural.of_block.items[block] == loop,
			.is_fixed = is_test || at->control == CONTROL_CALL || work == WORK_SCALAR ||
				    work == WORK_VECTOR || code->optimisation == OPTIMISATION_OFF,
		};
		if (member.place.line && !vec_push(&loops->members, member))
			return error_no_memory();
	}
	return NULL;
}

static struct error *gather_members(struct source_loops *loops, uint32_t number)
{
	const struct function_code *code = loops->places.code;
	const struct natural_loop *natural = &loops->natural.list.items[number];
	struct source_loop *loop = &loops->list.items[number];
	bool is_cold = true;
	loops->members.count = 0;
	for (uint32_t i = natural->first_block; i <= natural->last_block; i++) {
		const struct flow_block *block = &loops->graph.blocks.items[i];
		if (block->first == block->end || !natural_loop_holds(&loops->natural, number, i))
			continue;
		bool is_in_body = block->first >= code->entry && block->first < code->body_end;
		const struct code_instruction *last = &code->instructions.items[block->end - 1];
		if (!loop->end || (is_cold && is_in_body))
			loop->start = code->instructions.items[block->first].addr;
		is_cold &= !is_in_body;
		if (is_cold || is_in_body)
			loop->end = last->addr + last->size;
		if (code->entry_line)
			TRY(add_members(loops, number, i));
	}
	return NULL;
}

static uint32_t common_scope(const struct source_loops *loops, bool of_tests)
{
	uint32_t scope = NO_INDEX;
	vec_each(member, &loops->members)
		if (member->is_test || !of_tests)
			scope = scope == NO_INDEX
					? member->place.scope
					: source_places_common_scope(&loops->places, scope,
								     member->place.scope);
	return scope;
}

/* A loop is where its tests are, unless they are an inlined iterator's and the body is not. */
static uint32_t find_scope(const struct source_loops *loops)
{
	uint32_t scope = common_scope(loops, true);
	if (scope == NO_INDEX)
		return common_scope(loops, false);
	for (; scope != OWN_SCOPE; scope = loops->places.scopes.items[scope].call.scope) {
		uint32_t strays = 0;
		vec_each(member, &loops->members)
			strays +=
				!source_places_seen_from(&loops->places, member->place, scope).line;
		if (strays * STRAY_PART <= loops->members.count)
			break;
	}
	return scope;
}

static bool is_in_file(struct code_source place, const char *file)
{
	return place.line && (place.file == file || text_equal(place.file, file));
}

static void find_lines(struct source_loops *loops, struct source_loop *loop)
{
	if (!loops->members.count)
		return;
	loop->scope = find_scope(loops);
	vec_each(member, &loops->members) {
		member->place = source_places_seen_from(&loops->places, member->place, loop->scope);
		if (member->place.line && (!loop->file || member->is_test))
			loop->file = member->place.file;
	}
	uint32_t first_fixed = UINT32_MAX;
	vec_each(member, &loops->members) {
		if (!is_in_file(member->place, loop->file))
			continue;
		if (member->is_fixed)
			first_fixed = MIN(first_fixed, member->place.line);
		loop->line = MIN(loop->line ?: UINT32_MAX, member->place.line);
		loop->end_line = MAX(loop->end_line, member->place.line);
	}
	// Counters and addresses can bear any earlier line, but may be all that a do-while has.
	if (first_fixed < loop->end_line || (first_fixed == loop->end_line && loop->has_inner))
		loop->line = first_fixed;
	vec_each(member, &loops->members)
		if (member->is_test && member->place.line == loop->line)
			loop->column = MIN(loop->column ?: UINT16_MAX, member->place.column);
}

static bool are_in_one_scope(const struct source_loop *a, const struct source_loop *b)
{
	return a->line && b->line && a->scope == b->scope && text_equal(a->file, b->file);
}

/* GCC gives the loop that OpenMP shares out no line of its own, so it begins at the directive. */
static void place_shared_loop(const struct function_code *code, const struct source_loop *inner,
			      struct source_loop *outer)
{
	if (code->is_outlined && outer->scope == OWN_SCOPE && outer->parent == NO_INDEX &&
	    are_in_one_scope(inner, outer) && inner->line == outer->line &&
	    code->entry_line < outer->line)
		outer->line = code->entry_line;
}

/* A rare path through the body can go back to another instruction than the usual one. */
static bool is_part_of(const struct source_loop *inner, const struct source_loop *outer)
{
	if (!inner->line && !outer->line)
		return inner->start == outer->start && inner->end == outer->end;
	if (!are_in_one_scope(inner, outer) || inner->line != outer->line)
		return false;
	return outer->column ? inner->column == outer->column : inner->end_line == outer->end_line;
}

/* Versions and remainders lie side by side. A vectorised one may lack the first line. */
static bool is_copy_of(const struct source_loop *a, const struct source_loop *b)
{
	return a->parent == b->parent && are_in_one_scope(a, b) &&
	       (a->line == b->line || (a->end_line == b->end_line && a->has_inner == b->has_inner));
}

static void join_copies(struct source_loops *loops)
{
	struct source_loop *all = loops->list.items;
	// From the outside in, so that the loops inside two copies become siblings.
	for (uint32_t i = loops->list.count; i--;) {
		struct source_loop *loop = &all[i];
		loop->same_as = i;
		if (loop->parent != NO_INDEX) {
			loop->parent = all[loop->parent].same_as;
			if (is_part_of(loop, &all[loop->parent]))
				loop->same_as = loop->parent;
		}
		for (uint32_t j = i + 1; loop->line && loop->same_as == i && j < loops->list.count;
		     j++)
			if (all[j].same_as == j && is_copy_of(loop, &all[j]))
				loop->same_as = j;
		struct source_loop *joined = &all[loop->same_as];
		joined->line = MIN(joined->line, loop->line);
		joined->end_line = MAX(joined->end_line, loop->end_line);
	}
	vec_each(loop, &loops->list)
		loop->has_inner = false;
	for (uint32_t i = 0; i < loops->list.count; i++)
		if (all[i].same_as == i && all[i].parent != NO_INDEX)
			all[all[i].parent].has_inner = true;
}

struct error *source_loops_find(struct source_loops *loops, struct function_code *code)
{
	TRY(flow_graph_build(&loops->graph, code));
	TRY(natural_loops_find(&loops->natural, &loops->graph));
	TRY(source_places_reset(&loops->places, code));
	loops->list.count = 0;
	if (!vec_resize(&loops->list, loops->natural.list.count))
		return error_no_memory();
	for (uint32_t i = 0; i < loops->list.count; i++) {
		struct source_loop *loop = &loops->list.items[i];
		loop->parent = loops->natural.list.items[i].parent;
		if (loop->parent != NO_INDEX)
			loops->list.items[loop->parent].has_inner = true;
		TRY(gather_members(loops, i));
		find_lines(loops, loop);
	}
	vec_each(loop, &loops->list)
		if (loop->parent != NO_INDEX)
			place_shared_loop(code, loop, &loops->list.items[loop->parent]);
	join_copies(loops);
	return loops->places.lacks_memory ? error_no_memory() : NULL;
}

/* The loop directly in `outer` whose body has the instruction's line, or NO_INDEX. */
static uint32_t find_by_line(struct source_loops *loops, uint32_t outer, uint32_t instruction)
{
	for (uint32_t i = 0; i < MIN(outer, loops->list.count); i++) {
		const struct source_loop *loop = &loops->list.items[i];
		if (loop->same_as != i || loop->parent != outer || !loop->line)
			continue;
		struct code_source place = source_places_seen_from(
			&loops->places, source_places_get(&loops->places, instruction),
			loop->scope);
		if (is_in_file(place, loop->file) && place.line > loop->line &&
		    place.line <= loop->end_line)
			return i;
	}
	return NO_INDEX;
}

uint32_t source_loops_at(struct source_loops *loops, uint32_t instruction)
{
	uint32_t loop = loops->natural.of_block.items[loops->graph.block_of.items[instruction]];
	if (loop != NO_INDEX)
		loop = loops->list.items[loop].same_as;
	// Turns that were peeled off, or left over from unrolling, are in no cycle of their own.
	for (uint32_t inner; (inner = find_by_line(loops, loop, instruction)) != NO_INDEX;)
		loop = inner;
	return loop;
}
