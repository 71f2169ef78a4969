#include "binary/elf_image.h"

#include <errno.h>
#include <sys/stat.h>

#include "base/clock.h"
#include "base/io/cursor.h"
#include "base/io/file.h"
#include "base/text/text.h"
#include "binary/section_contents.h"

enum { MAX_OVERLAP = 32 };

struct header_table {
	uint64_t offset, count;
	uint16_t entry_size;
};

struct elf_header {
	struct header_table segments, sections;
	uint32_t names_section;
};

static uint64_t read_word(const struct elf_image *image, struct cursor *c)
{
	return image->is_64bit ? cursor_le64(c) : cursor_le32(c);
}

static struct error *read_header(struct elf_image *image, struct elf_header *header)
{
	struct cursor c = cursor_over(image->bytes);
	const uint8_t *ident = cursor_skip(&c, EI_NIDENT);
	if (!ident || memcmp(ident, ELFMAG, SELFMAG) != 0)
		return error_new(ERROR_UNSUPPORTED, "not an ELF file");
	if (ident[EI_DATA] == ELFDATA2MSB)
		return error_new(ERROR_UNSUPPORTED, "big-endian ELF files are not supported");
	if (ident[EI_CLASS] != ELFCLASS32 && ident[EI_CLASS] != ELFCLASS64)
		return error_new(ERROR_DAMAGED, "unknown ELF class %u", ident[EI_CLASS]);

	image->is_64bit = ident[EI_CLASS] == ELFCLASS64;
	image->type = cursor_le16(&c);
	image->machine = cursor_le16(&c);
	cursor_skip(&c, 4); // e_version
	image->entry = read_word(image, &c);
	header->segments.offset = read_word(image, &c);
	header->sections.offset = read_word(image, &c);
	cursor_skip(&c, 6); // e_flags, e_ehsize
	header->segments.entry_size = cursor_le16(&c);
	header->segments.count = cursor_le16(&c);
	header->sections.entry_size = cursor_le16(&c);
	header->sections.count = cursor_le16(&c);
	header->names_section = cursor_le16(&c);
	return c.failed ? error_new(ERROR_DAMAGED, "the ELF header is cut short") : NULL;
}

static bool table_fits(const struct elf_image *image, struct header_table table, size_t entry_size)
{
	return table.entry_size >= entry_size && table.count <= UINT32_MAX &&
	       bytes_slice(image->bytes, table.offset, table.count * table.entry_size).data;
}

static struct cursor table_entry(const struct elf_image *image, struct header_table table,
				 uint32_t index)
{
	return cursor_at(image->bytes, table.offset + (uint64_t)index * table.entry_size);
}

static struct elf_segment read_segment(const struct elf_image *image, struct cursor c)
{
	struct elf_segment segment = {.type = cursor_le32(&c)};
	if (image->is_64bit)
		segment.flags = cursor_le32(&c);
	segment.file_offset = read_word(image, &c);
	segment.elf_addr = read_word(image, &c);
	read_word(image, &c); // p_paddr
	segment.file_size = read_word(image, &c);
	segment.memory_size = read_word(image, &c);
	if (!image->is_64bit)
		segment.flags = cursor_le32(&c);
	return segment;
}

static struct error *read_segments(struct elf_image *image, struct header_table table)
{
	if (!table.count)
		return NULL;
	if (!table_fits(image, table, image->is_64bit ? sizeof(Elf64_Phdr) : sizeof(Elf32_Phdr)))
		return error_new(ERROR_DAMAGED, "the program headers lie outside the file");
	image->segments = calloc(table.count, sizeof(*image->segments));
	if (!image->segments)
		return error_no_memory();
	image->segment_count = table.count;
	for (uint32_t i = 0; i < table.count; i++)
		image->segments[i] = read_segment(image, table_entry(image, table, i));
	return NULL;
}

static struct elf_section read_section(const struct elf_image *image, struct cursor c,
				       struct bytes names)
{
	struct cursor name = cursor_at(names, cursor_le32(&c));
	struct elf_section section = {.name = cursor_string(&name)};
	section.type = cursor_le32(&c);
	section.flags = read_word(image, &c);
	section.elf_addr = read_word(image, &c);
	section.file_offset = read_word(image, &c);
	section.size = read_word(image, &c);
	section.link = cursor_le32(&c);
	section.info = cursor_le32(&c);
	read_word(image, &c); // sh_addralign
	section.entry_size = read_word(image, &c);
	return section;
}

static struct error *read_sections(struct elf_image *image, struct elf_header header)
{
	struct header_table table = header.sections;
	if (!table.offset)
		return NULL;
	// Numbers that overflow the ELF header are kept in section 0.
	struct elf_section first =
		read_section(image, table_entry(image, table, 0), (struct bytes){0});
	if (!table.count)
		table.count = first.size;
	if (header.names_section == SHN_XINDEX)
		header.names_section = first.link;
	image->sections_lost =
		header.names_section >= table.count ||
		!table_fits(image, table,
			    image->is_64bit ? sizeof(Elf64_Shdr) : sizeof(Elf32_Shdr));
	if (image->sections_lost)
		return NULL;

	image->sections = calloc(table.count, sizeof(*image->sections));
	if (!image->sections || !(image->contents = section_contents_new(table.count)))
		return error_no_memory();
	image->section_count = table.count;
	struct elf_section strings = read_section(
		image, table_entry(image, table, header.names_section), (struct bytes){0});
	struct bytes names = bytes_slice(image->bytes, strings.file_offset, strings.size);
	for (uint32_t i = 0; i < table.count; i++)
		image->sections[i] = read_section(image, table_entry(image, table, i), names);
	return NULL;
}

static uint64_t place_sections(struct elf_image *image, uint64_t flags, uint64_t elf_addr)
{
	for (uint32_t i = 0; i < image->section_count; i++) {
		struct elf_section *section = &image->sections[i];
		if ((section->flags & (SHF_ALLOC | SHF_EXECINSTR)) == flags) {
			section->elf_addr = elf_addr;
			elf_addr += section->size;
		}
	}
	return elf_addr;
}

static struct bytes find_build_id_note(struct bytes notes)
{
	for (struct cursor c = cursor_over(notes); cursor_left(&c);) {
		uint32_t name_size = cursor_le32(&c);
		uint32_t size = cursor_le32(&c);
		uint32_t type = cursor_le32(&c);
		const uint8_t *name = cursor_skip(&c, roundup((uint64_t)name_size, 4));
		struct bytes value = cursor_bytes(&c, size);
		if (!c.failed && type == NT_GNU_BUILD_ID && name_size == 4 &&
		    memcmp(name, "GNU", 4) == 0 && size <= BUILD_ID_MAX)
			return value;
		cursor_skip(&c, -size % 4);
	}
	return (struct bytes){0};
}

/* Sections come first: a debug file keeps program headers that describe another file. */
static struct bytes find_build_id(const struct elf_image *image)
{
	struct bytes id = {0};
	for (uint32_t i = 0; i < image->section_count && !id.size; i++) {
		const struct elf_section *section = &image->sections[i];
		if (section->type == SHT_NOTE)
			id = find_build_id_note(
				bytes_slice(image->bytes, section->file_offset, section->size));
	}
	for (uint32_t i = 0; i < image->segment_count && !id.size; i++) {
		const struct elf_segment *segment = &image->segments[i];
		if (segment->type == PT_NOTE)
			id = find_build_id_note(bytes_slice(image->bytes, segment->file_offset,
							    segment->file_size));
	}
	return id;
}

/* Readers go through all parts of a kind, so thousands that each hold the whole file would take
 * hours. Real sections do not overlap at all, and segments only a few times. */
static bool parts_overlap_too_much(const struct elf_image *image)
{
	uint64_t total = 0;
	for (uint32_t i = 0; i < image->section_count; i++) {
		const struct elf_section *section = &image->sections[i];
		if (section->type != SHT_NOBITS)
			total +=
				bytes_slice(image->bytes, section->file_offset, section->size).size;
	}
	for (uint32_t i = 0; i < image->segment_count; i++) {
		const struct elf_segment *segment = &image->segments[i];
		total += bytes_slice(image->bytes, segment->file_offset, segment->file_size).size;
	}
	return total / MAX_OVERLAP > image->bytes.size;
}

static struct error *read_image(struct elf_image *image)
{
	struct elf_header header = {0};
	TRY(read_header(image, &header));
	TRY(read_segments(image, header.segments));
	TRY(read_sections(image, header));
	if (parts_overlap_too_much(image))
		return error_new(ERROR_DAMAGED, "its sections or segments overlap many times over");
	if (image->type == ET_REL)
		place_sections(image, SHF_ALLOC,
			       place_sections(image, SHF_ALLOC | SHF_EXECINSTR, 0));
	image->build_id = find_build_id(image);
	return NULL;
}

static struct elf_image *elf_image_new(const char *path)
{
	AUTO(elf_image_free) struct elf_image *image = calloc(1, sizeof(*image));
	return image && (image->path = strdup(path)) ? TAKE(image) : NULL;
}

static uint64_t nanoseconds(struct timespec time)
{
	return time.tv_sec * NS_PER_SECOND + time.tv_nsec;
}

struct error *elf_image_open_fd(int fd, const char *path, struct elf_image **out)
{
	AUTO(elf_image_free) struct elf_image *image = elf_image_new(path);
	if (!image)
		return error_no_memory();
	struct stat status;
	if (fstat(fd, &status) != 0)
		return error_system(errno, "%s", path);
	image->identity = (struct file_identity){.device = status.st_dev,
						 .inode = status.st_ino,
						 .size = status.st_size,
						 .modified_ns = nanoseconds(status.st_mtim),
						 .changed_ns = nanoseconds(status.st_ctim)};
	TRY(file_map_fd(fd, path, &image->bytes));
	image->is_mapped = true;
	TRY(file_mapping_secure(image->bytes, fd));
	TRY(error_wrap(read_image(image), "%s", path));
	*out = TAKE(image);
	return NULL;
}

struct error *elf_image_open(const char *path, struct elf_image **out)
{
	AUTO(close) int fd = -1;
	return file_open_regular(path, &fd) ?: elf_image_open_fd(fd, path, out);
}

struct error *elf_image_open_memory(struct bytes bytes, const char *path, struct elf_image **out)
{
	AUTO(elf_image_free) struct elf_image *image = elf_image_new(path);
	uint8_t *copy = image ? malloc(MAX(bytes.size, 1)) : NULL;
	if (!copy)
		return error_no_memory();
	if (bytes.size)
		memcpy(copy, bytes.data, bytes.size);
	image->bytes = (struct bytes){copy, bytes.size};
	TRY(error_wrap(read_image(image), "%s", path));
	*out = TAKE(image);
	return NULL;
}

void elf_image_free(struct elf_image *image)
{
	if (!image)
		return;
	section_contents_free(image->contents, image->section_count);
	if (image->is_mapped)
		file_unmap(&image->bytes);
	else
		free((void *)image->bytes.data);
	free(image->sections);
	free(image->segments);
	free(image->path);
	free(image);
}

/* No descriptor is kept, so this goes by the path, which a file may well have lost. */
static bool was_written_to(const struct elf_image *image)
{
	struct stat now;
	return stat(image->path, &now) == 0 && now.st_dev == image->identity.device &&
	       now.st_ino == image->identity.inode &&
	       ((uint64_t)now.st_size != image->identity.size ||
		nanoseconds(now.st_mtim) != image->identity.modified_ns);
}

struct error *elf_image_check_unchanged(const struct elf_image *image)
{
	if (!image || !image->is_mapped || file_mapping_is_detached(image->bytes) ||
	    (!file_mapping_was_cut(image->bytes) && !was_written_to(image)))
		return NULL;
	return error_new(ERROR_NOT_FOUND, "%s was truncated or overwritten while it was being read",
			 image->path);
}

const struct elf_segment *elf_image_find_segment(const struct elf_image *image, uint32_t type)
{
	for (uint32_t i = 0; i < image->segment_count; i++)
		if (image->segments[i].type == type)
			return &image->segments[i];
	return NULL;
}

bool elf_image_offset_to_addr(const struct elf_image *image, uint64_t file_offset,
			      uint64_t *elf_addr)
{
	for (uint32_t i = 0; i < image->segment_count; i++) {
		const struct elf_segment *segment = &image->segments[i];
		uint64_t within = file_offset - segment->file_offset;
		if (segment->type == PT_LOAD && within < segment->file_size) {
			*elf_addr = segment->elf_addr + within;
			return true;
		}
	}
	return false;
}

static const struct elf_segment *segment_at(const struct elf_image *image, uint64_t elf_addr)
{
	for (uint32_t i = 0; i < image->segment_count; i++) {
		const struct elf_segment *segment = &image->segments[i];
		if (segment->type == PT_LOAD && elf_addr - segment->elf_addr < segment->file_size)
			return segment;
	}
	return NULL;
}

bool elf_image_addr_to_offset(const struct elf_image *image, uint64_t elf_addr,
			      uint64_t *file_offset)
{
	const struct elf_segment *segment = segment_at(image, elf_addr);
	if (segment)
		*file_offset = segment->file_offset + (elf_addr - segment->elf_addr);
	return segment != NULL;
}

struct bytes elf_image_bytes_at(const struct elf_image *image, uint64_t elf_addr)
{
	const struct elf_segment *segment = segment_at(image, elf_addr);
	if (!segment)
		return (struct bytes){0};
	uint64_t within = elf_addr - segment->elf_addr;
	uint64_t offset = segment->file_offset + within;
	return bytes_slice(image->bytes, offset,
			   MIN(segment->file_size - within, image->bytes.size - offset));
}

const struct elf_section *elf_image_find_section(const struct elf_image *image, const char *name)
{
	bool is_debug = text_starts_with(name, ".debug_");
	for (uint32_t i = 0; i < image->section_count; i++) {
		const char *stored = image->sections[i].name;
		if (text_equal(stored, name) || (is_debug && text_starts_with(stored, ".z") &&
						 text_equal(stored + 2, name + 1)))
			return &image->sections[i];
	}
	return NULL;
}

const struct elf_section *elf_image_plt_at(const struct elf_image *image, uint64_t elf_addr)
{
	for (uint32_t i = 0; i < image->section_count; i++) {
		const struct elf_section *section = &image->sections[i];
		if (elf_addr - section->elf_addr < section->size &&
		    (text_starts_with(section->name, ".plt") || text_equal(section->name, ".iplt")))
			return section;
	}
	return NULL;
}

const struct elf_section *elf_image_find_section_type(const struct elf_image *image, uint32_t type)
{
	for (uint32_t i = 0; i < image->section_count; i++)
		if (image->sections[i].type == type)
			return &image->sections[i];
	return NULL;
}

const char *build_id_format(struct bytes build_id, char text[BUILD_ID_TEXT_SIZE])
{
	char *out = text;
	for (size_t i = 0; i < MIN(build_id.size, BUILD_ID_MAX); i++) {
		*out++ = "0123456789abcdef"[build_id.data[i] >> 4];
		*out++ = "0123456789abcdef"[build_id.data[i] & 15];
	}
	*out = '\0';
	return text;
}

bool build_id_equal(struct bytes a, struct bytes b)
{
	return a.size == b.size && (!a.size || memcmp(a.data, b.data, a.size) == 0);
}

bool elf_image_is_same(const struct elf_image *a, const struct elf_image *b)
{
	if (a->bytes.size != b->bytes.size)
		return false;
	if (a->build_id.size)
		return build_id_equal(a->build_id, b->build_id);
	return a->identity.inode && a->identity.inode == b->identity.inode &&
	       a->identity.device == b->identity.device &&
	       a->identity.modified_ns == b->identity.modified_ns;
}
