#include "import/gunzip.h"

#include <libdeflate.h>

#include "base/io/cursor.h"
#include "import/conversion.h"

/* The most that deflate can make of a byte. */
enum { HIGHEST_RATIO = 1032 };

DEFINE_AUTO(libdeflate_free_decompressor, struct libdeflate_decompressor)

bool gzip_is(struct bytes file)
{
	return file.size > 3 && memcmp(file.data, "\x1f\x8b\x08", 3) == 0;
}

/* Exactly so much, where a buffer by itself would double. */
static bool make_room(struct buffer *out, size_t capacity)
{
	uint8_t *data = realloc(out->data, capacity);
	if (data)
		*out = (struct buffer){.data = data, .size = out->size, .capacity = capacity};
	return data;
}

/* Too little room means starting a member again. The last four bytes are the last member's size,
 * unless the file is cut short. */
static size_t guess_size(struct bytes file)
{
	struct cursor trailer = cursor_at(file, file.size - sizeof(uint32_t));
	size_t stated = cursor_le32(&trailer);
	return MAX(4 * file.size, stated <= file.size * HIGHEST_RATIO ? stated : 0);
}

struct error *gunzip(struct bytes file, struct buffer *out)
{
	AUTO(libdeflate_free_decompressor)
	struct libdeflate_decompressor *inflater = libdeflate_alloc_decompressor();
	size_t limit = import_most_memory(file.size);
	if (!inflater || !make_room(out, MIN(guess_size(file), limit)))
		return error_no_memory();
	for (struct cursor rest = cursor_over(file); cursor_left(&rest);) {
		size_t used, made;
		enum libdeflate_result result = libdeflate_gzip_decompress_ex(
			inflater, rest.pos, cursor_left(&rest), out->data + out->size,
			out->capacity - out->size, &used, &made);
		if (result == LIBDEFLATE_SUCCESS) {
			cursor_skip(&rest, used);
			out->size += made;
		} else if (result != LIBDEFLATE_INSUFFICIENT_SPACE) {
			return error_new(ERROR_DAMAGED,
					 "the gzip data from offset %zu on is damaged or cut short",
					 cursor_offset(&rest));
		} else if (out->capacity == limit) {
			return error_advise(import_error_too_large(), "gunzip it first");
		} else if (!make_room(out, MIN(4 * out->capacity, limit))) {
			return error_no_memory();
		}
	}
	return NULL;
}
