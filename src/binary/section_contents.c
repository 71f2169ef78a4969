#include "binary/section_contents.h"

#include <libdeflate.h>
#include <sys/mman.h>
#include <zstd.h>

#include "base/containers/huge_pages.h"
#include "base/io/cursor.h"
#include "base/io/file_map.h"
#include "base/once.h"
#include "base/parallel.h"
#include "base/text/text.h"
#include "binary/relocate.h"

enum { LARGE_SECTION = 32 << 20 };
enum { STORED = 0, COMPRESSED_ZLIB = 1, COMPRESSED_ZSTD = 2 }; // ELFCOMPRESS_ values

struct section_slot {
	struct once once;
	uint8_t *data;
	size_t size;
	struct error *error;
};

struct section_contents {
	_Atomic uint64_t inflated_size;
	struct section_slot slots[];
};

struct packed_section {
	uint32_t method;
	uint64_t full_size;
	struct bytes payload;
};

struct section_contents *section_contents_new(uint32_t section_count)
{
	return calloc(1, sizeof(struct section_contents) +
				 section_count * sizeof(struct section_slot));
}

void section_contents_free(struct section_contents *contents, uint32_t section_count)
{
	for (uint32_t i = 0; i < section_count; i++) {
		free(contents->slots[i].data);
		error_free(contents->slots[i].error);
	}
	free(contents);
}

static struct error *read_packing(const struct elf_image *image, const struct elf_section *section,
				  struct bytes stored, struct packed_section *packed)
{
	struct cursor c = cursor_over(stored);
	*packed = (struct packed_section){.method = STORED, .full_size = stored.size};
	if (section->flags & SHF_COMPRESSED) {
		size_t word = image->is_64bit ? 8 : 4;
		packed->method = cursor_le(&c, word);
		packed->full_size = cursor_le(&c, word);
		cursor_skip(&c, word); // ch_addralign
		if (!c.failed && packed->method != COMPRESSED_ZLIB &&
		    packed->method != COMPRESSED_ZSTD)
			return error_new(ERROR_UNSUPPORTED, "unknown compression type %u",
					 packed->method);
	} else if (elf_section_is_compressed(section)) {
		cursor_skip(&c, strlen("ZLIB"));
		packed->method = COMPRESSED_ZLIB;
		packed->full_size = __builtin_bswap64(cursor_le64(&c));
	}
	if (c.failed)
		return error_new(ERROR_DAMAGED, "the compression header is cut short");
	packed->payload = cursor_bytes(&c, cursor_left(&c));
	return NULL;
}

static struct error *unpack(struct packed_section packed, uint8_t *out)
{
	struct bytes in = packed.payload;
	bool intact = true;
	if (packed.method == COMPRESSED_ZLIB) {
		struct libdeflate_decompressor *inflater = libdeflate_alloc_decompressor();
		if (!inflater)
			return error_no_memory();
		intact = libdeflate_zlib_decompress(inflater, in.data, in.size, out,
						    packed.full_size, NULL) == LIBDEFLATE_SUCCESS;
		libdeflate_free_decompressor(inflater);
	} else if (packed.method == COMPRESSED_ZSTD) {
		ZSTD_DCtx *inflater = ZSTD_createDCtx();
		if (!inflater)
			return error_no_memory();
		intact = ZSTD_decompressDCtx(inflater, out, packed.full_size, in.data, in.size) ==
			 packed.full_size;
		ZSTD_freeDCtx(inflater);
	} else {
		memcpy(out, in.data, in.size);
	}
	return intact ? NULL : error_new(ERROR_DAMAGED, "the compressed data is damaged");
}

struct unpacking {
	struct packed_section packed;
	uint8_t *out;
	struct error *failure;
};

static void drop_pages(struct bytes bytes)
{
	uintptr_t page = sysconf(_SC_PAGESIZE);
	uintptr_t start = roundup((uintptr_t)bytes.data, page);
	uintptr_t end = ((uintptr_t)bytes.data + bytes.size) / page * page;
	if (start < end)
		madvise((void *)start, end - start, MADV_DONTNEED);
}

/* One stream cannot be inflated by two cores, but the second can clear the pages ahead of it. */
static void unpack_or_clear(void *context, size_t item, unsigned worker)
{
	(void)worker;
	struct unpacking *job = context;
	if (item == 0)
		job->failure = unpack(job->packed, job->out);
	else
		pages_populate(job->out, job->packed.full_size);
}

static bool needs_relocation(const struct elf_image *image, const struct elf_section *section)
{
	return image->type == ET_REL && (text_starts_with(section->name, ".debug_") ||
					 text_starts_with(section->name, ".zdebug_"));
}

/* Debug data shrinks to a third, and at best to a twentieth. */
static struct error *reserve_inflated(const struct elf_image *image, uint64_t size)
{
	uint64_t limit = (128 << 20) + 64 * (uint64_t)image->bytes.size;
	if (size <= limit &&
	    atomic_fetch_add(&image->contents->inflated_size, size) <= limit - size)
		return NULL;
	return error_new(ERROR_LIMIT,
			 "would inflate past the limit of 128 MB and 64 times the file's size");
}

static struct error *load(const struct elf_image *image, const struct elf_section *section,
			  struct bytes stored, struct section_slot *slot)
{
	struct packed_section packed;
	TRY(read_packing(image, section, stored, &packed));
	TRY(reserve_inflated(image, packed.full_size));
	AUTO(free) uint8_t *data = huge_pages_malloc(packed.full_size);
	if (!data)
		return error_no_memory();
	// A size that is out of all proportion is probably damage, and is not worth its pages.
	bool is_large = packed.full_size >= LARGE_SECTION && packed.full_size / 8 <= stored.size;
	struct unpacking job = {.packed = packed, .out = data};
	parallel_for(is_large ? 2 : 1, unpack_or_clear, &job);
	TRY(job.failure);
	if (image->is_mapped && !file_mapping_is_detached(image->bytes))
		drop_pages(stored);
	if (needs_relocation(image, section))
		TRY(relocate_section(image, section, data, packed.full_size));
	slot->data = TAKE(data);
	slot->size = packed.full_size;
	return NULL;
}

uint64_t elf_image_inflated_size(const struct elf_image *image)
{
	return image->contents ? image->contents->inflated_size : 0;
}

bool elf_section_is_compressed(const struct elf_section *section)
{
	return (section->flags & SHF_COMPRESSED) || text_starts_with(section->name, ".zdebug_");
}

struct error *elf_image_section_data(const struct elf_image *image,
				     const struct elf_section *section, struct bytes *out)
{
	*out = (struct bytes){0};
	if (!section || section->type == SHT_NOBITS || !section->size)
		return NULL;
	struct bytes stored = bytes_slice(image->bytes, section->file_offset, section->size);
	if (!stored.data)
		return error_new(ERROR_DAMAGED, "%s: lies past the end of the file", section->name);
	if (!elf_section_is_compressed(section) && !needs_relocation(image, section)) {
		*out = stored;
		return NULL;
	}

	struct section_slot *slot = &image->contents->slots[section - image->sections];
	if (once_begin(&slot->once)) {
		slot->error = load(image, section, stored, slot);
		once_end(&slot->once);
	}
	if (slot->error)
		return error_new(slot->error->code, "%s: %s", section->name, slot->error->message);
	*out = (struct bytes){slot->data, slot->size};
	return NULL;
}

struct cursor elf_image_section_cursor(const struct elf_image *image,
				       const struct elf_section *section)
{
	struct bytes data;
	error_free(elf_image_section_data(image, section, &data));
	return cursor_over(data);
}
