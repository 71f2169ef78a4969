#include "recorder/loaded_image.h"

#include "base/log.h"
#include "os/procfs.h"

enum { MOST_SEGMENTS = 64, LARGEST_IMAGE = 256 << 20 };

struct headers {
	Elf64_Ehdr file;
	Elf64_Phdr segments[MOST_SEGMENTS];
};

/* Where the start of the file behind `map` is mapped, or 0. */
static uint64_t find_header(uint32_t pid, const struct raw_map *map)
{
	SCOPED(buffer_fini) struct buffer buffer = {0};
	char *text = (char *)procfs_read(pid, "maps", &buffer);
	struct raw_map line, first = {0};
	for (bool is_executable; procfs_next_map(&text, &line, &is_executable);) {
		// With lld, several segments of a small file are mapped from offset 0.
		if (line.inode && line.inode != first.inode && line.file_offset == 0)
			first = line;
		if (line.start <= map->start && map->start < line.end) {
			bool same_file = map->build_id.size || line.inode == map->inode;
			return same_file && line.inode == first.inode ? first.start : 0;
		}
	}
	return 0;
}

static bool read_headers(uint32_t pid, uint64_t at, struct headers *headers)
{
	Elf64_Ehdr *file = &headers->file;
	if (procfs_read_memory(pid, at, file, sizeof(*file)) != sizeof(*file) ||
	    memcmp(file->e_ident, ELFMAG, SELFMAG) != 0 || file->e_ident[EI_CLASS] != ELFCLASS64 ||
	    file->e_phnum > MOST_SEGMENTS)
		return false;
	size_t size = file->e_phnum * sizeof(Elf64_Phdr);
	return procfs_read_memory(pid, at + file->e_phoff, headers->segments, size) == size;
}

static bool copy_segment(uint32_t pid, const Elf64_Phdr *segment, uint64_t bias,
			 struct buffer *file)
{
	if (segment->p_offset > LARGEST_IMAGE || segment->p_filesz > LARGEST_IMAGE)
		return false;
	size_t end = segment->p_offset + segment->p_filesz;
	if (end > file->size) {
		uint8_t *room = buffer_room(file, end - file->size);
		if (!room)
			return false;
		memset(room, 0, end - file->size);
		file->size = end;
	}
	return !segment->p_filesz ||
	       procfs_read_memory(pid, bias + segment->p_vaddr, file->data + segment->p_offset,
				  segment->p_filesz) == segment->p_filesz;
}

/* glibc's loader adds the bias to the addresses in the dynamic section. */
static void unrelocate(struct bytes dynamic, uint64_t bias)
{
	for (size_t at = 0; at + sizeof(Elf64_Dyn) <= dynamic.size; at += sizeof(Elf64_Dyn)) {
		Elf64_Dyn entry;
		memcpy(&entry, dynamic.data + at, sizeof(entry));
		if (entry.d_un.d_ptr >= bias)
			entry.d_un.d_ptr -= bias;
		memcpy((uint8_t *)dynamic.data + at, &entry, sizeof(entry));
	}
}

static bool copy_segments(uint32_t pid, uint64_t header_addr, struct buffer *file)
{
	struct headers headers;
	if (!read_headers(pid, header_addr, &headers))
		return false;
	uint64_t bias = 0;
	for (int i = 0; i < headers.file.e_phnum; i++) {
		const Elf64_Phdr *segment = &headers.segments[i];
		if (segment->p_type == PT_LOAD && !file->size)
			bias = header_addr - (segment->p_vaddr - segment->p_offset);
		if (segment->p_type == PT_LOAD && !copy_segment(pid, segment, bias, file))
			return false;
		if (segment->p_type == PT_DYNAMIC)
			unrelocate(bytes_slice(buffer_bytes(file), segment->p_offset,
					       segment->p_filesz),
				   bias);
	}
	if (file->size < sizeof(headers.file))
		return false;
	headers.file.e_shoff = headers.file.e_shnum = headers.file.e_shstrndx = 0;
	memcpy(file->data, &headers.file, sizeof(headers.file));
	return true;
}

bool loaded_image_rebuild(uint32_t pid, const struct raw_map *map, const char *path,
			  struct elf_image **out)
{
	SCOPED(buffer_fini) struct buffer file = {0};
	uint64_t header_addr = find_header(pid, map);
	if (!header_addr || !copy_segments(pid, header_addr, &file))
		return false;
	AUTO(elf_image_free) struct elf_image *image = NULL;
	AUTO(error_free)
	struct error *err = elf_image_open_memory(buffer_bytes(&file), path, &image);
	if (err || (map->build_id.size && !build_id_equal(map->build_id, image->build_id)))
		return false;
	log_at(LOG_FILES, "%s: read back from the memory of process %u", path, pid);
	*out = TAKE(image);
	return true;
}
