#include "recorder/proc_scan.h"

#include "base/clock.h"
#include "os/procfs.h"

// A program that starts threads without end must not hold us here.
enum { MOST_PASSES = 8 };

struct error *proc_scan_announce_thread(uint32_t pid, uint32_t tid, struct raw_sink sink)
{
	struct procfs_stat stat = {0};
	AUTO(close) int fd = procfs_open_thread(pid, tid, "stat");
	procfs_read_stat(fd, &stat);
	struct raw_event event = {RAW_FORK, pid, tid, clock_now(),
				  .parent = {tid == pid ? stat.parent_pid : pid}};
	TRY(sink.take(sink.context, &event));
	event = (struct raw_event){RAW_RENAME, pid, tid, event.time, .name = stat.name};
	return sink.take(sink.context, &event);
}

static struct error *announce_maps(uint32_t pid, const pid_list *threads, struct raw_sink sink)
{
	SCOPED(buffer_fini) struct buffer buffer = {0};
	vec_each(tid, threads) {
		// A leader that has exited shows none.
		char *text = (char *)procfs_read(*tid, "maps", &buffer);
		if (!text || !*text)
			continue;
		struct raw_event event = {RAW_MAP, pid, *tid, clock_now()};
		for (bool is_executable; procfs_next_map(&text, &event.map, &is_executable);)
			if (is_executable)
				TRY(sink.take(sink.context, &event));
		break;
	}
	return NULL;
}

static struct error *visit(const struct proc_scan *scan, uint32_t pid, pid_list *queue,
			   bool *found_new)
{
	SCOPED(vec_fini) pid_list threads = {0};
	if (!procfs_list_threads(pid, &threads))
		return error_no_memory();
	TRY(scan->catch_up(scan->sink.context));
	bool is_new = !id_table_get(&scan->known->processes, pid);
	vec_each(tid, &threads) {
		if (tasks_find(scan->known, *tid))
			continue;
		*found_new = true;
		TRY(proc_scan_announce_thread(pid, *tid, scan->sink));
		TRY(scan->follow(scan->sink.context, pid, *tid));
	}
	// Last, since from here on the threads report their new children themselves.
	if (!procfs_list_children(pid, queue))
		return error_no_memory();
	return is_new ? announce_maps(pid, &threads, scan->sink) : NULL;
}

struct error *proc_scan_process_tree(const struct proc_scan *scan, uint32_t pid)
{
	bool found_new = true;
	for (int pass = 0; found_new && pass < MOST_PASSES; pass++) {
		found_new = false;
		SCOPED(vec_fini) pid_list queue = {0};
		if (!vec_push(&queue, pid))
			return error_no_memory();
		for (uint32_t i = 0; i < queue.count; i++)
			if (queue.items[i] != (uint32_t)getpid() && procfs_is_alive(queue.items[i]))
				TRY(visit(scan, queue.items[i], &queue, &found_new));
	}
	return NULL;
}
