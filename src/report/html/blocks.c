#include "report/html/blocks.h"

#include <libdeflate.h>

enum { DEFLATE_LEVEL = 6 };

static void write_base64(FILE *stream, struct bytes data)
{
	static const char digits[] =
		"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
	for (size_t at = 0; at < data.size; at += 3) {
		size_t count = MIN(data.size - at, 3);
		uint32_t bits = 0;
		for (size_t i = 0; i < count; i++)
			bits |= (uint32_t)data.data[at + i] << (16 - 8 * i);
		for (size_t i = 0; i < 4; i++)
			putc_unlocked(i <= count ? digits[bits >> (18 - 6 * i) & 63] : '=', stream);
	}
}

struct error *html_write_block(FILE *stream, const char *name, struct bytes data)
{
	struct libdeflate_compressor *compressor = libdeflate_alloc_compressor(DEFLATE_LEVEL);
	if (!compressor)
		return error_no_memory();
	size_t size = libdeflate_zlib_compress_bound(compressor, data.size);
	AUTO(free) uint8_t *packed = malloc(size);
	if (packed)
		size = libdeflate_zlib_compress(compressor, data.data, data.size, packed, size);
	libdeflate_free_compressor(compressor);
	if (!packed)
		return error_no_memory();
	// Browsers parse an element's text faster than a script's.
	fprintf(stream, "<div hidden data-block=\"%s\">", name);
	write_base64(stream, (struct bytes){packed, size});
	fputs("</div>\n", stream);
	return NULL;
}

struct error *html_write_columns(FILE *stream, const char *const *names, struct buffer *columns,
				 size_t count)
{
	struct error *err = NULL;
	for (size_t i = 0; i < count; i++) {
		if (!err && columns[i].failed)
			err = error_no_memory();
		err = err ?: html_write_block(stream, names[i], buffer_bytes(&columns[i]));
		buffer_fini(&columns[i]);
	}
	return err;
}
