#include "process/unwind_module.h"

#include "base/log.h"
#include "base/text/text.h"
#include "binary/elf_arch.h"
#include "symbols/module.h"
#include "unwind/go_rule.h"

/* How far from the entry point the program's first function can reach, when no symbol says. */
#define MAX_ENTRY_STUB 128

void unwind_module_fini(struct unwind_module *tables)
{
	cfi_table_free(tables->eh_frame);
	cfi_table_free(tables->debug_frame);
}

/* A table that cannot be read costs its stacks, which say so, and not the recording. */
static void note_failure(struct error *err)
{
	if (err)
		log_at(LOG_FILES, "%s", err->message);
	error_free(err);
}

static const struct cfi_table *eh_frame(struct unwind_module *tables)
{
	if (once_begin(&tables->eh_frame_opening)) {
		note_failure(cfi_table_open(module_image(tables->module), CFI_EH_FRAME,
					    &tables->eh_frame));
		once_end(&tables->eh_frame_opening);
	}
	return tables->eh_frame;
}

static const struct cfi_table *debug_frame(struct unwind_module *tables)
{
	if (!once_begin(&tables->debug_frame_opening))
		return tables->debug_frame;

	const struct elf_image *image = module_image(tables->module);
	if (!elf_image_find_section(image, ".debug_frame"))
		image = module_debug_image(tables->module);
	if (image)
		note_failure(cfi_table_open(image, CFI_DEBUG_FRAME, &tables->debug_frame));
	once_end(&tables->debug_frame_opening);
	return tables->debug_frame;
}

static bool find_go_rule(struct unwind_module *tables, struct analyzer *analyzer,
			 struct code_place *place, struct unwind_rule *out)
{
	struct go_function function;

	if (once_begin(&tables->go_opening)) {
		if (!go_table_open(module_image(tables->module), &tables->go))
			tables->go = (struct go_table){0};
		once_end(&tables->go_opening);
	}
	if (!go_find_function(&tables->go, place->pc - place->is_return, &function))
		return false;
	*out = rule_from_go(place->arch, &function);
	if (out->kind == RULE_GO_SWITCH && place->arch->place_go_switch) {
		place->function_start = function.start;
		place->function_end = function.end;
		*out = place->arch->place_go_switch(analyzer, place, *out);
	}
	return true;
}

static bool find_fde(struct unwind_module *tables, uint64_t elf_addr, struct cfi_fde *out)
{
	return cfi_find_fde(eh_frame(tables), elf_addr, out) ||
	       cfi_find_fde(debug_frame(tables), elf_addr, out);
}

static struct bytes read_code(void *image, uint64_t elf_addr)
{
	return elf_image_bytes_at(image, elf_addr);
}

static bool find_plt_rule(const struct elf_image *image, uint64_t elf_addr, struct unwind_rule *out)
{
	const struct elf_section *plt = elf_image_plt_at(image, elf_addr);
	if (plt)
		*out = elf_image_arch(image)->plt_rule(
			bytes_slice(image->bytes, plt->file_offset, plt->size),
			elf_addr - plt->elf_addr);
	return plt;
}

static bool has_entry_stub(const struct elf_image *image)
{
	return elf_image_arch(image)->is_entry_stub(elf_image_bytes_at(image, image->entry));
}

/* Older linkers give every library an entry point, which is just its first function. */
static bool is_program(const struct elf_image *image)
{
	return image->type == ET_EXEC || elf_image_find_segment(image, PT_INTERP) ||
	       has_entry_stub(image);
}

/* The loader's _start is a short gap between functions that have tables. */
static bool is_in_entry_gap(struct unwind_module *tables, uint64_t elf_addr)
{
	const struct elf_image *image = module_image(tables->module);
	uint64_t gap = cfi_next_fde_start(eh_frame(tables), image->entry - 1) - image->entry;

	return elf_addr - image->entry < gap && gap <= MAX_ENTRY_STUB && has_entry_stub(image);
}

/* GCC splits off a function's unlikely paths. They are jumped to, with its frame in place. */
static bool is_cold_part(const struct symbol_answer *symbol)
{
	const char *name = symbol->frames[0].linkage_name;
	return name && strstr(name, ".cold");
}

static void bound_by_symbol(struct unwind_module *tables, struct code_place *place)
{
	const struct elf_image *image = module_image(tables->module);
	uint64_t elf_addr = place->pc - place->is_return;
	struct symbol_answer symbol;
	bool has_symbol = module_lookup(tables->module, elf_addr, LOOKUP_NO_LINES, &symbol);
	bool has_bounds = has_symbol && !(symbol.flags & SYMBOL_UNSIZED);

	place->function_start = has_symbol && !is_cold_part(&symbol) ? symbol.start : 0;
	place->function_end =
		has_bounds ? symbol.end : cfi_next_fde_start(eh_frame(tables), elf_addr);
	if ((has_bounds || elf_addr - image->entry < MAX_ENTRY_STUB) && is_program(image))
		place->program_entry = image->entry;
}

static void bound_by_fde(const struct cfi_fde *fde, struct code_place *place)
{
	place->function_start = fde->start;
	place->function_end = fde->end;
}

static bool has_started_fiber(struct analyzer *analyzer, const struct code_place *place)
{
	const struct fiber_analysis *fibers = place->arch->fibers;
	return place->is_return && fibers && fibers->has_started_fiber(analyzer, place);
}

struct function_tables {
	struct unwind_module *tables;
	const struct arch *arch;
	const struct cfi_fde *fde;
};

static bool are_exact(void *context)
{
	return cfi_describes_epilogue(((struct function_tables *)context)->fde);
}

static bool find_call_rule(void *context, uint64_t elf_addr, struct unwind_rule *out)
{
	const struct function_tables *function = context;
	struct cfi_fde fde;

	if (!find_fde(function->tables, elf_addr, &fde))
		return false;
	*out = rule_from_fde(function->arch, &fde, elf_addr);
	return true;
}

/* Tables describe one stack, and are not believed while their function leaves it for another. */
static struct unwind_rule rule_from_tables(struct unwind_module *tables, struct analyzer *analyzer,
					   struct code_place *place, const struct cfi_fde *fde)
{
	const struct arch *arch = place->arch;
	struct unwind_row row;
	if (!unwind_row_find(arch, fde, place->pc - place->is_return, &row))
		return rule_end(STACK_CUT_BAD_TABLES);

	bound_by_fde(fde, place);
	if ((!place->is_return && row_describes_saved_context(&row)) ||
	    (row_delivers_exceptions(&row) && arch->is_installing_handler(analyzer, place)))
		return rule_end(STACK_CUT_SWITCHING);

	struct unwind_rule rule = rule_from_row(&row);
	if (rule.kind == RULE_OFFSETS && has_started_fiber(analyzer, place))
		return rule_end(STACK_COMPLETE);

	struct function_tables function = {.tables = tables, .arch = arch, .fde = fde};
	const struct call_rules calls = {
		.are_exact = are_exact, .find = find_call_rule, .context = &function};
	return arch->check_rule(analyzer, place, rule, &calls);
}

static struct unwind_rule find_rule(struct unwind_module *tables, struct analyzer *analyzer,
				    struct code_place *place)
{
	uint64_t elf_addr = place->pc - place->is_return;
	struct unwind_rule rule;
	struct cfi_fde fde;
	bool has_fde = cfi_find_fde(eh_frame(tables), elf_addr, &fde);

	// A planted return address is the start of a stub, whatever lies before it.
	if (place->arch->stub_rule(place, has_fde && place->pc != fde.end, &rule))
		return rule;
	if (has_fde)
		return rule_from_tables(tables, analyzer, place, &fde);
	if (find_go_rule(tables, analyzer, place, &rule) ||
	    find_plt_rule(module_image(tables->module), elf_addr, &rule))
		return rule;
	if (is_in_entry_gap(tables, elf_addr))
		return rule_end(STACK_COMPLETE);
	if (cfi_find_fde(debug_frame(tables), elf_addr, &fde))
		return rule_from_tables(tables, analyzer, place, &fde);
	bound_by_symbol(tables, place);
	if (has_started_fiber(analyzer, place))
		return rule_end(STACK_COMPLETE);
	return place->arch->guess_rule(analyzer, place);
}

/* For a return address that follows no call. Runtimes push such addresses for their calls, and
 * the makers of fibers for when the fiber ends. */
static void note_planted(struct unwind_module *tables, struct analyzer *analyzer,
			 const struct code_place *planted, struct unwind_rule *rule)
{
	struct code_place place = {.arch = planted->arch, .code = planted->code, .pc = planted->pc};
	struct cfi_fde fde;

	if (rule->kind != RULE_OFFSETS && rule->kind != RULE_ROW && rule->kind != RULE_GUESS)
		return;
	// Without a way to tell them apart, it is taken for a part of some switch.
	if (!place.arch->fibers) {
		*rule = rule_end(STACK_CUT_SWITCHING);
		rule->is_dead_end = true;
		return;
	}
	if (find_fde(tables, place.pc, &fde))
		bound_by_fde(&fde, &place);
	else
		bound_by_symbol(tables, &place);

	// What lies before a function's start has nothing to do with it.
	if (place.pc == place.function_start)
		*rule = rule_end(STACK_CUT_UNMAPPED);
	rule->is_dead_end = place.arch->fibers->is_dead_end(analyzer, &place);
}

static enum entry_kind find_entry_kind(struct unwind_module *tables, struct analyzer *analyzer,
				       struct code_place *place)
{
	uint64_t elf_addr = place->pc - place->is_return;
	struct unwind_rule rule;
	struct cfi_fde fde;
	bool has_fde = find_fde(tables, elf_addr, &fde);

	if (!place->arch->fibers)
		return ENTRY_NONE;
	if (has_fde) {
		rule = rule_from_fde(place->arch, &fde, elf_addr);
		bound_by_fde(&fde, place);
		if (rule_from_fde(place->arch, &fde, fde.start)
			    .saved) // a cold part, whose frame is in place
			place->function_start = 0;
	} else {
		bound_by_symbol(tables, place);
	}
	return unwind_entry_kind(&tables->entry_memos, module_image(tables->module), analyzer,
				 *place, has_fde ? &rule : NULL);
}

static struct frame_size find_frame_size(struct unwind_module *tables, struct analyzer *analyzer,
					 struct code_place *place)
{
	struct symbol_answer symbol;
	struct cfi_fde fde;

	if (find_fde(tables, place->pc, &fde)) {
		bound_by_fde(&fde, place);
	} else if (module_lookup(tables->module, place->pc, LOOKUP_NO_LINES, &symbol)) {
		place->function_start = symbol.start;
		place->function_end = symbol.end;
	} else {
		return (struct frame_size){.kind = FRAME_SIZE_UNKNOWN};
	}
	return place->arch->frame_size(analyzer, place);
}

void unwind_module_ask(struct unwind_module *tables, struct analyzer *analyzer,
		       enum unwind_question question, uint64_t elf_addr, union unwind_answer *out)
{
	const struct code_reader code = {read_code, module_image(tables->module)};
	const struct arch *arch = elf_image_arch(module_image(tables->module));
	struct code_place place = {.arch = arch,
				   .code = &code,
				   .pc = elf_addr,
				   .is_return = unwind_asks_of_return(question)};

	if (question == ASK_RETURN_SITE)
		out->site = arch->return_site(&code, elf_addr);
	else if (question == ASK_FRAME_SIZE)
		out->size = find_frame_size(tables, analyzer, &place);
	else if (question == ASK_ENTRY || question == ASK_CALLER_ENTRY)
		out->entry_kind = find_entry_kind(tables, analyzer, &place);
	else
		out->rule = find_rule(tables, analyzer, &place);
	if (question == ASK_CALLER_RULE &&
	    arch->return_site(&code, elf_addr).kind == RETURN_SITE_NONE)
		note_planted(tables, analyzer, &place, &out->rule);
}

bool unwind_module_find_row(struct unwind_module *tables, uint64_t elf_addr, struct unwind_row *out)
{
	struct cfi_fde fde;
	return find_fde(tables, elf_addr, &fde) &&
	       unwind_row_find(elf_image_arch(module_image(tables->module)), &fde, elf_addr, out);
}
