#include "arch/analyzer.h"

#include <stdlib.h>

#include "arch/x86_64/decoder.h"

struct analyzer *analyzer_new(void)
{
	return calloc(1, sizeof(struct analyzer));
}

void analyzer_free(struct analyzer *analyzer)
{
	if (analyzer)
		decoder_free(analyzer->decoder);
	free(analyzer);
}

bool analyzer_explore(struct analyzer *analyzer, const struct code_place *place, uint64_t from,
		      unsigned flags, path_visitor *visit, void *context)
{
	if (place->arch->needs_capstone && !analyzer->has_tried_decoder) {
		analyzer->decoder = decoder_new();
		analyzer->has_tried_decoder = true;
	}
	analyzer->explorer.analyzer = analyzer;
	return (analyzer->decoder || !place->arch->needs_capstone) &&
	       explore(&analyzer->explorer, place, from, flags, visit, context);
}

static bool visit_for_place(void *context, const struct path *path,
			    const struct instruction *instruction)
{
	struct place_search *search = context;
	const struct code_place *place = search->place;
	bool is_there = place->pc - place->is_return - path->addr < instruction->size;

	if (is_there || (instruction->operation == OPERATION_DISPATCH && !search->has_machine)) {
		search->frame = path->frame;
		search->has_machine = true;
	}
	return is_there;
}

bool analyzer_find_place(struct analyzer *analyzer, uint64_t from, struct place_search *search)
{
	return from && analyzer_explore(analyzer, search->place, from, 0, visit_for_place, search);
}

bool analyzer_reach(struct analyzer *analyzer, const struct code_place *place,
		    struct frame_state *out)
{
	struct place_search search = {.place = place};
	bool is_reached = analyzer_find_place(analyzer, place->function_start, &search);

	*out = search.frame;
	return is_reached;
}

/* The frame pointer is best, since a JIT's callees may take their arguments off the stack. */
static int find_cfa_register(const struct code_place *place, const struct frame_state *frame)
{
	if (frame_state_has_frame_pointer(frame) &&
	    value_is_near(frame->registers[ARCH_FP], ARCH_SP))
		return ARCH_FP;
	if (value_is_near(frame->registers[ARCH_SP], ARCH_SP))
		return ARCH_SP;
	for (int reg = 0; reg < place->arch->register_count; reg++)
		if (value_is_near(frame->registers[reg], ARCH_SP) &&
		    (!place->is_return || place->arch->preserved_mask & REGISTER_BIT(reg)))
			return reg;
	return NO_REGISTER;
}

/* The next store from *at on that saved what a register first held, by its offset from the CFA. */
static bool next_saved_copy(const struct arch *arch, const struct frame_state *frame, unsigned reg,
			    unsigned *at, int64_t *offset)
{
	while (*at < frame->store_count) {
		struct value address = frame->stores[*at].address;

		if (value_equal(frame->stores[(*at)++].content, value_at_start(reg)) &&
		    value_is_near(address, ARCH_SP)) {
			*offset = (int64_t)address.offset - arch->at_entry.cfa_offset;
			return true;
		}
	}
	return false;
}

/* Another way to the place may have changed a register that this one has not, so a saved copy is
 * surer. But an A64 epilogue leaves the copy behind, under the stack pointer. */
static bool is_only_in_register(const struct arch *arch, const struct frame_state *frame,
				unsigned reg)
{
	struct value sp = frame->registers[ARCH_SP];
	unsigned at = 0;
	int64_t offset;

	return value_equal(frame->registers[reg], value_at_start(reg)) &&
	       (!arch_has_link_register(arch) || !next_saved_copy(arch, frame, reg, &at, &offset) ||
		(value_is_near(sp, ARCH_SP) && offset < sp.offset));
}

static bool locate_link(const struct code_place *place, const struct frame_state *frame,
			struct unwind_rule *rule)
{
	const struct arch *arch = place->arch;
	unsigned link = (uint8_t)arch->link_register, at = 0;
	int64_t offset;

	if (!place->is_return && is_only_in_register(arch, frame, link))
		return rule_return_in(rule, link);
	if (next_saved_copy(arch, frame, link, &at, &offset))
		return rule_save_return(arch->id, rule, offset);
	for (unsigned reg = 0; reg < arch->register_count; reg++)
		if (reg != link && value_equal(frame->registers[reg], value_at_start(link)))
			return rule_return_in(rule, reg);
	return false;
}

bool analyzer_rule_at(const struct code_place *place, const struct frame_state *frame,
		      struct unwind_rule *out)
{
	const struct arch *arch = place->arch;
	int base = find_cfa_register(place, frame);
	if (base == NO_REGISTER)
		return false;

	*out = (struct unwind_rule){
		.kind = RULE_GUESS, .flags = RULE_HAS_GUESS, .cfa_register = base};
	for (unsigned i = 0; i < arch->preserved_count; i++) {
		unsigned reg = arch->preserved[i], at = 0;
		int64_t offset;

		if (is_only_in_register(arch, frame, reg))
			out->kept |= 1U << reg;
		else
			while (i < arch->slot_count &&
			       next_saved_copy(arch, frame, reg, &at, &offset) &&
			       !rule_save(arch->id, out, i, offset))
				;
	}
	return (!arch_has_link_register(arch) || locate_link(place, frame, out)) &&
	       !__builtin_sub_overflow(arch->at_entry.cfa_offset, frame->registers[base].offset,
				       &out->cfa_offset);
}

struct frame_size analyzer_frame_size(struct analyzer *analyzer, const struct code_place *place,
				      enum frame_size_kind otherwise)
{
	struct place_search search = {.place = place};
	const struct frame_state *frame = &search.frame;
	struct frame_size size = {.kind = otherwise,
				  .entry_offset = (int32_t)(place->function_start - place->pc)};

	// The cases of a switch cannot be reached, but have the frame that it was entered with.
	analyzer_find_place(analyzer, place->function_start, &search);

	struct value fp = frame->registers[ARCH_FP], sp = frame->registers[ARCH_SP];
	if (search.has_machine && frame_state_has_frame_pointer(frame) && fp.offset >= sp.offset) {
		size.kind = fp.symbol == sp.symbol ? FRAME_SIZE_EXACT : frame->sp_bound;
		size.kind = fp.vectors == sp.vectors ? size.kind : FRAME_SIZE_DYNAMIC;
		size.bytes = (uint32_t)fp.offset - (uint32_t)sp.offset;
	}
	return size;
}
