#include "cli/options/view_options.h"

#define FIELD(name) offsetof(struct filter, name)

const struct option_spec filter_options[] = {
	{"event", 0, OPTION_TEXT, FIELD(event), "NAME",
	 .help = "the event to show, if there are several"},
	{"focus", 0, OPTION_LIST, FIELD(focus), "PATTERN",
	 .help = "only stacks through such a function"},
	{"hide", 0, OPTION_LIST, FIELD(hide), "PATTERN",
	 .help = "give such functions' time to their callers"},
	{"only", 0, OPTION_LIST, FIELD(only), "PATTERN", .help = "hide all other functions"},
	{"root", 0, OPTION_LIST, FIELD(root), "PATTERN",
	 .help = "as --focus, and begin the stacks at that function"},
	{"thread", 0, OPTION_LIST, FIELD(threads), "TIDS|PATTERN", .help = "only these threads"},
	{"pid", 0, OPTION_LIST, FIELD(pids), "PIDS", .help = "only these processes"},
	{"rank", 0, OPTION_LIST, FIELD(ranks), "RANKS", .help = "only these ranks, as in 0-3,7"},
	{"state", 0, OPTION_LIST, FIELD(states), "STATE,...",
	 .help = "only running, blocked or runnable time; idle threads too"},
	{"module", 0, OPTION_LIST, FIELD(modules), "PATTERN",
	 .help = "only samples taken in such a module"},
	{"region", 0, OPTION_ONCE, FIELD(region), "NAME",
	 .help = "only samples inside this marked region"},
	{"time", 0, OPTION_ONCE, FIELD(time), "A-B",
	 .help = "only from A to B: seconds into the run, or 14:05-14:10"},
	{"last", 0, OPTION_ONCE, FIELD(last), "DURATION",
	 .help = "only the end of the run, as in 30s, 5m or 2h"},
	{"waiting", 0, OPTION_LIST, FIELD(waiting), "PATTERN",
	 .help = "count such functions as waiting, though they spin"},
	{"native", 0, OPTION_FLAG, FIELD(native),
	 .help = "show runtimes' own frames and unnamed code too"},
	{"no-inlines", 0, OPTION_FLAG, FIELD(no_inlines),
	 .help = "count inlined code as its caller's"},
	{"fold-recursion", 0, OPTION_FLAG, FIELD(fold_recursion),
	 .help = "show one turn of each recursion"},
	{0},
};

static struct error *gather_sources(void *options, const char *const *paths, size_t count,
				    struct symbol_sources *sources)
{
	return symbol_options_load(options, paths, count, sources);
}

struct error *view_load(const struct view_settings *settings, char *const *operands, size_t count,
			bool timeline, struct loaded **out)
{
	struct load_request request = {.operands = operands,
				       .operand_count = count,
				       .filter = &settings->filter,
				       .timeline = timeline,
				       .sums_threads = settings->sums_threads,
				       .wants_loops = settings->wants_loops,
				       .trusts_summary = settings->trusts_summary,
				       .is_named = settings->is_named,
				       .gather_sources = gather_sources,
				       .context = (void *)&settings->symbols};
	return load_profiles(&request, out);
}
