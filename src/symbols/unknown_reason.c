#include "symbols/unknown_reason.h"

#include "base/text/text.h"

#define NO_LINE "no-line"
#define UNCOVERED "between-symbols"
#define DAMAGED "damaged-debug-info"
#define FILE_MISSING "file-missing"
#define FILE_CHANGED "file-changed"

static bool is_from_a_package(const char *path)
{
	return (text_starts_with(path, "/usr/") && !text_starts_with(path, "/usr/local/")) ||
	       text_starts_with(path, "/lib") || text_starts_with(path, "/bin/") ||
	       text_starts_with(path, "/sbin/");
}

struct unknown_reason why_unknown_in_module(struct module *module, enum lack lack)
{
	bool has_lines = module_has_lines(module);
	if (lack == LACKS_NOTHING)
		return (struct unknown_reason){0};
	if (module_problem(module))
		return (struct unknown_reason){
			.reason = DAMAGED,
			.detail = "has debug data that cannot be read",
			.cause = module_problem(module),
			.advice = "rebuild or reinstall it and its debug files"};
	if (has_lines && lack == LACKS_NAME)
		return (struct unknown_reason){
			.reason = UNCOVERED,
			.detail = "has code that no symbol covers",
			.cause = NULL,
			.advice =
				"build all its files with -g, and give assembly functions a .size"};
	if (has_lines)
		return (struct unknown_reason){
			.reason = NO_LINE,
			.detail = "has code without a source line",
			.cause = NULL,
			.advice = "build all its files with -g; stubs and code that the compiler "
				  "merged have no line even then"};
	if (module_refusal(module))
		return (struct unknown_reason){
			.reason = "wrong-debug-file",
			.detail = "has a debug file that cannot be used",
			.cause = module_refusal(module),
			.advice = "give the debug file of this very build to 'sonde symbols add'"};

	static const char install[] = "install its debug package (-dbgsym, -dbg or -debuginfo) or "
				      "set DEBUGINFOD_URLS, then report again";
	bool is_packaged = is_from_a_package(module_image(module)->path);
	if (lack == LACKS_NAME)
		return (struct unknown_reason){
			.reason = "no-symbols",
			.detail = "is stripped of its symbols",
			.cause = NULL,
			.advice = is_packaged ? install
					      : "give its debug file or an unstripped copy to "
						"'sonde symbols add', or rebuild it with -g"};
	return (struct unknown_reason){
		.reason = "no-debug-info",
		.detail = "has no debug information",
		.cause = NULL,
		.advice = is_packaged ? install
				      : "rebuild it with -g, or give its debug file to "
					"'sonde symbols add'"};
}

struct unknown_reason why_unknown_after_maps(enum lack lack)
{
	if (lack == LACKS_NOTHING)
		return (struct unknown_reason){0};
	return (struct unknown_reason){.reason = "no-debug-info",
				       .detail = "is named by a mapping file, which has no lines",
				       .cause = NULL,
				       .advice = "give its debug file to 'sonde symbols add'"};
}

struct unknown_reason why_unknown_in_vdso(enum lack lack)
{
	if (lack == LACKS_NOTHING)
		return (struct unknown_reason){0};
	return (struct unknown_reason){
		.reason = lack == LACKS_NAME ? "no-symbols" : "no-debug-info",
		.detail = "is the kernel's code for clock_gettime and the like, and is stripped",
		.cause = NULL,
		.advice = "install the kernel's debug package, then report again"};
}

struct unknown_reason why_unknown_in_kernel(enum lack lack, const char *kallsyms_problem)
{
	if (lack == LACKS_NAME)
		return (struct unknown_reason){
			.reason = "no-kernel-symbols",
			.detail = "has code that is not named",
			.cause = kallsyms_problem,
			.advice =
				"record as root or with kernel.kptr_restrict=0, or give a copy of "
				"/proc/kallsyms from the same boot to --map"};
	if (lack == LACKS_LINE)
		return (struct unknown_reason){
			.reason = NO_LINE,
			.detail = "is named by /proc/kallsyms, which has no lines",
			.cause = NULL,
			.advice = "look an address up with 'sonde symbolize -e vmlinux'"};
	return (struct unknown_reason){0};
}

struct unknown_reason why_unknown_in_generated_code(enum lack lack)
{
	if (lack == LACKS_NAME)
		return (struct unknown_reason){
			.reason = "no-jit-symbols",
			.detail = "is generated code that nothing names",
			.cause = NULL,
			.advice = "have the runtime write a perf map (node --perf-basic-prof; for "
				  "java, jcmd PID Compiler.perfmap), or give one to --map"};
	if (lack == LACKS_LINE)
		return (struct unknown_reason){
			.reason = NO_LINE,
			.detail = "is generated code without source lines",
			.cause = NULL,
			.advice = "have the runtime write a jitdump (node --perf-prof)"};
	return (struct unknown_reason){0};
}

struct unknown_reason why_unknown_outside_mappings(enum lack lack)
{
	if (lack != LACKS_NAME)
		return (struct unknown_reason){0};
	return (struct unknown_reason){
		.reason = "unmapped",
		.detail = "lies in no known mapping of code",
		.cause = NULL,
		.advice = "check that it is an address of code; if a recording lost "
			  "records, lower its rate (-F)"};
}

struct unknown_reason why_unknown_outside_module(enum lack lack)
{
	if (lack != LACKS_NAME)
		return (struct unknown_reason){0};
	return (struct unknown_reason){
		.reason = "outside-module",
		.detail = "lies in none of the file's segments",
		.cause = NULL,
		.advice = "for a run-time address, subtract the load address, or use --pid with "
			  "--live or --profile"};
}

struct unknown_reason why_unknown_outside_maps(enum lack lack)
{
	if (lack != LACKS_NAME)
		return (struct unknown_reason){0};
	return (struct unknown_reason){
		.reason = "not-in-maps",
		.detail = "lies in no symbol of the mapping files that apply",
		.cause = NULL,
		.advice =
			"check the process (--pid) and whether the map holds run-time or link addresses"};
}

struct unknown_reason why_unknown_without_file(enum lack lack, const struct error *why)
{
	static const char advice[] = "give the build that ran to 'sonde symbols add', "
				     "or its machine's files to --sysroot";
	if (lack == LACKS_NOTHING)
		return (struct unknown_reason){0};
	if (why->code == ERROR_NOT_FOUND)
		return (struct unknown_reason){.reason = FILE_CHANGED,
					       .detail = "is no longer the build that ran",
					       .cause = why->message,
					       .advice = advice};
	return (struct unknown_reason){.reason = FILE_MISSING,
				       .detail = "cannot be read",
				       .cause = why->message,
				       .advice = advice};
}

bool unknown_may_be_resolved(const char *reason)
{
	return *reason && !text_equal(reason, NO_LINE) && !text_equal(reason, UNCOVERED);
}

bool unknown_is_missing_file(const char *reason)
{
	return text_equal(reason, FILE_MISSING) || text_equal(reason, FILE_CHANGED);
}

bool unknown_is_damage(const char *reason)
{
	return text_equal(reason, DAMAGED);
}

bool unknown_is_about_names(const char *reason)
{
	return strstr(reason, "symbols");
}
