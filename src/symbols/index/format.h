/* An index file: the decoded units of one debug file, used where they are mapped.
 *
 *	header, a block for each unit, the strings, the directory
 *
 * Everything has a checksum, but only the header and the directory are checked
 * at once: a unit or a page of strings is checked when it is first used. Parts
 * are aligned to 8 bytes, and in the machine's own byte order. */
#pragma once

#include "base/containers/hash.h"
#include "binary/elf_image.h"
#include "dwarf/code_map.h"

/* An index is only a cache. Count up for any change to the format, and also for
 * any change to the DWARF reader that alters an answer. */
enum { INDEX_VERSION = 6 };

enum { INDEX_STRING_PAGE = 4096 };

/* The debug file that an index was made from. */
struct index_key {
	char magic[8];
	uint64_t version;
	struct file_identity identity;
	uint64_t build_id_hash;
};

struct index_header {
	uint64_t checksum; // of the rest of the header
	struct index_key key;
	uint64_t strings_offset, strings_size;
	/* The directory runs to the end of the file: index_unit[unit_count], the
	 * checksums of the string pages, and the span_map from addresses to units. */
	uint64_t directory_offset, directory_checksum;
	uint32_t unit_count, span_count;
};

/* The arrays of a unit's block, in order. */
enum index_array {
	ARRAY_ROW_STARTS,
	ARRAY_ROW_POSITIONS,
	ARRAY_INNERMOST_STARTS,
	ARRAY_INNERMOST_VALUES,
	ARRAY_OUTERMOST_STARTS,
	ARRAY_OUTERMOST_VALUES,
	ARRAY_SCOPES,
	ARRAY_FUNCTIONS,
	ARRAY_FILES, // uint32_t: strings
	ARRAY_MD5S,
	ARRAY_COUNT,
};

struct index_unit {
	uint64_t offset, checksum;
	uint32_t sizes[ARRAY_COUNT]; // in bytes, without padding
};

/* A string is an offset into the strings, or NO_INDEX. */
struct index_function {
	uint32_t name, linkage_name, qualified_name;
	uint32_t demangled_name; // of the linkage name; an index may leave it out
	uint32_t decl_file, decl_line;
	uint32_t owner, code_span;
	uint16_t decl_md5; // an index into the unit's digests; past them if there is none
	uint8_t is_mangled, optimisation;
};

struct index_md5 {
	uint8_t bytes[16];
};

static inline struct index_key index_key_of(const struct elf_image *debug)
{
	return (struct index_key){.magic = {'S', 'O', 'N', 'D', 'E', 'I', 'D', 'X'},
				  .version = INDEX_VERSION,
				  .identity = debug->identity,
				  .build_id_hash =
					  hash_bytes(debug->build_id.data, debug->build_id.size)};
}

static inline uint64_t index_header_checksum(const struct index_header *header)
{
	return hash_bytes(&header->key, sizeof(*header) - offsetof(struct index_header, key));
}

static inline size_t index_page_count(uint64_t strings_size)
{
	return howmany(strings_size, INDEX_STRING_PAGE);
}

/* Covers every string that begins in the page, to its end. */
static inline uint64_t index_page_checksum(struct bytes strings, size_t page)
{
	size_t start = page * INDEX_STRING_PAGE, end = MIN(start + INDEX_STRING_PAGE, strings.size);
	end += strnlen((const char *)strings.data + end - 1, strings.size - end);
	return hash_bytes(strings.data + start, end - start);
}
