#include "runtimes/python/objects.h"

#include <limits.h>
#include <sys/param.h>

static void copy(struct remote_memory *memory, uint64_t runtime_addr, size_t size,
		 struct buffer *out)
{
	uint8_t *room = buffer_room(out, size);
	if (room) {
		remote_read(memory, runtime_addr, room, size);
		out->size += size;
	}
}

void python_read_bytes(const struct python_layout *layout, struct remote_memory *memory,
		       uint64_t object, size_t most, struct buffer *out)
{
	uint64_t size = remote_word(memory, object + layout->at.ob_size);
	out->size = 0;
	copy(memory, object + layout->at.bytes_data, MIN(size, most), out);
}

static void put_character(struct buffer *out, uint32_t point)
{
	// Python keeps each byte of a path that is not UTF-8 as one of these.
	if (point < 0x80 || (point >= 0xdc80 && point <= 0xdcff)) {
		buffer_put_u8(out, point);
		return;
	}
	unsigned more = point < 0x800 ? 1 : point < 0x10000 ? 2 : 3;
	buffer_put_u8(out, 0xff80 >> more | point >> 6 * more);
	while (more--)
		buffer_put_u8(out, 0x80 | (point >> 6 * more & 0x3f));
}

void python_read_text(const struct python_layout *layout, struct remote_memory *memory,
		      uint64_t object, struct buffer *out)
{
	enum { KIND = 7, IS_COMPACT = 1 << 3, IS_ASCII = 1 << 4 };
	uint32_t state = remote_number(memory, object + layout->at.unicode_state, sizeof(int)) >>
			 layout->unicode_kind_shift;
	uint64_t length = remote_word(memory, object + layout->at.unicode_length);
	size_t width = state & KIND;
	length = MIN(length, PATH_MAX);
	memory->failed |= width != 1 && width != 2 && width != 4;
	out->size = 0;
	if (state & IS_COMPACT && state & IS_ASCII) {
		copy(memory, object + layout->at.ascii_size, length, out);
		return;
	}
	uint64_t data = object + layout->compact_size;
	if (!(state & IS_COMPACT))
		data = remote_word(memory, data);
	for (size_t i = 0; i < length && !memory->failed; i++)
		put_character(out, remote_number(memory, data + i * width, width));
}
