#include "analysis/quality/runtime_advice.h"

#include "base/text/text.h"

static const struct {
	const char *program, *library; // the starts of their names
	struct runtime_advice advice;
} runtimes[] = {
	{"java",
	 "libjvm",
	 {.on_missing_names =
		  "while java still runs, run 'jcmd PID Compiler.perfmap' and report again; "
		  "or start it with -XX:+UnlockDiagnosticVMOptions -XX:+DumpPerfMapAtExit",
	  .on_missing_lines = "java's perf map has none",
	  .on_cut_stacks = "run java with -XX:+PreserveFramePointer"}},
	{"node",
	 "libnode",
	 {.on_missing_names = "run node with --perf-prof --interpreted-frames-native-stack",
	  // It writes its jitdump in blocks of 2 MB, which come too late for a file's names.
	  .on_late_names = "run node with --perf-basic-prof --interpreted-frames-native-stack",
	  .on_missing_lines = "run node with --perf-prof",
	  .on_cut_stacks = "run node with --perf-prof --perf-prof-unwinding-info"}},
};

static const struct runtime_advice of_any = {
	.on_missing_names =
		"have the runtime write a perf map or a jitdump, or give a map to --map",
	.on_missing_lines = "have the runtime write a jitdump",
	.on_cut_stacks = "have the runtime keep frame pointers, or write unwind data to a jitdump",
};

static bool has_module(const struct profile *profile, const char *start)
{
	for (uint32_t module = 0; module < profile->modules.count; module++)
		if (text_starts_with(profile_module_name(profile, module), start))
			return true;
	return false;
}

const struct runtime_advice *runtime_of_code(const struct profile *profile, uint32_t module)
{
	uint32_t process = profile->modules.items[module].process;
	const char *name = process == NO_INDEX
				   ? ""
				   : profile_text(profile, profile->processes.items[process].name);
	for (size_t i = 0; i < COUNT_OF(runtimes); i++)
		if (text_starts_with(name, runtimes[i].program))
			return &runtimes[i].advice;
	for (size_t i = 0; i < COUNT_OF(runtimes); i++)
		if (has_module(profile, runtimes[i].library))
			return &runtimes[i].advice;
	return &of_any;
}

const char *runtime_parked_tasks(const struct profile *profile)
{
	static const struct {
		const char *function, *tasks;
	} signs[] = {
		{"runtime.goexit", "goroutines"},
		{"runtime.mcall", "goroutines"},
		{"tokio::runtime", "async tasks"},
		{"uv_run", "async tasks"},
		{"boost::asio::detail::scheduler", "async tasks"},
	};
	vec_each(function, &profile->functions)
		for (size_t i = 0; i < COUNT_OF(signs); i++)
			if (text_starts_with(profile_text(profile, function->name),
					     signs[i].function))
				return signs[i].tasks;
	return has_module(profile, "_asyncio.") ? "async tasks" : NULL;
}
