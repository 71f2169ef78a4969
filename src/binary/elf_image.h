/* A little-endian ELF file of either class and any machine.
 *
 * Opening maps the file and reads its headers, nothing more. A compressed
 * section is inflated when it is first asked for. Everything returned is
 * borrowed from the image, and every function is safe on several threads.
 *
 * An "elf_addr" is a link address: what nm and objdump print. */
#pragma once

#include <elf.h>
#include <stdbool.h>

#include "base/error.h"
#include "base/io/cursor.h"

enum { BUILD_ID_MAX = 64, BUILD_ID_TEXT_SIZE = 2 * BUILD_ID_MAX + 1 };

/* Tells files without a build id apart. Zero for an image made from memory. */
struct file_identity {
	uint64_t device, inode, size;
	uint64_t modified_ns, changed_ns;
};

struct elf_segment {
	uint32_t type, flags; // PT_ and PF_
	uint64_t file_offset, file_size;
	uint64_t elf_addr, memory_size;
};

struct elf_section {
	const char *name;    // never NULL
	uint32_t type;	     // SHT_
	uint32_t link, info; // as in the file: check them before use as an index
	uint64_t flags;	     // SHF_
	/* In an object file, where all sections claim 0, the allocated ones are
	 * laid end to end, code first. Its symbols' values are relative to this. */
	uint64_t elf_addr;
	uint64_t file_offset, size; // as stored, so before inflation
	uint64_t entry_size;
};

/* Read-only to its users. */
struct elf_image {
	char *path;
	struct bytes bytes; // the whole file
	struct file_identity identity;
	struct bytes build_id; // empty if it has none
	bool is_64bit;
	uint16_t type, machine; // ET_ and EM_
	uint64_t entry;
	struct elf_segment *segments;
	struct elf_section *sections; // in the file's own numbering
	uint32_t segment_count, section_count;
	bool sections_lost; // the header promises sections that the file does not hold

	struct section_contents *contents; // private
	bool is_mapped;
};

/* Anything but a regular file is refused, and is not even opened. Where mappings are not guarded
 * (base/io/file_map.h), as in the library, a file of up to 64 MB is copied and not mapped. */
MUST_USE struct error *elf_image_open(const char *path, struct elf_image **out);

/* The descriptor is not kept. `path` is for messages and for finding debug files. */
MUST_USE struct error *elf_image_open_fd(int fd, const char *path, struct elf_image **out);

/* Copies the bytes, which are laid out by file offset. Section headers may be missing. */
MUST_USE struct error *elf_image_open_memory(struct bytes bytes, const char *path,
					     struct elf_image **out);

void elf_image_free(struct elf_image *image);
DEFINE_AUTO(elf_image_free, struct elf_image)

/* Fails with ERROR_NOT_FOUND if the bytes may no longer be those that were opened, as after `cp`
 * has written into the file. Accepts NULL. */
MUST_USE struct error *elf_image_check_unchanged(const struct elf_image *image);

/* The first segment of a type such as PT_GNU_EH_FRAME or PT_DYNAMIC, or NULL. */
const struct elf_segment *elf_image_find_segment(const struct elf_image *image, uint32_t type);

/* Both go through the loadable segment that holds the byte; false if none does. */
bool elf_image_offset_to_addr(const struct elf_image *image, uint64_t file_offset,
			      uint64_t *elf_addr);
bool elf_image_addr_to_offset(const struct elf_image *image, uint64_t elf_addr,
			      uint64_t *file_offset);

/* From elf_addr to the end of its segment's bytes in the file; empty if there are none. */
struct bytes elf_image_bytes_at(const struct elf_image *image, uint64_t elf_addr);

/* The first section of that name, or NULL. ".debug_x" also finds ".zdebug_x". */
const struct elf_section *elf_image_find_section(const struct elf_image *image, const char *name);
const struct elf_section *elf_image_find_section_type(const struct elf_image *image, uint32_t type);

/* The procedure linkage table that holds the address, or NULL. */
const struct elf_section *elf_image_plt_at(const struct elf_image *image, uint64_t elf_addr);

/* A section's contents, inflated if need be; an object file's debug sections
 * are also relocated. Empty for NULL and for SHT_NOBITS. An error names the section. */
MUST_USE struct error *elf_image_section_data(const struct elf_image *image,
					      const struct elf_section *section, struct bytes *out);

/* The same for a section whose loss needs no message: empty if it cannot be read. */
struct cursor elf_image_section_cursor(const struct elf_image *image,
				       const struct elf_section *section);

/* Of the sections that have been inflated so far. */
uint64_t elf_image_inflated_size(const struct elf_image *image);

bool elf_section_is_compressed(const struct elf_section *section);

/* Lower-case hex, "" for an empty id. Returns `text`. */
const char *build_id_format(struct bytes build_id, char text[BUILD_ID_TEXT_SIZE]);

bool build_id_equal(struct bytes a, struct bytes b);

/* Whether they are one file, or copies of one build. Stripping keeps the build id, but not the
 * size. */
bool elf_image_is_same(const struct elf_image *a, const struct elf_image *b);
