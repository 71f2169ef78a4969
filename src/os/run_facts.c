#include "os/run_facts.h"

#include "base/clock.h"
#include "base/text/buffer_text.h"

const char *run_facts_command(char *const *command, const pid_list *pids, struct buffer *line)
{
	for (char *const *word = command; word && *word; word++) {
		buffer_put_text(line, word == command ? "" : " ");
		buffer_put_text(line, *word);
	}
	struct procfs_stat first = {0};
	if (pids->count && procfs_stat_of(pids->items[0], &first))
		buffer_put_text(line, first.name);
	vec_each(pid, pids) {
		buffer_put_text(line, pid == pids->items ? " (-p " : ",");
		buffer_put_decimal(line, *pid);
	}
	buffer_put_text(line, pids->count ? ")" : "");
	return buffer_text(line);
}

static uint64_t nanoseconds(struct timeval time)
{
	return time.tv_sec * NS_PER_SECOND + time.tv_usec * NS_PER_US;
}

void run_facts_store_ending(struct profile_run *run, const struct launch *launch)
{
	run->flags |= PROFILE_RUN_EXITED;
	run->exit_status = launch_ending(launch).status;
	run->signal = launch_ending(launch).signal;
	run->user_ns = nanoseconds(launch->usage.ru_utime);
	run->system_ns = nanoseconds(launch->usage.ru_stime);
}
