#include "profile/packer.h"

#include "profile/chunk.h"
#include "profile/columns.h"

void profile_packer_fini(struct profile_packer *packer)
{
	buffer_fini(&packer->content);
	buffer_fini(&packer->chunks);
	ZSTD_freeCCtx(TAKE(packer->compressor));
}

struct error *profile_packer_end_chunk(struct profile_packer *packer, enum table_id id)
{
	if (packer->content.failed ||
	    (!packer->compressor && !(packer->compressor = ZSTD_createCCtx())))
		return error_no_memory();
	chunk_encode(packer->compressor, id, !table_schemas[id].optional,
		     buffer_bytes(&packer->content), &packer->chunks);
	packer->content.size = 0;
	return packer->chunks.failed ? error_no_memory() : NULL;
}

static struct error *add_rows(struct profile_packer *packer, enum table_id id, const void *rows,
			      size_t count)
{
	for (size_t done = 0; done < count; done += CHUNK_MAX_ROWS) {
		columns_encode(id, (const char *)rows + done * table_schemas[id].row_size, NULL,
			       MIN(count - done, CHUNK_MAX_ROWS), &packer->content);
		TRY(profile_packer_end_chunk(packer, id));
	}
	return NULL;
}

struct error *profile_packer_add_samples(struct profile_packer *packer,
					 const struct profile_sample *samples, size_t count)
{
	return add_rows(packer, TABLE_SAMPLES, samples, count);
}

struct error *profile_packer_add_totals(struct profile_packer *packer, enum table_id id,
					const struct profile_total *totals, size_t count)
{
	return add_rows(packer, id, totals, count);
}
