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

/* The program, as its guardian knows it. */
struct launch_ward {
	pid_t pid; // 0 once it has ended
	pid_t recorder;
	int report_fd;
};

/* The guardian's main function. `control_fd` leads to the recorder, for whatever else they share.
 */
typedef void launch_guardian(int control_fd, struct launch_ward *ward);

/* For the guardian, when the program has stopped or ended. */
void launch_ward_report(struct launch_ward *ward, const struct launch_report *report);
void launch_ward_signal_recorder(const struct launch_ward *ward, int signal);

/* As fork(), but the new process is a child of a new guardian. -1 with errno set. */
pid_t guardian_fork(launch_guardian *guardian, pid_t *guardian_pid, int *control_fd,
		    int *report_fd);
