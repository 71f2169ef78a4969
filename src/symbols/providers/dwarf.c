#include "symbols/providers/dwarf.h"

#include <errno.h>

#include "base/io/file.h"
#include "base/log.h"
#include "symbols/index/cache.h"
#include "symbols/index/reader.h"

struct dwarf_provider {
	struct provider base;
	struct module *module;
	const struct elf_image *debug;

	char *index_path; // NULL without a cache
	struct bytes index_file;
	struct index_reader index;
	bool has_index;

	struct once source_once;
	struct dwarf_source *source;
	struct error *failure;
};

static const struct elf_image *image_with_dwarf(struct module *module)
{
	const struct elf_image *image = module_debug_image(module) ?: module_image(module);
	return debug_file_has_dwarf(image) ? image : NULL;
}

static struct error *open_source(struct module *module, const struct elf_image *debug,
				 struct dwarf_source **out)
{
	return dwarf_source_open(module_image(module), debug, &module_settings(module)->search,
				 out);
}

static bool index_is_usable(const struct dwarf_provider *provider)
{
	return provider->has_index && !provider->index.is_damaged;
}

/* NULL if it cannot be opened. */
static struct dwarf_source *source_of(struct dwarf_provider *provider)
{
	if (once_begin(&provider->source_once)) {
		if (provider->has_index) {
			log_at(LOG_FILES, "index %s: damaged, and removed", provider->index_path);
			unlink(provider->index_path);
		}
		provider->failure =
			open_source(provider->module, provider->debug, &provider->source);
		once_end(&provider->source_once);
	}
	return provider->source;
}

static inline void set_frame(struct symbol_frame *frame, const struct dwarf_function *function,
			     const struct code_map *map, const char *file,
			     struct source_position position, unsigned lookup_flags)
{
	*frame = (struct symbol_frame){
		.name = function->qualified_name,
		.linkage_name = function->linkage_name,
		.file = file,
		.decl_file = function->decl_file,
		.file_md5 = function->decl_md5,
		.decl_line = function->decl_line,
		.line = position.line,
		.column = position.column,
		.discriminator = position.discriminator,
		.optimisation = function->optimisation,
	};
	if ((lookup_flags & LOOKUP_ALIASES) && !function->linkage_name && function->is_mangled &&
	    function->code_span < map->outermost.count)
		frame->code_addr = map->outermost.starts[function->code_span];
	if (lookup_flags & LOOKUP_BARE_NAMES) {
		frame->name = function->name;
		if (!function->linkage_name && !function->is_mangled)
			frame->linkage_name = function->name;
	}
}

static bool find_frames(const struct code_map *map, uint64_t elf_addr, struct code_frame *frames,
			struct symbol_answer *answer)
{
	struct addr_range extent = code_map_extent(map, elf_addr);
	answer->start = extent.start;
	answer->end = extent.end;
	answer->flags = 0;
	answer->frame_count = code_map_frames(map, elf_addr, frames, SYMBOL_MAX_FRAMES);
	return answer->frame_count > 0;
}

static bool lookup_in_source(struct dwarf_source *source, uint64_t elf_addr, unsigned lookup_flags,
			     struct symbol_answer *answer)
{
	static const struct dwarf_function nameless;
	static _Thread_local uint32_t hint;
	uint32_t unit = span_map_find(dwarf_source_units(source), elf_addr, &hint);
	const struct unit_code *code = unit == NO_INDEX ? NULL : dwarf_source_unit(source, unit);
	struct code_frame frames[SYMBOL_MAX_FRAMES];
	if (!code || !find_frames(&code->map, elf_addr, frames, answer))
		return false;
	for (uint32_t i = 0; i < answer->frame_count; i++) {
		uint32_t function = frames[i].function, file = frames[i].position.file;
		bool is_owned = (lookup_flags & LOOKUP_OWNERS) && function < code->function_count &&
				code->functions[function].owner != NO_INDEX;
		function = is_owned ? code->functions[function].owner : function;
		set_frame(&answer->frames[i],
			  function < code->function_count ? &code->functions[function] : &nameless,
			  &code->map, file < code->file_count ? code->files[file] : NULL,
			  frames[i].position, lookup_flags);
		answer->frames[i].is_outlined = is_owned;
	}
	return true;
}

static bool lookup_in_index(struct index_reader *index, uint64_t elf_addr, unsigned lookup_flags,
			    struct symbol_answer *answer)
{
	const struct indexed_code *code = index_reader_find(index, elf_addr);
	struct code_frame frames[SYMBOL_MAX_FRAMES];
	if (!code || !find_frames(&code->map, elf_addr, frames, answer))
		return false;
	for (uint32_t i = 0; i < answer->frame_count; i++) {
		uint32_t number = frames[i].function, file = frames[i].position.file;
		bool is_owned = (lookup_flags & LOOKUP_OWNERS) && number < code->function_count &&
				code->functions[number].owner != NO_INDEX;
		number = is_owned ? code->functions[number].owner : number;
		struct dwarf_function function = index_reader_function(index, code, number);
		set_frame(&answer->frames[i], &function, &code->map,
			  file < code->file_count ? index_reader_string(index, code->files[file])
						  : NULL,
			  frames[i].position, lookup_flags);
		answer->frames[i].is_outlined = is_owned;
		if (function.linkage_name)
			answer->frames[i].demangled =
				index_reader_string(index, code->functions[number].demangled_name);
	}
	return true;
}

static bool lookup(struct provider *base, uint64_t elf_addr, unsigned lookup_flags,
		   struct symbol_answer *answer)
{
	struct dwarf_provider *provider = (struct dwarf_provider *)base;
	if (index_is_usable(provider)) {
		bool found = lookup_in_index(&provider->index, elf_addr, lookup_flags, answer);
		if (!provider->index.is_damaged)
			return found;
	}
	struct dwarf_source *source = source_of(provider);
	return source && lookup_in_source(source, elf_addr, lookup_flags, answer);
}

static void prepare(struct provider *base, const uint64_t *elf_addrs, size_t count)
{
	struct dwarf_provider *provider = (struct dwarf_provider *)base;
	if (count && !index_is_usable(provider) && source_of(provider))
		dwarf_source_prepare(provider->source, elf_addrs, count);
}

static const char *problem(struct provider *base)
{
	struct dwarf_provider *provider = (struct dwarf_provider *)base;
	if (!provider->source_once.done)
		return NULL;
	return provider->failure ? provider->failure->message
				 : dwarf_source_problem(provider->source);
}

static struct error *check_unchanged(struct provider *base)
{
	struct dwarf_provider *provider = (struct dwarf_provider *)base;
	if (provider->has_index && file_mapping_was_cut(provider->index_file))
		return error_new(ERROR_NOT_FOUND, "%s was truncated while it was being read",
				 provider->index_path);
	return provider->source_once.done && provider->source
		       ? dwarf_source_check_unchanged(provider->source)
		       : NULL;
}

static void release(struct provider *base)
{
	struct dwarf_provider *provider = (struct dwarf_provider *)base;
	AUTO(error_free)
	struct error *change =
		provider->source ? dwarf_source_check_unchanged(provider->source) : NULL;
	if (provider->source && provider->index_path && !change)
		index_cache_store_if_worthwhile(provider->index_path, index_key_of(provider->debug),
						provider->source);
	dwarf_source_free(provider->source);
	error_free(provider->failure);
	index_reader_fini(&provider->index);
	file_unmap(&provider->index_file);
	free(provider->index_path);
	free(provider);
}

static struct error *open_index(struct dwarf_provider *provider)
{
	TRY(index_cache_path(provider->debug, &provider->index_path));
	TRY(index_cache_map(provider->index_path, &provider->index_file));
	TRY(error_wrap(index_reader_init(&provider->index, provider->index_file,
					 index_key_of(provider->debug)),
		       "%s", provider->index_path));
	provider->has_index = true;
	log_at(LOG_FILES, "index %s: used for %s", provider->index_path, provider->debug->path);
	return NULL;
}

struct error *dwarf_provider_open(struct module *module, struct provider **out)
{
	static const struct provider_ops ops = {.name = "dwarf",
						.lookup = lookup,
						.prepare = prepare,
						.problem = problem,
						.free = release,
						.check_unchanged = check_unchanged};
	*out = NULL;
	const struct elf_image *debug = image_with_dwarf(module);
	if (!debug)
		return NULL;
	struct dwarf_provider *provider = calloc(1, sizeof(*provider));
	if (!provider)
		return error_no_memory();
	provider->base.ops = &ops;
	provider->module = module;
	provider->debug = debug;
	AUTO(error_free)
	struct error *miss = module_settings(module)->no_cache ? NULL : open_index(provider);
	if (miss && miss->errnum != ENOENT)
		log_at(LOG_FILES, "no index is used: %s", miss->message);
	*out = &provider->base;
	return NULL;
}

struct error *dwarf_index_build(struct module *module, char **path)
{
	const struct elf_image *debug = image_with_dwarf(module);
	if (!debug)
		return error_new(ERROR_NOT_FOUND,
				 "%s has no DWARF to index; build it with -g, or install its debug "
				 "package",
				 module_image(module)->path);
	AUTO(free) char *index_path = NULL;
	AUTO(dwarf_source_free) struct dwarf_source *source = NULL;
	TRY(index_cache_path(debug, &index_path));
	TRY(open_source(module, debug, &source));
	struct index_recipe recipe = {.key = index_key_of(debug), .with_demangled_names = true};
	TRY(index_cache_store(index_path, recipe, source));
	*path = TAKE(index_path);
	return NULL;
}
