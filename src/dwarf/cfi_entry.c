#include "dwarf/cfi_entry.h"

#define LENGTH_IS_64_BIT 0xffffffff
#define MAX_AUGMENTATION 8

static uint64_t read_number(struct cursor *c, uint8_t encoding, unsigned address_size)
{
	switch (encoding & CFI_POINTER_FORMAT) {
	case CFI_POINTER_NATIVE:
		return cursor_le(c, address_size);
	case CFI_POINTER_ULEB:
		return cursor_uleb(c);
	case CFI_POINTER_U16:
		return cursor_le16(c);
	case CFI_POINTER_U32:
		return cursor_le32(c);
	case CFI_POINTER_SLEB:
		return cursor_sleb(c);
	case CFI_POINTER_S16:
		return (int16_t)cursor_le16(c);
	case CFI_POINTER_S32:
		return (int32_t)cursor_le32(c);
	case CFI_POINTER_U64:
	case CFI_POINTER_S64:
		return cursor_le64(c);
	default:
		cursor_fail(c);
		return 0;
	}
}

uint64_t cfi_read_pointer(struct cursor *c, uint8_t encoding, unsigned address_size,
			  uint64_t start_addr)
{
	uint64_t own_addr = start_addr + cursor_offset(c);
	uint64_t value = read_number(c, encoding, address_size);
	uint8_t base = encoding & ~CFI_POINTER_FORMAT;

	if (base == CFI_POINTER_FROM_ITSELF)
		value += own_addr;
	else if (base)
		cursor_fail(c);
	return address_size == 4 ? (uint32_t)value : value;
}

struct entry {
	struct cursor body; // what follows the id
	bool is_cie;
	uint64_t cie_offset;
};

static bool read_entry(const struct cfi_sections *sections, uint64_t offset, struct entry *out)
{
	struct cursor c = cursor_at(sections->frames, offset);
	uint64_t length = cursor_le32(&c);
	bool is_64_bit = length == LENGTH_IS_64_BIT;

	out->body = cursor_sub(&c, is_64_bit ? cursor_le64(&c) : length);
	if (sections->format == CFI_EH_FRAME) {
		uint64_t id_offset = cursor_offset(&out->body);
		uint32_t distance = cursor_le32(&out->body);
		out->is_cie = distance == 0;
		out->cie_offset = id_offset - distance;
	} else {
		out->cie_offset = cursor_le(&out->body, is_64_bit ? 8 : 4);
		out->is_cie = out->cie_offset == (is_64_bit ? UINT64_MAX : UINT32_MAX);
	}
	return !out->body.failed;
}

bool cfi_skip_entry(struct cursor *c, enum cfi_format format)
{
	uint64_t length = cursor_le32(c);

	// A zero length ends .eh_frame, and only pads .debug_frame.
	if (length == 0 && format == CFI_EH_FRAME)
		return false;
	cursor_skip(c, length == LENGTH_IS_64_BIT ? cursor_le64(c) : length);
	return !c->failed;
}

/* Each letter after the 'z' announces one item of data (LSB Core, 10.6.1.1). */
static bool read_augmentation(struct cursor *c, const char *letters, struct cfi_cie *cie)
{
	if (*letters != 'z')
		return *letters == '\0';
	cie->has_augmentation_data = true;

	struct cursor data = cursor_sub(c, cursor_uleb(c));
	for (letters++; *letters; letters++) {
		if (*letters == 'R')
			cie->pointer_encoding = cursor_u8(&data);
		else if (*letters == 'S')
			cie->is_signal_frame = true;
		else if (*letters == 'P')
			read_number(&data, cursor_u8(&data), cie->address_size);
		else if (*letters == 'L')
			cursor_u8(&data);
	}
	return !data.failed;
}

static bool read_cie(const struct cfi_sections *sections, uint64_t offset, struct cfi_cie *out)
{
	struct entry entry;
	if (!read_entry(sections, offset, &entry) || !entry.is_cie)
		return false;

	struct cursor *c = &entry.body;
	uint8_t version = cursor_u8(c);
	if (version < 1 || version > 4 || !memchr(c->pos, 0, MIN(cursor_left(c), MAX_AUGMENTATION)))
		return false;
	const char *augmentation = cursor_string(c);

	*out = (struct cfi_cie){.address_size = sections->address_size};
	if (version == 4) {
		out->address_size = cursor_u8(c);
		if (cursor_u8(c) != 0) // the size of a segment selector
			return false;
	}
	out->code_alignment = cursor_uleb(c);
	out->data_alignment = cursor_sleb(c);
	out->return_register = version == 1 ? cursor_u8(c) : cursor_uleb(c);
	if (!read_augmentation(c, augmentation, out))
		return false;
	out->program = cursor_bytes(c, cursor_left(c));
	return !c->failed;
}

bool cfi_read_fde(const struct cfi_sections *sections, uint64_t offset, struct cfi_fde *out)
{
	struct entry entry;
	if (!read_entry(sections, offset, &entry) || entry.is_cie ||
	    !read_cie(sections, entry.cie_offset, &out->cie))
		return false;

	struct cursor *c = &entry.body;
	const struct cfi_cie *cie = &out->cie;
	out->start = cfi_read_pointer(c, cie->pointer_encoding, cie->address_size,
				      sections->frames_addr);
	out->end = out->start + read_number(c, cie->pointer_encoding, cie->address_size);
	if (cie->has_augmentation_data)
		cursor_skip(c, cursor_uleb(c));
	out->program_addr = sections->frames_addr + cursor_offset(c);
	out->program = cursor_bytes(c, cursor_left(c));
	return !c->failed && out->end >= out->start;
}
