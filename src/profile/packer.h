/* Turns rows into finished chunks in memory. It needs no profile, so several threads can each pack
 * samples for one writer. */
#pragma once

#include <zstd.h>

#include "base/io/buffer.h"
#include "profile/schema.h"

/* Zeroed, it is empty. */
struct profile_packer {
	struct buffer content; // of the chunk in the making
	struct buffer chunks;
	ZSTD_CCtx *compressor;
};

void profile_packer_fini(struct profile_packer *packer);

/* Makes a chunk of `content`, and empties that. */
struct error *profile_packer_end_chunk(struct profile_packer *packer, enum table_id id);

struct error *profile_packer_add_samples(struct profile_packer *packer,
					 const struct profile_sample *samples, size_t count);
/* `id` is TABLE_TOTALS or TABLE_SUMMARY. */
struct error *profile_packer_add_totals(struct profile_packer *packer, enum table_id id,
					const struct profile_total *totals, size_t count);
