#include "binary/elf_image.h"
#include "dwarf/cfi_entry.h"

static struct error *find_section(const struct elf_image *image, const char *name,
				  struct bytes *data, uint64_t *elf_addr)
{
	const struct elf_section *section = elf_image_find_section(image, name);
	*elf_addr = section ? section->elf_addr : 0;
	return elf_image_section_data(image, section, data);
}

/* As the C++ runtime does it, so that section headers are not needed. */
static void find_loaded_tables(const struct elf_image *image, struct cfi_sections *sections)
{
	const struct elf_segment *segment = elf_image_find_segment(image, PT_GNU_EH_FRAME);
	if (!segment)
		return;
	sections->index = bytes_slice(image->bytes, segment->file_offset, segment->file_size);
	sections->index_addr = segment->elf_addr;

	struct cursor c = cursor_at(sections->index, 1);
	uint8_t encoding = cursor_u8(&c);
	cursor_skip(&c, 2);
	sections->frames_addr =
		cfi_read_pointer(&c, encoding, sections->address_size, sections->index_addr);
	if (!c.failed)
		sections->frames = elf_image_bytes_at(image, sections->frames_addr);
}

struct error *cfi_table_open(const struct elf_image *image, enum cfi_format format,
			     struct cfi_table **out)
{
	struct cfi_sections sections = {.format = format, .address_size = image->is_64bit ? 8 : 4};

	*out = NULL;
	if (image->type == ET_REL) // the addresses in its tables await relocation
		return NULL;
	if (format == CFI_EH_FRAME)
		find_loaded_tables(image, &sections);
	if (!sections.frames.size) {
		sections.index = (struct bytes){0};
		TRY(find_section(image, format == CFI_EH_FRAME ? ".eh_frame" : ".debug_frame",
				 &sections.frames, &sections.frames_addr));
	}
	return sections.frames.size ? cfi_table_new(&sections, out) : NULL;
}
