#include "cli/options/symbol_options.h"

#include "symbols/providers/addr2line.h"

#define FIELD(name) offsetof(struct symbol_options, name)

const struct option_spec symbol_option_specs[] = {
	{"map", 0, OPTION_LIST, FIELD(maps), "FILE[@MODULE|@PID]",
	 .help = "name addresses from nm's output, a perf map or a jitdump"},
	{"debug-file", 0, OPTION_LIST, FIELD(debug_files), "FILE",
	 .help = "a debug file or an unstripped copy, matched by build id"},
	{"debug-dir", 0, OPTION_LIST, FIELD(debug_dirs), "DIR",
	 .help = "look for such files in this folder"},
	{"sysroot", 0, OPTION_TEXT, FIELD(sysroot), "DIR",
	 .help = "a copy of the recording machine's files"},
	{"source-path", 0, OPTION_LIST, FIELD(source_paths), "OLD=NEW",
	 .help = "source files that were under OLD are now under NEW"},
	{"mapper", 0, OPTION_CHOICE, FIELD(mapper), .help = "what reads debug information",
	 .choices = (const char *const[]){"builtin", "addr2line", NULL}},
	{0},
};

struct error *symbol_options_visit(const struct symbol_options *options, setting_visitor *visit,
				   void *context)
{
	vec_each(value, &options->maps)
		TRY(visit(context, SETTING_MAP, *value));
	vec_each(value, &options->debug_files)
		TRY(visit(context, SETTING_DEBUG_FILE, *value));
	vec_each(value, &options->debug_dirs)
		TRY(visit(context, SETTING_DEBUG_DIR, *value));
	vec_each(value, &options->source_paths)
		TRY(visit(context, SETTING_SOURCE_PATH, *value));
	return options->sysroot ? visit(context, SETTING_SYSROOT, options->sysroot) : NULL;
}

static struct error *add_source(void *sources, enum setting_kind kind, const char *value)
{
	return symbol_sources_add(sources, kind, value);
}

struct error *symbol_options_load(const struct symbol_options *options,
				  const char *const *profile_paths, size_t profile_count,
				  struct symbol_sources *sources)
{
	sources->settings.mapper = options->mapper;
	if (options->mapper == MAPPER_ADDR2LINE)
		TRY(addr2line_check());
	TRY(symbol_options_visit(options, add_source, sources));
	for (size_t i = 0; i < profile_count; i++)
		symbol_sources_add_saved(sources, profile_paths[i]);
	symbol_sources_add_saved(sources, NULL);
	return NULL;
}
