#include "symbols/providers/go.h"

#include "binary/go_table.h"
#include "symbols/module.h"

struct go_provider {
	struct provider base;
	struct go_table table;
};

static bool lookup(struct provider *provider, uint64_t elf_addr, unsigned lookup_flags,
		   struct symbol_answer *answer)
{
	const struct go_table *table = &((struct go_provider *)provider)->table;
	struct go_function function;

	if (!go_find_function(table, elf_addr, &function))
		return false;
	symbol_answer_set(answer, NULL, function.start, function.end, 0);
	answer->frame_count = 0;

	struct go_source source = {.is_inlined = true, .call_addr = elf_addr};
	while (source.is_inlined && answer->frame_count < SYMBOL_MAX_FRAMES) {
		source = go_find_source(table, &function, source.call_addr);

		struct symbol_frame *frame = &answer->frames[answer->frame_count++];
		*frame = (struct symbol_frame){
			.name = source.name,
			.file = source.file,
			.line = source.line,
		};
		if (lookup_flags & LOOKUP_DETAILS) {
			frame->decl_file = source.file;
			frame->decl_line = source.decl_line;
		}
	}
	if (source.is_inlined)
		answer->frames[SYMBOL_MAX_FRAMES - 1] =
			(struct symbol_frame){.name = function.name};
	return true;
}

static void release(struct provider *provider)
{
	free(provider);
}

struct error *go_provider_open(struct module *module, struct provider **out)
{
	static const struct provider_ops ops = {.name = "go", .lookup = lookup, .free = release};
	struct go_table table;

	*out = NULL;
	if (!go_table_open(module_image(module), &table))
		return NULL;

	struct go_provider *provider = malloc(sizeof(*provider));
	if (!provider)
		return error_no_memory();
	*provider = (struct go_provider){{&ops}, table};
	*out = &provider->base;
	return NULL;
}
