#include "export/common/gzip.h"

#include <libdeflate.h>

#include "base/parallel.h"
#include "export/common/output.h"

enum { FASTEST_LEVEL = 1, MOST_MEMBERS = PARALLEL_MAX_WORKERS };

struct members {
	struct bytes plain;
	size_t count;
	struct output packed[MOST_MEMBERS];
};

static void members_fini(struct members *members)
{
	for (size_t i = 0; i < members->count; i++)
		output_fini(&members->packed[i]);
}

static struct error *compress_member(void *context, size_t item)
{
	struct members *members = context;
	size_t start = members->plain.size * item / members->count;
	size_t size = members->plain.size * (item + 1) / members->count - start;
	size_t room = libdeflate_gzip_compress_bound(NULL, size);
	struct buffer *packed = &members->packed[item].text;
	struct libdeflate_compressor *compressor =
		buffer_room(packed, room) ? libdeflate_alloc_compressor(FASTEST_LEVEL) : NULL;
	if (!compressor)
		return error_no_memory();
	packed->size = libdeflate_gzip_compress(compressor, members->plain.data + start, size,
						packed->data, room);
	libdeflate_free_compressor(compressor);
	return NULL;
}

struct error *gzip_write(struct bytes plain, bool may_split, FILE *stream)
{
	// The count does not depend on the cores, so that every machine writes the same bytes.
	SCOPED(members_fini)
	struct members members = {.plain = plain, .count = may_split ? MOST_MEMBERS : 1};
	TRY(parallel_try(members.count, compress_member, &members));
	for (size_t i = 0; i < members.count; i++) {
		members.packed[i].stream = stream;
		TRY(output_flush(&members.packed[i]));
	}
	return NULL;
}
