#include "cli/framework/console.h"

#include <errno.h>
#include <signal.h>

#include "base/io/file_map.h"
#include "base/log.h"
#include "base/text/escape.h"
#include "base/text/text.h"

void console_message(const char *message)
{
	flockfile(stderr);
	fprintf(stderr, "%s: ", program_invocation_short_name);
	escape_write(stderr, message);
	fputc('\n', stderr);
	funlockfile(stderr);
}

static void do_nothing(__attribute__((unused)) int number)
{
}

/* So that a write past `ulimit -f` fails as on a full disk. Unlike ignoring the signal, a handler
 * is not passed on to the programs that we run. */
static void survive_file_size_limit(void)
{
	if (signal(SIGXFSZ, do_nothing) == SIG_IGN)
		signal(SIGXFSZ, SIG_IGN);
}

void console_start(unsigned verbosity)
{
	file_guard_mappings();
	survive_file_size_limit();
	// One write a line, so that ours and a profiled program's do not mix.
	setvbuf(stderr, NULL, _IOLBF, 0);
	unsigned long from_environment = strtoul(getenv("SONDE_DEBUG") ?: "0", NULL, 10);
	log_configure(console_message, MIN(MAX(verbosity, from_environment), LOG_ADDRESSES));
}

struct error *console_flush_output(void)
{
	if (fflush(stdout) != 0 || ferror(stdout))
		return error_system(errno, "writing standard output");
	return file_unreported_cut();
}
