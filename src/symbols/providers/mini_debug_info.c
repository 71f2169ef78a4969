#include "symbols/providers/mini_debug_info.h"

#include <lzma.h>

#include "base/io/buffer.h"

/* Real ones are a few megabytes. The limit also holds for the decoder's dictionary. */
enum { MAX_SIZE = 128 << 20, CHUNK_SIZE = 256 << 10 };

static struct error *decompress_xz(struct bytes packed, struct buffer *out)
{
	SCOPED(lzma_end) lzma_stream stream = LZMA_STREAM_INIT;
	lzma_ret status = lzma_stream_decoder(&stream, MAX_SIZE, 0);
	stream.next_in = packed.data;
	stream.avail_in = packed.size;
	while (status == LZMA_OK && out->size < MAX_SIZE) {
		stream.next_out = buffer_room(out, CHUNK_SIZE);
		stream.avail_out = CHUNK_SIZE;
		if (!stream.next_out)
			return error_no_memory();
		status = lzma_code(&stream, LZMA_FINISH);
		out->size = stream.total_out;
	}
	if (status == LZMA_OK || status == LZMA_MEMLIMIT_ERROR)
		return error_new(ERROR_LIMIT, "it takes more than %d MB to unpack", MAX_SIZE >> 20);
	if (status == LZMA_MEM_ERROR)
		return error_no_memory();
	return status == LZMA_STREAM_END ? NULL : error_new(ERROR_DAMAGED, "damaged xz data");
}

struct error *mini_debug_info_open(const struct elf_image *image, struct elf_image **out)
{
	*out = NULL;
	struct bytes packed = {0};
	TRY(elf_image_section_data(image, elf_image_find_section(image, ".gnu_debugdata"),
				   &packed));
	if (!packed.size)
		return NULL;
	SCOPED(buffer_fini) struct buffer unpacked = {0};
	struct error *err =
		decompress_xz(packed, &unpacked)
			?: elf_image_open_memory(buffer_bytes(&unpacked), ".gnu_debugdata", out);
	return error_wrap(err, "MiniDebugInfo of %s", image->path);
}
