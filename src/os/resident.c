#include "os/resident.h"

#include <ctype.h>

#include "base/text/text.h"

static uint64_t status_bytes(const char *status, const char *key)
{
	return procfs_status_number(status, key, 10, 0) * 1024;
}

static bool read_status(uint32_t tid, struct resident_size *out)
{
	SCOPED(buffer_fini) struct buffer buffer = {0};
	const char *status = procfs_read(tid, "status", &buffer);
	// The kernel leaves the pages of hugetlbfs out of its other figures.
	out->now = status_bytes(status, "VmRSS:") + status_bytes(status, "HugetlbPages:");
	out->peak = MAX(status_bytes(status, "VmHWM:"), out->now);
	out->file = status_bytes(status, "RssFile:") + status_bytes(status, "RssShmem:");
	return out->now;
}

uint32_t resident_reader_of(uint32_t pid)
{
	SCOPED(vec_fini) pid_list threads = {0};
	if (procfs_thread_state(pid, pid) != 'Z' || !procfs_list_threads(pid, &threads))
		return pid;
	vec_each(tid, &threads)
		if (*tid != pid)
			return *tid;
	return pid;
}

bool resident_size_read(uint32_t pid, struct resident_size *out)
{
	if (read_status(pid, out))
		return true;
	uint32_t tid = resident_reader_of(pid);
	return tid != pid && read_status(tid, out);
}

static void read_area_field(const char *line, struct resident_area *area)
{
	static const struct {
		const char *key;
		bool is_resident, is_huge;
	} fields[] = {
		{"Rss:", true, false},
		{"AnonHugePages:", false, true},
		{"Shared_Hugetlb:", true, true},
		{"Private_Hugetlb:", true, true},
	};
	for (size_t i = 0; i < COUNT_OF(fields); i++) {
		if (!text_starts_with(line, fields[i].key))
			continue;
		uint64_t bytes = strtoull(line + strlen(fields[i].key), NULL, 10) * 1024;
		area->bytes += fields[i].is_resident ? bytes : 0;
		area->huge_bytes += fields[i].is_huge ? bytes : 0;
	}
}

bool resident_areas_read(uint32_t pid, resident_areas *out)
{
	SCOPED(buffer_fini) struct buffer buffer = {0};
	char *text = (char *)procfs_read(pid, "smaps", &buffer);
	struct resident_area area = {0};
	while (text) {
		char *line = strsep(&text, "\n");
		if (isupper((unsigned char)*line)) {
			read_area_field(line, &area);
			continue;
		}
		if (area.bytes && !vec_push(out, area))
			return false;
		char *rest;
		area = (struct resident_area){.start = strtoull(line, &rest, 16)};
		area.end = *rest ? strtoull(rest + 1, &rest, 16) : 0;
		area.is_file = strchr(rest, '/');
	}
	return !buffer.failed;
}

bool resident_block_read(int pagemap_fd, uint64_t block, uint8_t kinds[static PAGE_BLOCK])
{
	enum { EXCLUSIVE_BIT = 56, FILE_BIT = 61, PRESENT_BIT = 63 };
	uint64_t entries[PAGE_BLOCK];
	if (pread(pagemap_fd, entries, sizeof(entries), (off_t)(block * sizeof(entries))) !=
	    (ssize_t)sizeof(entries))
		return false;
	for (size_t i = 0; i < PAGE_BLOCK; i++) {
		if (!(entries[i] >> PRESENT_BIT))
			kinds[i] = PAGE_ABSENT;
		else if (entries[i] >> FILE_BIT & 1)
			kinds[i] = PAGE_FILE;
		else
			kinds[i] = entries[i] >> EXCLUSIVE_BIT & 1 ? PAGE_OWN : PAGE_SHARED;
	}
	return true;
}
