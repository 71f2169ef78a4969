#include "sampling/perf/whole_system.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>

#include "base/clock.h"
#include "base/text/text.h"
#include "os/cgroup.h"
#include "recorder/proc_scan.h"

// These stand for what is no task. The kernel gives the second id to one that has been released.
#define INTERRUPTS_ID 0
#define ENDED_ID UINT32_MAX

struct held_exit {
	struct raw_event event;
	bool was_gone; // at the last flush, since when its last samples have come
};

struct whole_system {
	const struct sampler_host *host;
	struct queued_sink next;
	int cgroup_fd;
	struct id_table exits;
	uint64_t softirq_start, softirq_end; // of the kernel's code that runs deferred interrupts
};

static void forget(struct whole_system *system, struct held_exit *held)
{
	id_table_remove(&system->exits, held->event.tid);
	free(held);
}

void whole_system_free(struct whole_system *system)
{
	if (!system)
		return;
	id_table_each(struct held_exit, held, &system->exits)
		forget(system, held);
	id_table_fini(&system->exits);
	close_at(&system->cgroup_fd);
	free(system);
}

static void find_softirq_code(struct whole_system *system)
{
	FILE *symbols = fopen("/proc/kallsyms", "re");
	for (char line[1024]; symbols && (!system->softirq_start || !system->softirq_end) &&
			      fgets(line, sizeof(line), symbols);) {
		if (text_ends_with(line, " __softirqentry_text_start\n"))
			system->softirq_start = strtoull(line, NULL, 16);
		if (text_ends_with(line, " __softirqentry_text_end\n"))
			system->softirq_end = strtoull(line, NULL, 16);
	}
	if (symbols)
		fclose(symbols);
}

struct error *whole_system_new(const struct sampler_host *host, struct queued_sink next,
			       struct whole_system **out)
{
	struct whole_system *system = *out = malloc(sizeof(*system));
	if (!system)
		return error_no_memory();
	*system = (struct whole_system){.host = host, .next = next, .cgroup_fd = -1};
	if (host->options->cgroup)
		return cgroup_open(host->options->cgroup, &system->cgroup_fd);
	find_softirq_code(system);
	return NULL;
}

int whole_system_cgroup(const struct whole_system *system)
{
	return system->cgroup_fd;
}

static struct error *scan(const struct whole_system *system, uint32_t pid, bool catches_up)
{
	const struct sampler_host *host = system->host;
	TRY(proc_scan_process(&(struct proc_scan){.known = host->recorder,
						  .sink = host->sink,
						  .catch_up = catches_up ? host->catch_up : NULL},
			      pid));
	AUTO(close) int fd = procfs_open(pid, "maps", O_RDONLY);
	if (fd >= 0 || errno != EACCES)
		return NULL;
	return recorder_note(
		host->recorder, "processes-unreadable",
		"record as root, or with the capabilities CAP_SYS_PTRACE and CAP_DAC_READ_SEARCH",
		"other users' processes that were already running have no names or callers");
}

static struct error *note_blind_spots(const struct whole_system *system)
{
	static const ino_t first_pid_namespace = 0xeffffffc; // the kernel's PROC_PID_INIT_INO
	struct recorder *recorder = system->host->recorder;
	struct stat status;
	if (stat("/proc/self/ns/pid", &status) == 0 && status.st_ino != first_pid_namespace)
		TRY(recorder_note(recorder, "pid-namespace", "record outside the container",
				  "the processes outside this PID namespace are left out"));
	if (system->cgroup_fd >= 0 || system->softirq_end)
		return NULL;
	return recorder_note(
		recorder, "idle-interrupts", "record as root, or with CAP_SYSLOG",
		"interrupts on idle CPUs are left out, since /proc/kallsyms hides its addresses");
}

struct error *whole_system_start(struct whole_system *system)
{
	SCOPED(vec_fini) pid_list running = {0};
	if (system->cgroup_fd < 0 ? !procfs_list_processes(&running)
				  : !cgroup_list_processes(system->cgroup_fd, &running))
		return error_no_memory();
	vec_each(pid, &running)
		TRY(scan(system, *pid, true));
	return note_blind_spots(system);
}

static struct error *release_exit(struct whole_system *system, struct held_exit *held)
{
	if (!held)
		return NULL;
	struct queued_event queued = {.event = held->event};
	forget(system, held);
	return system->next.take(system->next.context, &queued);
}

static struct error *hold_exit(struct whole_system *system, const struct raw_event *event)
{
	TRY(release_exit(system, id_table_get(&system->exits, event->tid)));
	struct held_exit *held = id_table_add(&system->exits, event->tid, sizeof(*held));
	if (!held)
		return error_no_memory();
	held->event = *event;
	return NULL;
}

static bool is_task(uint32_t pid, uint32_t tid)
{
	return pid != INTERRUPTS_ID && pid != ENDED_ID && tid != ENDED_ID;
}

static struct error *meet(const struct whole_system *system, uint32_t pid, uint32_t tid)
{
	return is_task(pid, tid) && !recorder_has_thread(system->host->recorder, tid)
		       ? scan(system, pid, false)
		       : NULL;
}

static bool is_in_softirq(const struct whole_system *system, const struct raw_sample *sample)
{
	for (size_t i = 0; i < sample->kernel_depth; i++)
		if (sample->kernel_chain[i] >= system->softirq_start &&
		    sample->kernel_chain[i] < system->softirq_end)
			return true;
	return false;
}

static struct error *give_to_stand_in(const struct whole_system *system, struct raw_event *sample,
				      uint32_t id, const char *name)
{
	const struct sampler_host *host = system->host;
	sample->pid = sample->tid = id;
	struct raw_event naming = {
		.kind = RAW_RENAME, .pid = id, .tid = id, .time = sample->time, .name = name};
	return recorder_has_thread(host->recorder, id)
		       ? NULL
		       : host->sink.take(host->sink.context, &naming);
}

static struct error *take_sample(const struct whole_system *system, struct queued_event *queued)
{
	struct raw_event *event = &queued->event;
	const struct recorder *recorder = system->host->recorder;
	if (event->pid == INTERRUPTS_ID && !is_in_softirq(system, &event->sample))
		return NULL;
	TRY(meet(system, event->pid, event->tid));
	if (event->pid == INTERRUPTS_ID)
		TRY(give_to_stand_in(system, event, INTERRUPTS_ID, "[interrupts]"));
	else if (!is_task(event->pid, event->tid) || !recorder_has_thread(recorder, event->tid))
		TRY(give_to_stand_in(system, event, ENDED_ID, "[ended]"));
	// A kernel thread's stack is whole without a user's part.
	const struct address_space *space = recorder_address_space(recorder, event->pid);
	if (!event->sample.registers.known && space && !space->mappings.count) {
		queued->stack = (struct unwind_stack){.end = STACK_COMPLETE};
		event->sample.stack = &queued->stack;
	}
	return system->next.take(system->next.context, queued);
}

struct error *whole_system_take(void *context, struct queued_event *queued)
{
	struct whole_system *system = context;
	const struct raw_event *event = &queued->event;
	bool is_of_task = is_task(event->pid, event->tid);
	switch (event->kind) {
	case RAW_SAMPLE:
		return take_sample(system, queued);
	case RAW_EXIT:
		return is_of_task ? hold_exit(system, event) : NULL;
	case RAW_FORK:
	case RAW_EXEC:
		if (!is_of_task)
			return NULL;
		TRY(release_exit(system, id_table_get(&system->exits, event->tid)));
		if (event->kind == RAW_FORK)
			TRY(meet(system, event->parent.pid, event->parent.tid));
		break;
	case RAW_MAP:
	case RAW_RENAME:
		TRY(meet(system, event->pid, event->tid));
		if (!is_of_task || !recorder_has_thread(system->host->recorder, event->tid))
			return NULL;
		break;
	default:
		break;
	}
	return system->next.take(system->next.context, queued);
}

struct error *whole_system_flush(struct whole_system *system)
{
	id_table_each(struct held_exit, held, &system->exits) {
		if (held->was_gone) {
			TRY(release_exit(system, held));
			continue;
		}
		char state = procfs_thread_state(held->event.pid, held->event.tid);
		held->was_gone = procfs_state_has_ended(state);
	}
	return NULL;
}
