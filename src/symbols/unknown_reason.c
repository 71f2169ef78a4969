#include "symbols/unknown_reason.h"

#include "base/text/text.h"

#define NO_LINE "no-line"
#define UNCOVERED "between-symbols"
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
			"damaged-debug-info", "has debug data that cannot be read",
			module_problem(module), "rebuild or reinstall it and its debug files"};
	if (has_lines && lack == LACKS_NAME)
		return (struct unknown_reason){
			UNCOVERED, "has code that no symbol covers", NULL,
			"build all its files with -g, and give assembly functions a .size"};
	if (has_lines)
		return (struct unknown_reason){
			NO_LINE, "has code without a source line", NULL,
			"build all its files with -g; stubs and code that the compiler "
			"merged have no line even then"};
	if (module_refusal(module))
		return (struct unknown_reason){
			"wrong-debug-file", "has a debug file that cannot be used",
			module_refusal(module),
			"give the debug file of this very build to 'sonde symbols add'"};

	static const char install[] = "install its debug package (-dbgsym, -dbg or -debuginfo) or "
				      "set DEBUGINFOD_URLS, then report again";
	bool is_packaged = is_from_a_package(module_image(module)->path);
	if (lack == LACKS_NAME)
		return (struct unknown_reason){
			"no-symbols", "is stripped of its symbols", NULL,
			is_packaged ? install
				    : "give its debug file or an unstripped copy to "
				      "'sonde symbols add', or rebuild it with -g"};
	return (struct unknown_reason){"no-debug-info", "has no debug information", NULL,
				       is_packaged
					       ? install
					       : "rebuild it with -g, or give its debug file to "
						 "'sonde symbols add'"};
}

struct unknown_reason why_unknown_after_maps(enum lack lack)
{
	if (lack == LACKS_NOTHING)
		return (struct unknown_reason){0};
	return (struct unknown_reason){"no-debug-info",
				       "is named by a mapping file, which has no lines", NULL,
				       "give its debug file to 'sonde symbols add'"};
}

struct unknown_reason why_unknown_in_vdso(enum lack lack)
{
	if (lack == LACKS_NOTHING)
		return (struct unknown_reason){0};
	return (struct unknown_reason){
		lack == LACKS_NAME ? "no-symbols" : "no-debug-info",
		"is the kernel's code for clock_gettime and the like, and is stripped", NULL,
		"install the kernel's debug package, then report again"};
}

struct unknown_reason why_unknown_in_kernel(enum lack lack, const char *kallsyms_problem)
{
	if (lack == LACKS_NAME)
		return (struct unknown_reason){
			"no-kernel-symbols", "has code that is not named", kallsyms_problem,
			"record as root or with kernel.kptr_restrict=0, or give a copy of "
			"/proc/kallsyms from the same boot to --map"};
	if (lack == LACKS_LINE)
		return (struct unknown_reason){
			NO_LINE, "is named by /proc/kallsyms, which has no lines", NULL,
			"look an address up with 'sonde symbolize -e vmlinux'"};
	return (struct unknown_reason){0};
}

struct unknown_reason why_unknown_in_generated_code(enum lack lack)
{
	if (lack == LACKS_NAME)
		return (struct unknown_reason){
			"no-jit-symbols", "is generated code that nothing names", NULL,
			"have the runtime write a perf map (node --perf-basic-prof; java "
			"-XX:+UnlockDiagnosticVMOptions -XX:+DumpPerfMapAtExit), or give "
			"one to --map"};
	if (lack == LACKS_LINE)
		return (struct unknown_reason){
			NO_LINE, "is generated code without source lines", NULL,
			"have the runtime write a jitdump (node --perf-prof)"};
	return (struct unknown_reason){0};
}

struct unknown_reason why_unknown_outside_mappings(enum lack lack)
{
	if (lack != LACKS_NAME)
		return (struct unknown_reason){0};
	return (struct unknown_reason){"unmapped", "lies in no known mapping of code", NULL,
				       "check that it is an address of code; if a recording lost "
				       "records, lower its rate (-F)"};
}

struct unknown_reason why_unknown_outside_module(enum lack lack)
{
	if (lack != LACKS_NAME)
		return (struct unknown_reason){0};
	return (struct unknown_reason){
		"outside-module", "lies in none of the file's segments", NULL,
		"for a run-time address, subtract the load address, or use --pid with "
		"--live or --profile"};
}

struct unknown_reason why_unknown_outside_maps(enum lack lack)
{
	if (lack != LACKS_NAME)
		return (struct unknown_reason){0};
	return (struct unknown_reason){
		"not-in-maps", "lies in no symbol of the mapping files that apply", NULL,
		"check the process (--pid) and whether the map holds run-time or link addresses"};
}

struct unknown_reason why_unknown_without_file(enum lack lack, const struct error *why)
{
	static const char advice[] = "give the build that ran to 'sonde symbols add', "
				     "or its machine's files to --sysroot";
	if (lack == LACKS_NOTHING)
		return (struct unknown_reason){0};
	if (why->code == ERROR_NOT_FOUND)
		return (struct unknown_reason){FILE_CHANGED, "is no longer the build that ran",
					       why->message, advice};
	return (struct unknown_reason){FILE_MISSING, "cannot be read", why->message, advice};
}

bool unknown_may_be_resolved(const char *reason)
{
	return *reason && !text_equal(reason, NO_LINE) && !text_equal(reason, UNCOVERED);
}

bool unknown_is_missing_file(const char *reason)
{
	return text_equal(reason, FILE_MISSING) || text_equal(reason, FILE_CHANGED);
}
