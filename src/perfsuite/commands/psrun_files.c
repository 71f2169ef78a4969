#include <errno.h>
#include <limits.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/text/text.h"
#include "perfsuite/commands/psrun.h"
#include "perfsuite/output.h"

// The kernel keeps this much of a process's name.
enum { LONGEST_TASK_NAME = 15 };

static struct error *create_companion(const struct psrun *psrun, uint32_t pid, char **path)
{
	char host[HOST_NAME_MAX + 1] = "";
	gethostname(host, sizeof(host));
	struct ps_run run = {.command = text_base_name(psrun->command[0]),
			     .host = host,
			     .pid = pid,
			     .thread = NO_INDEX};
	AUTO(free) char *stem = ps_file_stem(psrun->settings.prefix ?: "", &run, true);
	return stem ? ps_create_companion(stem, psrun->config.is_profile, path) : error_no_memory();
}

struct error *psrun_begin_files(struct psrun *psrun)
{
	return error_advise(create_companion(psrun, getpid(), &psrun->companion),
			    "name another place with -o");
}

static struct error *rename_companion(struct psrun *psrun, uint32_t pid)
{
	AUTO(free) char *path = NULL;
	TRY(create_companion(psrun, pid, &path));
	if (rename(psrun->companion, path) != 0)
		return error_system(errno, "renaming %s", psrun->companion);
	free(psrun->companion);
	psrun->companion = TAKE(path);
	return NULL;
}

static struct error *save_report(const struct psrun *psrun, uint32_t first_pid,
				 struct ps_report *report)
{
	const char *command = text_base_name(psrun->command[0]);
	if (!*report->run.command || strncmp(report->run.command, command, LONGEST_TASK_NAME) == 0)
		report->run.command = command;
	// A wrapper such as env is the command that was typed, though not the one that was
	// measured.
	struct ps_run named = report->run;
	if (named.pid == first_pid)
		named.command = command;
	report->companion = text_base_name(psrun->companion);
	AUTO(free) char *stem = ps_file_stem(psrun->settings.prefix ?: "", &named, true);
	return stem ? ps_save_report(report, &psrun->settings, stem) : error_no_memory();
}

struct error *psrun_save(struct psrun *psrun, const struct profile *profile,
			 struct ps_document *document)
{
	if (!document->reports.count)
		return error_new(ERROR_OTHER, "nothing of %s could be measured", psrun->command[0]);
	uint32_t first_pid = document->reports.items[0].run.pid;
	TRY(rename_companion(psrun, first_pid));
	TRY(ps_describe_here(document, &psrun->settings,
			     profile->runs.items[0].start_unix_ns / NS_PER_SECOND));
	vec_each(report, &document->reports)
		// The kernel never told us the modules of a child that ended before its first
		// sample.
		if (report->kind == PS_COUNTS || report->modules.count ||
		    report->run.pid == first_pid)
			TRY(save_report(psrun, first_pid, report));

	int signal = profile->runs.items[0].signal;
	if (signal)
		log_at(LOG_NOTICE, "%s was killed by signal %d (%s); its results were written",
		       psrun->command[0], signal, strsignal(signal));
	vec_each(process, &profile->processes) {
		if (!psrun->scope.children && process->pid != first_pid) {
			log_at(LOG_NOTICE, "%s had child processes, which only -f reports on",
			       psrun->command[0]);
			break;
		}
	}
	return NULL;
}
