#include "recorder/pointer_chain.h"

#include "binary/elf_arch.h"
#include "symbols/module.h"

enum verdict { NEXT_IS_CALLER, NEXT_IS_FURTHER_OUT, IS_OUTERMOST };

void pointer_chain_fini(struct pointer_chain *chain)
{
	vec_each(module, &chain->modules) {
		unwind_module_fini(&module->tables);
		id_map_fini(&module->verdicts);
	}
	vec_fini(&chain->modules);
	vec_fini(&chain->frames);
	analyzer_free(chain->analyzer);
}

/* A function that realigns its stack computes its CFA, and keeps a frame all the same. */
static bool row_has_frame(struct unwind_module *tables, uint64_t elf_addr)
{
	struct unwind_row row;
	return unwind_module_find_row(tables, elf_addr, &row) && !row.is_signal_frame &&
	       (row.rules.columns[ARCH_FP].kind == CFI_AT_EXPRESSION ||
		(row.rules.cfa.kind == CFI_REGISTER && row.rules.cfa.reg == ARCH_FP));
}

/* On AArch64, GCC's tables go by the stack pointer even where there is a frame pointer. */
static bool keeps_record_by_sp(struct unwind_module *tables, struct analyzer *analyzer,
			       const struct unwind_rule *rule, uint64_t elf_addr)
{
	union unwind_answer answer = {0};
	if (arch_has_link_register(elf_image_arch(module_image(tables->module))) &&
	    rule->saved >> ARCH_FP & 1)
		unwind_module_ask(tables, analyzer, ASK_FRAME_SIZE, elf_addr, &answer);
	return answer.size.kind != FRAME_SIZE_UNKNOWN;
}

static enum verdict judge(struct unwind_module *tables, struct analyzer *analyzer,
			  uint64_t elf_addr, bool is_return)
{
	union unwind_answer answer = {0};
	unwind_module_ask(tables, analyzer, is_return ? ASK_CALLER_RULE : ASK_RULE, elf_addr,
			  &answer);
	bool has_frame;
	switch (answer.rule.kind) {
	case RULE_END:
		return answer.rule.end == STACK_COMPLETE ? IS_OUTERMOST : NEXT_IS_CALLER;
	case RULE_ROW:
		has_frame = row_has_frame(tables, elf_addr - is_return);
		break;
	case RULE_GO:
	case RULE_GO_SWITCH:
		has_frame = answer.rule.cfa_offset > ARCH_WORD_SIZE;
		break;
	default:
		has_frame = answer.rule.cfa_register == ARCH_FP ||
			    (answer.rule.kind == RULE_GUESS && !answer.rule.cfa_offset);
	}
	has_frame = has_frame ||
		    keeps_record_by_sp(tables, analyzer, &answer.rule, elf_addr - is_return);
	return has_frame ? NEXT_IS_CALLER : NEXT_IS_FURTHER_OUT;
}

/* Without the code, the chain is taken at its word. */
static struct error *find_verdict(struct pointer_chain *chain, const struct mapping *mapping,
				  uint64_t runtime_addr, bool is_return, uint32_t *out)
{
	*out = NEXT_IS_CALLER;
	if (!mapping || !mapping->module || !elf_image_arch(module_image(mapping->module)))
		return NULL;
	if (!vec_resize(&chain->modules, MAX(chain->modules.count, mapping->module_id + 1)) ||
	    (!chain->analyzer && !(chain->analyzer = analyzer_new())))
		return error_no_memory();
	struct chain_module *module = &chain->modules.items[mapping->module_id];
	uint64_t elf_addr = runtime_addr - mapping->bias, key = elf_addr << 1 | is_return;
	*out = id_map_get(&module->verdicts, key);
	if (*out != NO_INDEX)
		return NULL;
	module->tables.module = mapping->module;
	*out = judge(&module->tables, chain->analyzer, elf_addr, is_return);
	return id_map_set(&module->verdicts, key, *out) ? NULL : error_no_memory();
}

struct error *pointer_chain_check(struct pointer_chain *chain, const struct address_space *space,
				  const uint64_t *addresses, size_t count, struct unwind_stack *out)
{
	chain->frames.count = 0;
	if (!vec_reserve(&chain->frames, 2 * count))
		return error_no_memory();
	struct unwind_frame *frames = chain->frames.items, *next = frames;
	uint32_t verdict = NEXT_IS_CALLER;
	for (size_t i = 0; i < count && verdict != IS_OUTERMOST; i++) {
		bool is_return = i > 0;
		const struct mapping *mapping = address_space_find(space, addresses[i] - is_return);
		// The register held something else, and the kernel followed that.
		if (is_return && !mapping)
			break;
		if (verdict == NEXT_IS_FURTHER_OUT)
			*next++ = unknown_caller;
		*next++ = (struct unwind_frame){.runtime_addr = addresses[i] - is_return,
						.origin = is_return ? FRAME_FRAME_POINTER
								    : FRAME_SAMPLED};
		TRY(find_verdict(chain, mapping, addresses[i], is_return, &verdict));
	}
	*out = (struct unwind_stack){.frames = frames,
				     .count = next - frames,
				     .end = verdict == IS_OUTERMOST ? STACK_COMPLETE
								    : STACK_CUT_CHAIN_ENDED};
	return NULL;
}
