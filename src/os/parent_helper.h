/* A helper that stands between us and the program, as its parent. Where Yama restricts ptrace, only
 * such a process may trace the program and also outlive us. It tells us what waitpid would. */
#pragma once

#include <stdbool.h>
#include <sys/resource.h>
#include <sys/types.h>

struct launch_report {
	int wait_status;
	struct rusage usage;
};

/* The program, as the helper knows it. */
struct helper_child {
	pid_t pid; // 0 once it has ended
	pid_t recorder;
	int report_fd;
};

/* The helper's main function. `control_fd` leads to the recorder, for whatever else they share.
 */
typedef void parent_helper_main(int control_fd, struct helper_child *program);

/* For the helper, when the program has stopped or ended. */
void parent_helper_report(struct helper_child *program, const struct launch_report *report);
void parent_helper_signal_recorder(const struct helper_child *program, int signal);

/* As fork(), but the new process is a child of a new helper. -1 with errno set. */
pid_t parent_helper_fork(parent_helper_main *parent_helper, pid_t *parent_helper_pid,
			 int *control_fd, int *report_fd);
