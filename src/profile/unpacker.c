#include "profile/unpacker.h"

#include <stdatomic.h>

#include "profile/columns.h"

/* A new one asks the processor what it can do, and under a hypervisor that takes as long as a
 * small file does. So one is kept for the next. */
static ZSTD_DCtx *_Atomic spare_decompressor;

static ZSTD_DCtx *take_decompressor(void)
{
	return atomic_exchange(&spare_decompressor, NULL) ?: ZSTD_createDCtx();
}

void profile_unpacker_fini(struct profile_unpacker *unpacker)
{
	if (unpacker->decompressor)
		ZSTD_freeDCtx(atomic_exchange(&spare_decompressor, TAKE(unpacker->decompressor)));
	buffer_fini(&unpacker->content);
	buffer_fini(&unpacker->room);
}

struct error *profile_unpacker_content(struct profile_unpacker *unpacker, const struct chunk *chunk,
				       struct bytes *out)
{
	size_t size = chunk->content_size;
	if (!(chunk->flags & CHUNK_COMPRESSED)) {
		*out = chunk->stored;
		return NULL;
	}
	if (size > CHUNK_MAX_SIZE || size > chunk->stored.size * CHUNK_MAX_EXPANSION)
		return error_new(ERROR_DAMAGED, "a chunk claims %zu bytes of content", size);
	uint8_t *room = buffer_room(&unpacker->content, size);
	if (!room || (!unpacker->decompressor && !(unpacker->decompressor = take_decompressor())))
		return error_no_memory();
	if (ZSTD_decompressDCtx(unpacker->decompressor, room, size, chunk->stored.data,
				chunk->stored.size) != size)
		return error_new(ERROR_DAMAGED, "a chunk does not decompress");
	*out = (struct bytes){room, size};
	return NULL;
}

struct error *profile_unpacker_rows(struct profile_unpacker *unpacker, const struct chunk *chunk)
{
	struct bytes content = {0};
	TRY(profile_unpacker_content(unpacker, chunk, &content));
	// A row takes a byte at least.
	size_t most = MIN(content.size, CHUNK_MAX_ROWS);
	size_t rows_size = most * table_schemas[chunk->kind].row_size;
	uint8_t *room = buffer_room(&unpacker->room, rows_size + most * sizeof(uint32_t));
	if (!room)
		return error_no_memory();
	unpacker->rows = room;
	unpacker->numbers = table_is_numbered(chunk->kind) ? (uint32_t *)(room + rows_size) : NULL;
	if (!columns_decode(chunk->kind, content, room, unpacker->numbers, &unpacker->count))
		return error_new(ERROR_DAMAGED, "a chunk's columns are malformed");
	return NULL;
}
