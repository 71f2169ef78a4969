#include "recorder/proc_scan.h"

#include "base/clock.h"
#include "base/text/text.h"

// A program that starts threads without end must not hold us here.
enum { MOST_PASSES = 8 };

struct error *proc_scan_announce_thread(uint32_t pid, uint32_t tid, struct raw_sink sink)
{
	struct procfs_stat stat = {0};
	// "stat" costs the kernel much more, and only a process has a parent to tell.
	AUTO(close) int fd = procfs_open_thread(pid, tid, tid == pid ? "stat" : "comm");
	if (tid == pid)
		procfs_read_stat(fd, &stat);
	else if (procfs_reread(fd, stat.name, sizeof(stat.name)))
		*(strrchr(stat.name, '\n') ?: strchr(stat.name, '\0')) = '\0';
	// /proc adds the work that a kernel's worker is doing at this moment.
	char *number = text_starts_with(stat.name, "kworker/") ? strchr(stat.name, ':') : NULL;
	if (number)
		number[strcspn(number, "+-")] = '\0';
	struct raw_event event = {.kind = RAW_FORK,
				  .pid = pid,
				  .tid = tid,
				  .time = clock_now(),
				  .parent = {.pid = tid == pid ? stat.parent_pid : pid}};
	TRY(sink.take(sink.context, &event));
	event = (struct raw_event){
		.kind = RAW_RENAME, .pid = pid, .tid = tid, .time = event.time, .name = stat.name};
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
		struct raw_event event = {
			.kind = RAW_MAP, .pid = pid, .tid = *tid, .time = clock_now()};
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
	if (scan->catch_up)
		TRY(scan->catch_up(scan->sink.context));
	bool is_new = !recorder_address_space(scan->known, pid);
	vec_each(tid, &threads) {
		if (recorder_has_thread(scan->known, *tid))
			continue;
		*found_new = true;
		TRY(proc_scan_announce_thread(pid, *tid, scan->sink));
		if (scan->follow)
			TRY(scan->follow(scan->sink.context, pid, *tid));
	}
	// Last, since from here on the threads report their new children themselves.
	if (queue && !procfs_list_children(pid, queue))
		return error_no_memory();
	return is_new ? announce_maps(pid, &threads, scan->sink) : NULL;
}

struct error *proc_scan_process(const struct proc_scan *scan, uint32_t pid)
{
	return procfs_is_alive(pid) ? visit(scan, pid, NULL, &(bool){false}) : NULL;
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

/* Each exec puts the vDSO somewhere else. */
static bool has_executed(const struct address_space *known, uint32_t pid)
{
	SCOPED(buffer_fini) struct buffer buffer = {0};
	char *text = (char *)procfs_read(pid, "maps", &buffer);
	struct raw_map map;
	for (bool is_executable; procfs_next_map(&text, &map, &is_executable);)
		if (text_equal(map.path, "[vdso]"))
			return !address_space_find(known, map.start);
	return false;
}

static struct error *revisit(const struct proc_scan *scan, uint32_t pid)
{
	const struct address_space *known = recorder_address_space(scan->known, pid);
	struct procfs_stat stat;
	if (!known || !procfs_stat_of(pid, &stat))
		return NULL;
	struct raw_event event = {.kind = has_executed(known, pid) ? RAW_EXEC : RAW_RENAME,
				  .pid = pid,
				  .tid = pid,
				  .time = clock_now(),
				  .name = stat.name};
	TRY(scan->sink.take(scan->sink.context, &event));
	SCOPED(vec_fini) pid_list threads = {0};
	return procfs_list_threads(pid, &threads) ? announce_maps(pid, &threads, scan->sink)
						  : error_no_memory();
}

struct error *proc_scan_again(const struct proc_scan *scan)
{
	SCOPED(vec_fini) pid_list known = {0};
	if (!recorder_list_processes(scan->known, &known))
		return error_no_memory();
	vec_each(pid, &known)
		TRY(revisit(scan, *pid));
	vec_each(pid, &known)
		TRY(proc_scan_process_tree(scan, *pid));
	return NULL;
}
