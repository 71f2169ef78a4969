/* Reads an index file in place; format.h has its layout. Thread-safe. */
#pragma once

#include <stdatomic.h>

#include "dwarf/function.h"
#include "symbols/index/format.h"

struct index_reader {
	struct bytes file, strings;
	const struct index_unit *units;
	const uint64_t *page_checksums;
	uint32_t unit_count;
	struct span_map unit_map;
	struct loaded_unit *loaded;
	atomic_bool *page_is_checked;
	/* Set once a check fails. The functions below then yield nothing for
	 * that part, so look here before trusting what they gave. */
	atomic_bool is_damaged;
};

/* One unit's block. */
struct indexed_code {
	struct code_map map;
	const struct index_function *functions;
	const uint32_t *files;
	const struct index_md5 *md5s;
	uint32_t function_count, file_count, md5_count;
};

/* `file` is aligned to 8 bytes, and outlives the reader. Refuses the index of
 * another key. Call index_reader_fini also after a failure. */
MUST_USE struct error *index_reader_init(struct index_reader *reader, struct bytes file,
					 struct index_key key);
void index_reader_fini(struct index_reader *reader);

/* NULL if no unit holds the address. */
const struct indexed_code *index_reader_find(struct index_reader *reader, uint64_t elf_addr);

/* The slow path of index_reader_string. */
bool index_reader_check_page(struct index_reader *reader, size_t page);

/* NULL for NO_INDEX. */
static inline const char *index_reader_string(struct index_reader *reader, uint32_t offset)
{
	size_t page = offset / INDEX_STRING_PAGE;
	if (offset >= reader->strings.size ||
	    (UNLIKELY(!reader->page_is_checked[page]) && !index_reader_check_page(reader, page)))
		return NULL;
	return (const char *)reader->strings.data + offset;
}

/* All zeros for a number that the unit does not have. */
static inline struct dwarf_function
index_reader_function(struct index_reader *reader, const struct indexed_code *code, uint32_t number)
{
	if (number >= code->function_count)
		return (struct dwarf_function){0};
	const struct index_function *stored = &code->functions[number];
	return (struct dwarf_function){
		.name = index_reader_string(reader, stored->name),
		.linkage_name = index_reader_string(reader, stored->linkage_name),
		.qualified_name = index_reader_string(reader, stored->qualified_name),
		.decl_file = index_reader_string(reader, stored->decl_file),
		.decl_md5 = stored->decl_md5 < code->md5_count ? code->md5s[stored->decl_md5].bytes
							       : NULL,
		.decl_line = stored->decl_line,
		.owner = stored->owner,
		.code_span = stored->code_span,
		.is_mangled = stored->is_mangled,
		.optimisation = stored->optimisation,
	};
}
