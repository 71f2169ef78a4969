#include "sampling/ptrace/task_finder.h"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include "base/clock.h"

enum { MOST_IDS_EXAMINED = 64 };

static const uint64_t search_interval_ns = 250 * NS_PER_MS;

static uint32_t read_latest_id(const struct task_finder *finder)
{
	char text[128];
	const char *last =
		procfs_reread(finder->loadavg_fd, text, sizeof(text)) ? strrchr(text, ' ') : NULL;
	return last ? strtoul(last, NULL, 10) : 0;
}

void task_finder_init(struct task_finder *finder)
{
	*finder = (struct task_finder){.loadavg_fd = open("/proc/loadavg", O_RDONLY | O_CLOEXEC)};
	finder->latest_id = finder->examined_id = read_latest_id(finder);
}

void task_finder_fini(struct task_finder *finder)
{
	if (finder->adopter)
		prctl(PR_SET_CHILD_SUBREAPER, 0);
	close_at(&finder->loadavg_fd);
	vec_fini(&finder->own_children);
}

struct error *task_finder_adopt_orphans(struct task_finder *finder, uint32_t parent_helper)
{
	if (prctl(PR_SET_CHILD_SUBREAPER, 1) == 0)
		finder->adopter = parent_helper ?: (uint32_t)getpid();
	return procfs_list_children(finder->adopter, &finder->own_children) ? NULL
									    : error_no_memory();
}

static bool is_orphan(const struct task_finder *finder, uint32_t child)
{
	vec_each(own, &finder->own_children)
		if (*own == child)
			return false;
	return finder->adopter;
}

static bool is_followed(const struct recorder *known, const task_list *found, uint32_t pid)
{
	vec_each(task, found)
		if (task->pid == pid)
			return true;
	return recorder_address_space(known, pid);
}

static struct error *examine(const struct task_finder *finder, const struct recorder *known,
			     uint32_t id, task_list *out)
{
	SCOPED(buffer_fini) struct buffer buffer = {0};
	const char *status =
		recorder_has_thread(known, id) ? NULL : procfs_read(id, "status", &buffer);
	uint32_t pid = procfs_status_number(status, "Tgid:", 10, 0);
	uint32_t parent = procfs_status_number(status, "PPid:", 10, 0);
	bool is_ours = pid == id ? is_followed(known, out, parent) ||
					   (parent == finder->adopter && is_orphan(finder, id))
				 : is_followed(known, out, pid);
	return !is_ours || vec_push(out, (struct task_id){pid, id}) ? NULL : error_no_memory();
}

static struct error *search_process(const struct recorder *known, uint32_t pid, pid_list *queue,
				    task_list *out)
{
	SCOPED(vec_fini) pid_list threads = {0}, children = {0};
	bool has_memory =
		procfs_list_threads(pid, &threads) && procfs_list_children(pid, &children);
	vec_each(tid, &threads)
		has_memory = has_memory && (recorder_has_thread(known, *tid) ||
					    vec_push(out, (struct task_id){pid, *tid}));
	vec_each(child, &children)
		if (!recorder_address_space(known, *child) && *child != (uint32_t)getpid())
			has_memory = has_memory && vec_push(queue, *child);
	return has_memory ? NULL : error_no_memory();
}

static struct error *queue_orphans(const struct task_finder *finder, const struct recorder *known,
				   pid_list *queue)
{
	SCOPED(vec_fini) pid_list children = {0};
	if (finder->adopter && !procfs_list_children(finder->adopter, &children))
		return error_no_memory();
	vec_each(child, &children) {
		if (!is_orphan(finder, *child) || recorder_address_space(known, *child))
			continue;
		if (waitpid(*child, NULL, WNOHANG | __WALL) <= 0 && !vec_push(queue, *child))
			return error_no_memory();
	}
	return NULL;
}

static struct error *search(const struct task_finder *finder, const struct recorder *known,
			    task_list *out)
{
	SCOPED(vec_fini) pid_list queue = {0};
	if (!recorder_list_processes(known, &queue))
		return error_no_memory();
	TRY(queue_orphans(finder, known, &queue));
	for (uint32_t i = 0; i < queue.count; i++)
		TRY(search_process(known, queue.items[i], &queue, out));
	return NULL;
}

struct error *task_finder_look(struct task_finder *finder, const struct recorder *known,
			       bool thoroughly, task_list *out)
{
	// An id is given out a moment before its task shows, so each is examined on two calls.
	uint32_t first = finder->examined_id + 1, last = read_latest_id(finder);
	finder->examined_id = finder->latest_id;
	finder->latest_id = last;
	uint64_t now = clock_now();
	if (thoroughly || now >= finder->search_at || last + 1 - first > MOST_IDS_EXAMINED) {
		TRY(search(finder, known, out));
		// With thousands of threads, searches are spaced out to stay cheap.
		finder->search_at = now + MAX(search_interval_ns, 100 * (clock_now() - now));
		return NULL;
	}
	for (uint32_t id = first; id <= last; id++)
		TRY(examine(finder, known, id, out));
	return NULL;
}
