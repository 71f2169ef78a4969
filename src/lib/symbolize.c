#include <sonde/symbolize.h>

#include "lib/public.h"
#include "symbols/module.h"
#include "symbols/names/name_cache.h"

#define KNOWN_FLAGS (SONDE_SYMBOLIZER_NO_CACHE | SONDE_SYMBOLIZER_OFFLINE)

struct sonde_symbolizer {
	struct module *module;
	struct name_cache *names;
	char *debug_dir, *sysroot;
};

DEFINE_AUTO(sonde_symbolizer_free, struct sonde_symbolizer)

static struct error *open_symbolizer(const char *path, const struct sonde_symbolizer_opts *given,
				     struct sonde_symbolizer **out)
{
	struct sonde_symbolizer_opts opts = {0};
	TRY(public_options_read(given, &opts, sizeof(opts)));
	if (opts.flags & ~(uint64_t)KNOWN_FLAGS)
		return error_new(ERROR_UNSUPPORTED,
				 "the flags need a later libsonde than " SONDE_VERSION);
	AUTO(sonde_symbolizer_free) struct sonde_symbolizer *made = calloc(1, sizeof(*made));
	if (!made || (opts.debug_dir && !(made->debug_dir = strdup(opts.debug_dir))) ||
	    (opts.sysroot && !(made->sysroot = strdup(opts.sysroot))))
		return error_no_memory();

	struct symbol_settings settings = {
		.search.debug_dirs = (const char *const *)&made->debug_dir,
		.search.debug_dir_count = made->debug_dir != NULL,
		.search.sysroot = made->sysroot,
		.search.offline = opts.flags & SONDE_SYMBOLIZER_OFFLINE,
		.no_cache = opts.flags & SONDE_SYMBOLIZER_NO_CACHE,
	};
	TRY(module_open(path, &settings, &made->module));
	TRY(name_cache_new(&made->names));
	*out = TAKE(made);
	return NULL;
}

struct sonde_error *sonde_symbolizer_open(const char *path,
					  const struct sonde_symbolizer_opts *opts,
					  struct sonde_symbolizer **out)
{
	*out = NULL;
	return public_error(open_symbolizer(path, opts, out));
}

void sonde_symbolizer_free(struct sonde_symbolizer *symbolizer)
{
	if (!symbolizer)
		return;
	name_cache_free(symbolizer->names);
	module_free(symbolizer->module);
	free(symbolizer->debug_dir);
	free(symbolizer->sysroot);
	free(symbolizer);
}

static struct sonde_frame public_frame(struct name_cache *names, const struct symbol_frame *frame)
{
	return (struct sonde_frame){
		.function = name_cache_frame(names, frame),
		.linkage_name = frame->linkage_name,
		.file = frame->file,
		.decl_file = frame->decl_file,
		.line = frame->line,
		.column = frame->column,
		.discriminator = frame->discriminator,
		.decl_line = frame->decl_line,
	};
}

struct sonde_error *sonde_symbolize(struct sonde_symbolizer *symbolizer, uint64_t elf_addr,
				    struct sonde_location **out)
{
	*out = NULL;
	struct symbol_answer answer;
	bool found = module_lookup(symbolizer->module, elf_addr, LOOKUP_DETAILS | LOOKUP_ALIASES,
				   &answer);
	struct error *change = module_check_unchanged(symbolizer->module);
	if (change)
		return public_error(change);
	size_t count = found ? answer.frame_count : 0;
	// One block: the location, its frames, and the pointers to them.
	struct sonde_location *location = *out = calloc(
		1, sizeof(*location) + count * (sizeof(struct sonde_frame) + sizeof(void *)));
	if (!location)
		return public_error(error_no_memory());
	if (!found)
		return NULL;

	struct sonde_frame *frames = (struct sonde_frame *)(location + 1);
	const struct sonde_frame **pointers = (const struct sonde_frame **)(frames + count);
	for (size_t i = 0; i < count; i++) {
		frames[i] = public_frame(symbolizer->names, &answer.frames[i]);
		pointers[i] = &frames[i];
	}
	*location = (struct sonde_location){.frames = pointers,
					    .frame_count = count,
					    .start = answer.start,
					    .end = answer.end,
					    .provider = answer.provider};
	return NULL;
}

void sonde_location_free(struct sonde_location *location)
{
	free(location);
}

void sonde_symbolizer_prepare(struct sonde_symbolizer *symbolizer, const uint64_t *elf_addrs,
			      size_t count)
{
	AUTO(error_free) struct error *change = module_check_unchanged(symbolizer->module);
	if (!change)
		module_prepare(symbolizer->module, elf_addrs, count);
}

bool sonde_symbolizer_offset_to_addr(const struct sonde_symbolizer *symbolizer,
				     uint64_t file_offset, uint64_t *elf_addr)
{
	return elf_image_offset_to_addr(module_image(symbolizer->module), file_offset, elf_addr);
}

const char *sonde_symbolizer_problem(struct sonde_symbolizer *symbolizer)
{
	return module_problem(symbolizer->module) ?: module_refusal(symbolizer->module) ?: name_cache_problem(symbolizer->names);
}
