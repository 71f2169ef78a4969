#include "sampling/perf/kernel/site_search.h"

#include "base/text/text.h"
#include "symbols/module.h"

// How much more likely than any other call.
enum { UNKNOWN_CALL = 8, COSTLY = 20, COMMON = 60, IF_IMPORTED = 6 };

static const struct {
	const char *name;
	const char *import; // a part of the name of the function that makes it, if that differs
	int likelihood;
} usual_calls[] = {
	{"read", NULL, COMMON},
	{"write", NULL, COMMON},
	{"openat", "open", COMMON},
	{"close", NULL, COMMON},
	{"newfstatat", "stat", COMMON},
	{"munmap", NULL, COMMON},
	{"pread64", "pread", COSTLY},
	{"pwrite64", "pwrite", COSTLY},
	{"readv", NULL, COSTLY},
	{"writev", NULL, COSTLY},
	{"preadv", NULL, COSTLY},
	{"pwritev", NULL, COSTLY},
	{"sendto", "send", COSTLY},
	{"recvfrom", "recv", COSTLY},
	{"sendmsg", NULL, COSTLY},
	{"recvmsg", NULL, COSTLY},
	{"epoll_wait", NULL, COSTLY},
	{"epoll_pwait", NULL, COSTLY},
	{"poll", NULL, COSTLY},
	{"ppoll", "poll", COSTLY},
	{"pselect6", "select", COSTLY},
	{"accept", NULL, COSTLY},
	{"accept4", NULL, COSTLY},
	{"connect", NULL, COSTLY},
	{"getdents64", "readdir", COSTLY},
	{"statx", NULL, COSTLY},
	{"creat", NULL, COSTLY},
	{"unlink", NULL, COSTLY},
	{"unlinkat", NULL, COSTLY},
	{"rename", NULL, COSTLY},
	{"mkdir", NULL, COSTLY},
	{"fsync", NULL, COSTLY},
	{"fdatasync", NULL, COSTLY},
	{"ftruncate", NULL, COSTLY},
	{"fallocate", NULL, COSTLY},
	{"sendfile", NULL, COSTLY},
	{"copy_file_range", NULL, COSTLY},
	{"ioctl", NULL, COSTLY},
	{"mmap", NULL, COSTLY},
	{"mremap", "realloc", COSTLY},
	{"mprotect", NULL, COSTLY},
	{"madvise", NULL, COSTLY},
	{"brk", "malloc", COSTLY},
	{"clone", "fork", COSTLY},
	{"clone3", "pthread_create", COSTLY},
	{"wait4", "wait", COSTLY},
	{"getrandom", NULL, COSTLY},
	{"sched_yield", NULL, COSTLY},
	{"process_vm_readv", "MPI_", COSTLY},
	{"futex", "pthread_cond", UNKNOWN_CALL},
};

static bool is_c_library(const struct elf_image *image)
{
	const char *name = text_base_name(image->path);
	return text_starts_with(name, "libc.") || text_starts_with(name, "libc-") ||
	       text_starts_with(name, "ld-musl");
}

const struct mapping *site_search_choose_module(const struct address_space *space)
{
	const struct mapping *program = NULL;
	vec_each(mapping, &space->mappings) {
		const struct elf_image *image =
			mapping->module ? module_image(mapping->module) : NULL;
		if (!image || image->machine != HOST_ELF_MACHINE)
			continue;
		if (is_c_library(image))
			return mapping;
		program = program ?: mapping;
	}
	return program && !elf_image_find_segment(module_image(program->module), PT_INTERP)
		       ? program
		       : NULL;
}

bool site_search_module(const struct mapping *mapping, found_sites *out)
{
	const struct elf_image *image = module_image(mapping->module);
	for (uint32_t i = 0; i < image->segment_count; i++) {
		const struct elf_segment *segment = &image->segments[i];
		if (segment->type != PT_LOAD || !(segment->flags & PF_X))
			continue;
		struct bytes code = elf_image_bytes_at(image, segment->elf_addr);
		struct syscall_site site;
		for (size_t from = 0; syscall_site_next(code, from, &site); from = site.offset + 1)
			if (!vec_push(out,
				      (struct found_site){segment->elf_addr + site.offset, site}))
				return false;
	}
	return true;
}

static bool imports(const struct module *program, const char *name)
{
	const struct elf_image *image = module_image(program);
	struct cursor names =
		elf_image_section_cursor(image, elf_image_find_section(image, ".dynstr"));
	return cursor_left(&names) && memmem(names.pos, cursor_left(&names), name, strlen(name));
}

float site_search_likelihood(const struct syscall_site *site, const struct module *program)
{
	if (site->is_shared)
		return (float)(COMMON * (program && imports(program, "syscall") ? IF_IMPORTED : 1));
	const char *name = syscall_name(site->number);
	for (size_t i = 0; name && i < COUNT_OF(usual_calls); i++) {
		if (!text_equal(name, usual_calls[i].name))
			continue;
		bool is_imported = program && imports(program, usual_calls[i].import ?: name);
		return (float)(usual_calls[i].likelihood * (is_imported ? IF_IMPORTED : 1));
	}
	return name ? 1 : UNKNOWN_CALL;
}

bool site_search_at(const struct mapping *mapping, uint64_t runtime_addr, struct syscall_site *out)
{
	if (!mapping || !mapping->module)
		return false;
	const struct elf_image *image = module_image(mapping->module);
	uint64_t elf_addr = runtime_addr - mapping->bias;
	for (uint32_t i = 0; image->machine == HOST_ELF_MACHINE && i < image->segment_count; i++) {
		const struct elf_segment *segment = &image->segments[i];
		if (segment->type == PT_LOAD && elf_addr - segment->elf_addr < segment->file_size)
			return syscall_site_at(elf_image_bytes_at(image, segment->elf_addr),
					       elf_addr - segment->elf_addr, out);
	}
	return false;
}
