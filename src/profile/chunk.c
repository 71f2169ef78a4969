#include "profile/chunk.h"

#include "base/containers/hash.h"
#include "base/io/cursor.h"

#define CHUNK_MARKER "SNDC"

enum {
	MARKER_SIZE = 4,
	CHECKED_HEADER_SIZE = CHUNK_HEADER_SIZE - sizeof(uint32_t),
	COMPRESSION_LEVEL = 1,
};

static uint32_t checksum(const void *data, size_t size)
{
	return (uint32_t)hash_bytes(data, size);
}

void chunk_encode(ZSTD_CCtx *compressor, uint16_t kind, bool required, struct bytes content,
		  struct buffer *out)
{
	size_t bound = ZSTD_compressBound(content.size);
	uint8_t *header = buffer_room(out, CHUNK_HEADER_SIZE + bound);
	if (!header)
		return;
	uint8_t *stored = header + CHUNK_HEADER_SIZE;
	size_t size = ZSTD_compressCCtx(compressor, stored, bound, content.data, content.size,
					COMPRESSION_LEVEL);
	if (ZSTD_isError(size)) {
		out->failed = true;
		return;
	}
	bool compressed = size < content.size && content.size <= size * CHUNK_MAX_EXPANSION;
	if (!compressed) {
		size = content.size;
		memcpy(stored, content.data, size);
	}
	buffer_put(out, CHUNK_MARKER, MARKER_SIZE);
	buffer_put_le(out, kind, 2);
	buffer_put_le(out, (required ? CHUNK_REQUIRED : 0) | (compressed ? CHUNK_COMPRESSED : 0),
		      2);
	buffer_put_le(out, size, 4);
	buffer_put_le(out, content.size, 4);
	buffer_put_le(out, checksum(stored, size), 4);
	buffer_put_le(out, checksum(header, CHECKED_HEADER_SIZE), 4);
	out->size += size;
}

static size_t find_marker(struct bytes file, size_t from)
{
	const uint8_t *found =
		memmem(file.data + from, file.size - from, CHUNK_MARKER, MARKER_SIZE);
	return found ? (size_t)(found - file.data) : file.size;
}

enum chunk_status chunk_next(struct bytes file, size_t *offset, struct chunk *out)
{
	struct cursor c = cursor_at(file, *offset);
	const uint8_t *header = cursor_skip(&c, MARKER_SIZE);
	out->kind = cursor_le16(&c);
	out->flags = cursor_le16(&c);
	uint32_t stored_size = cursor_le32(&c);
	out->content_size = cursor_le32(&c);
	uint32_t stored_checksum = cursor_le32(&c), header_checksum = cursor_le32(&c);
	if (!c.failed && (memcmp(header, CHUNK_MARKER, MARKER_SIZE) != 0 ||
			  checksum(header, CHECKED_HEADER_SIZE) != header_checksum)) {
		*offset = find_marker(file, *offset + 1);
		return CHUNK_DAMAGED;
	}
	out->stored = cursor_bytes(&c, stored_size);
	*offset = c.failed ? file.size : cursor_offset(&c);
	if (c.failed)
		return CHUNK_CUT;
	return checksum(out->stored.data, stored_size) == stored_checksum ? CHUNK_SOUND
									  : CHUNK_DAMAGED;
}
