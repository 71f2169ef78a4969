/* What /proc says of a process's resident memory. Reading it changes nothing in the process. */
#pragma once

#include <unistd.h>

#include "os/procfs.h"

/* In bytes. */
struct resident_size {
	uint64_t now;
	uint64_t peak; // since its fork or exec
	uint64_t file; // the part of `now` that is files and shared memory
};

/* False if it is gone, or has begun to exit. */
bool resident_size_read(uint32_t pid, struct resident_size *out);

/* One mapping, with its resident bytes. */
struct resident_area {
	uint64_t start, end;
	uint64_t bytes, huge_bytes;
	bool is_file;
};

typedef VEC(struct resident_area) resident_areas;

/* Appends those that have any, by address. It walks all page tables. False without memory. */
MUST_USE bool resident_areas_read(uint32_t pid, resident_areas *out);

enum page_kind {
	PAGE_ABSENT,
	PAGE_OWN,
	PAGE_SHARED, // anonymous, and shared since a fork; or the kernel's page of zeros
	PAGE_FILE,
	PAGE_KINDS,
};

/* The pages of one page table, or of one huge page. */
#ifdef __x86_64__
#define PAGE_BLOCK 512
#define LARGEST_PAGE_BLOCK PAGE_BLOCK
#else
#define PAGE_BLOCK ((size_t)getpagesize() / sizeof(uint64_t))
#define LARGEST_PAGE_BLOCK 8192 // with pages of 64 KB
#endif

/* From /proc/PID/pagemap. False if the process is gone. */
bool resident_block_read(int pagemap_fd, uint64_t block, uint8_t kinds[static PAGE_BLOCK]);

/* A thread through which the process's memory can be seen, since its first may have exited. */
uint32_t resident_reader_of(uint32_t pid);
