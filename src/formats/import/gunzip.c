#include "formats/import/gunzip.h"

#include <libdeflate.h>

#include "base/cursor.h"

#define MOST_INFLATED ((size_t)2 << 30)

DEFINE_AUTO(libdeflate_free_decompressor, struct libdeflate_decompressor)

bool gzip_is(struct bytes file)
{
	return file.size > 3 && memcmp(file.data, "\x1f\x8b\x08", 3) == 0;
}

struct error *gunzip(struct bytes file, struct buffer *out)
{
	AUTO(libdeflate_free_decompressor)
	struct libdeflate_decompressor *inflater = libdeflate_alloc_decompressor();
	if (!inflater)
		return error_no_memory();
	// Room that is not used costs nothing, while too little means starting the member again.
	size_t limit = MIN(64 * file.size, MOST_INFLATED);
	for (struct cursor rest = cursor_over(file); cursor_left(&rest);) {
		uint8_t *room = buffer_room(out, limit - out->size);
		if (!room)
			return error_no_memory();
		size_t used, made;
		enum libdeflate_result result =
			libdeflate_gzip_decompress_ex(inflater, rest.pos, cursor_left(&rest), room,
						      limit - out->size, &used, &made);
		if (result == LIBDEFLATE_SUCCESS) {
			cursor_skip(&rest, used);
			out->size += made;
		} else if (result != LIBDEFLATE_INSUFFICIENT_SPACE) {
			return error_new(ERROR_DAMAGED,
					 "the gzip data from offset %zu on is damaged or cut short",
					 cursor_offset(&rest));
		} else if (limit == MOST_INFLATED) {
			return error_new(ERROR_LIMIT,
					 "it inflates to more than 2 GB; gunzip it first");
		} else {
			limit = MIN(4 * limit, MOST_INFLATED);
		}
	}
	return NULL;
}
