#include "symbols/module.h"

#include "base/log.h"
#include "base/once.h"
#include "symbols/names/aliases.h"
#include "symbols/names/fuller_names.h"
#include "symbols/providers/addr2line.h"
#include "symbols/providers/bounded_labels.h"
#include "symbols/providers/dwarf.h"
#include "symbols/providers/elf_symbols.h"
#include "symbols/providers/go.h"
#include "symbols/providers/mini_debug_info.h"
#include "symbols/providers/plt.h"
#include "symbols/providers/swept_bounds.h"
#include "symbols/providers/unwind_bounds.h"
#include "symbols/providers/vdso.h"

/* In the order in which they are asked. */
enum source {
	SOURCE_DWARF,
	SOURCE_GO,
	SOURCE_SYMTAB, // the first that gives no lines
	SOURCE_DYNSYM,
	SOURCE_MINI_DEBUG_INFO,
	SOURCE_PLT,
	SOURCE_VDSO,
	SOURCE_UNWIND_BOUNDS,
	SOURCE_SWEPT_BOUNDS,
	SOURCE_COUNT
};

/* Each has a lock of its own, because one source's opener may need another source. */
struct lazy_provider {
	struct once once;
	struct provider *provider;
	struct error *failure;
};

struct module {
	struct elf_image *image, *debug_image, *mini_image;
	struct symbol_settings settings;
	struct once debug_search;
	struct error *refusal;
	struct lazy_provider sources[SOURCE_COUNT];
};

struct error *module_new(struct elf_image *image, const struct symbol_settings *settings,
			 struct module **out)
{
	struct module *module = calloc(1, sizeof(*module));
	if (!module) {
		elf_image_free(image);
		return error_no_memory();
	}
	module->image = image;
	if (settings)
		module->settings = *settings;
	*out = module;
	return NULL;
}

struct error *module_open(const char *path, const struct symbol_settings *settings,
			  struct module **out)
{
	struct elf_image *image = NULL;
	TRY(elf_image_open(path, &image));
	return module_new(image, settings, out);
}

void module_free(struct module *module)
{
	if (!module)
		return;
	for (enum source source = 0; source < SOURCE_COUNT; source++) {
		provider_free(module->sources[source].provider);
		error_free(module->sources[source].failure);
	}
	error_free(module->refusal);
	elf_image_free(module->mini_image);
	elf_image_free(module->debug_image);
	elf_image_free(module->image);
	free(module);
}

struct elf_image *module_image(const struct module *module)
{
	return module->image;
}

const struct symbol_settings *module_settings(const struct module *module)
{
	return &module->settings;
}

struct elf_image *module_debug_image(struct module *module)
{
	if (once_begin(&module->debug_search)) {
		if (!debug_file_has_dwarf(module->image))
			module->debug_image = debug_file_find(
				module->image, &module->settings.search, &module->refusal);
		once_end(&module->debug_search);
	}
	return module->debug_image;
}

static struct provider *source_provider(struct module *module, enum source source);

static struct error *open_dwarf(struct module *module, struct provider **out)
{
	return module->settings.mapper == MAPPER_ADDR2LINE ? addr2line_provider_open(module, out)
							   : dwarf_provider_open(module, out);
}

static struct error *open_symtab(struct module *module, struct provider **out)
{
	// A debug file's table is the whole one, where `strip -x` or the like left a part.
	const struct elf_image *debug = module_debug_image(module);
	bool use_debug = debug && elf_image_find_section_type(debug, SHT_SYMTAB);
	return symtab_provider_open(use_debug ? debug : module->image, "symtab", out);
}

static struct error *open_dynsym(struct module *module, struct provider **out)
{
	TRY(dynsym_provider_open(module->image, out));
	return bounded_labels_wrap(out, source_provider(module, SOURCE_UNWIND_BOUNDS),
				   source_provider(module, SOURCE_SWEPT_BOUNDS));
}

static struct error *open_mini_debug_info(struct module *module, struct provider **out)
{
	TRY(mini_debug_info_open(module->image, &module->mini_image));
	return module->mini_image ? symtab_provider_open(module->mini_image, "minidebuginfo", out)
				  : NULL;
}

static struct error *open_plt(struct module *module, struct provider **out)
{
	struct provider *symbols =
		source_provider(module, SOURCE_SYMTAB) ?: source_provider(module, SOURCE_DYNSYM);
	return plt_provider_open(module->image, symbols, out);
}

static struct error *open_vdso(struct module *module, struct provider **out)
{
	if (!image_is_vdso(module->image))
		return NULL;
	return vdso_provider_open(module->image, source_provider(module, SOURCE_DYNSYM),
				  source_provider(module, SOURCE_UNWIND_BOUNDS), out);
}

static struct error *open_unwind_bounds(struct module *module, struct provider **out)
{
	return unwind_bounds_provider_open(module->image, out);
}

static struct error *open_swept_bounds(struct module *module, struct provider **out)
{
	if (source_provider(module, SOURCE_SYMTAB) ||
	    source_provider(module, SOURCE_MINI_DEBUG_INFO))
		return NULL;
	return swept_bounds_provider_open(module->image,
					  source_provider(module, SOURCE_UNWIND_BOUNDS), out);
}

static struct error *(*const openers[SOURCE_COUNT])(struct module *, struct provider **) = {
	[SOURCE_DWARF] = open_dwarf,
	[SOURCE_GO] = go_provider_open,
	[SOURCE_SYMTAB] = open_symtab,
	[SOURCE_DYNSYM] = open_dynsym,
	[SOURCE_MINI_DEBUG_INFO] = open_mini_debug_info,
	[SOURCE_PLT] = open_plt,
	[SOURCE_VDSO] = open_vdso,
	[SOURCE_UNWIND_BOUNDS] = open_unwind_bounds,
	[SOURCE_SWEPT_BOUNDS] = open_swept_bounds,
};

static struct provider *source_provider(struct module *module, enum source source)
{
	struct lazy_provider *lazy = &module->sources[source];
	if (once_begin(&lazy->once)) {
		lazy->failure = openers[source](module, &lazy->provider);
		if (lazy->failure)
			log_at(LOG_FILES, "%s", lazy->failure->message);
		else if (lazy->provider)
			log_at(LOG_FILES, "%s: reading its %s", module->image->path,
			       lazy->provider->ops->name);
		once_end(&lazy->once);
	}
	return lazy->provider;
}

void module_prepare(struct module *module, const uint64_t *elf_addrs, size_t count)
{
	struct provider *provider = source_provider(module, SOURCE_DWARF);
	if (provider && provider->ops->prepare)
		provider->ops->prepare(provider, elf_addrs, count);
}

/* Asks sources in turn until one names a function, and returns the first that was not needed. */
static enum source ask_in_turn(struct module *module, enum source first, enum source end,
			       struct choice *choice)
{
	for (enum source source = first; source < end; source++) {
		struct provider *provider = source_provider(module, source);
		if (provider && choice_ask(choice, provider->ops->name, provider, 0))
			return source + 1;
	}
	return end;
}

/* An observer also hears what the sources that were passed over would have said. */
static void show_unneeded(struct module *module, enum source first, enum source end,
			  const struct choice *choice)
{
	for (enum source source = first; choice->observer && source < end; source++) {
		struct provider *provider = source_provider(module, source);
		if (provider)
			choice_show(choice, provider->ops->name, provider, 0,
				    "not needed: a fuller source names the function");
	}
}

void module_ask(struct module *module, struct choice *choice)
{
	enum source next = choice->lookup_flags & LOOKUP_NO_LINES ? SOURCE_SYMTAB : SOURCE_DWARF;
	next = ask_in_turn(module, next, SOURCE_SYMTAB, choice);
	show_unneeded(module, next, SOURCE_SYMTAB, choice);

	next = SOURCE_SYMTAB;
	if (!choice_has_name(choice) || choice->best->start == choice->best->end)
		next = ask_in_turn(module, next, SOURCE_COUNT, choice);
	else if (choice->lookup_flags & LOOKUP_ALIASES)
		next = ask_in_turn(module, next, SOURCE_DYNSYM, choice);
	show_unneeded(module, next, SOURCE_COUNT, choice);

	if (!choice->found || !(choice->lookup_flags & LOOKUP_ALIASES))
		return;
	struct provider *symbols = source_provider(module, SOURCE_SYMTAB);
	if (symbols)
		fuller_names_take(choice->best, symbols);
	aliases_prefer_public(choice->best);
}

bool module_lookup(struct module *module, uint64_t elf_addr, unsigned lookup_flags,
		   struct symbol_answer *answer)
{
	struct choice choice = {.addr = elf_addr, .lookup_flags = lookup_flags, .best = answer};
	module_ask(module, &choice);
	return choice.found;
}

bool module_has_lines(struct module *module)
{
	return source_provider(module, SOURCE_DWARF) || source_provider(module, SOURCE_GO);
}

const char *module_problem(struct module *module)
{
	for (enum source source = 0; source < SOURCE_COUNT; source++) {
		const struct lazy_provider *lazy = &module->sources[source];
		if (!lazy->once.done)
			continue;
		if (lazy->failure)
			return lazy->failure->message;
		struct provider *provider = lazy->provider;
		const char *problem = provider && provider->ops->problem
					      ? provider->ops->problem(provider)
					      : NULL;
		if (problem)
			return problem;
	}
	return NULL;
}

const char *module_refusal(struct module *module)
{
	return module->debug_search.done && module->refusal ? module->refusal->message : NULL;
}

struct error *module_check_unchanged(struct module *module)
{
	TRY(elf_image_check_unchanged(module->image));
	if (module->debug_search.done)
		TRY(elf_image_check_unchanged(module->debug_image));
	for (enum source source = 0; source < SOURCE_COUNT; source++) {
		const struct lazy_provider *lazy = &module->sources[source];
		if (lazy->once.done && lazy->provider && lazy->provider->ops->check_unchanged)
			TRY(lazy->provider->ops->check_unchanged(lazy->provider));
	}
	return NULL;
}
