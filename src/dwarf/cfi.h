/* Call frame information: the tables in .eh_frame and .debug_frame that say,
 * for each instruction, where the caller's registers are (DWARF 5, 6.4).
 *
 * A table is searched where it lies in the mapped file. One that comes without
 * the linker's sorted index gets an index when it is opened. After that it is
 * read-only, and any number of threads may use it. Damage is not an error: the
 * entries that cannot be read are simply not found. */
#pragma once

#include <stdbool.h>

#include "base/bytes.h"
#include "base/error.h"

struct cfi_table;
struct elf_image;

enum cfi_format {
	CFI_EH_FRAME,
	CFI_DEBUG_FRAME,
};

struct cfi_sections {
	enum cfi_format format;
	unsigned address_size; // 4 or 8
	struct bytes frames;
	struct bytes index;		  // .eh_frame_hdr; may be empty
	uint64_t frames_addr, index_addr; // where the two are loaded
};

/* The bytes must outlive the table. Fails only for lack of memory. */
MUST_USE struct error *cfi_table_new(const struct cfi_sections *sections, struct cfi_table **out);

/* Finds the table in an image, which must outlive it. *out is NULL if there is none. */
MUST_USE struct error *cfi_table_open(const struct elf_image *image, enum cfi_format format,
				      struct cfi_table **out);

void cfi_table_free(struct cfi_table *table);
DEFINE_AUTO(cfi_table_free, struct cfi_table)

/* What the entries of one compilation share. */
struct cfi_cie {
	struct bytes program;
	uint64_t code_alignment;
	int64_t data_alignment;
	uint64_t return_register;
	uint8_t address_size, pointer_encoding;
	bool has_augmentation_data;
	bool is_signal_frame; // the "caller" was interrupted, and made no call
};

/* A frame description entry: the rules of one function, or of one part of it. */
struct cfi_fde {
	uint64_t start, end; // ELF addresses
	struct bytes program;
	uint64_t program_addr;
	struct cfi_cie cie;
};

/* Finds the entry that holds elf_addr. `table` may be NULL. */
bool cfi_find_fde(const struct cfi_table *table, uint64_t elf_addr, struct cfi_fde *out);

/* The start of the first entry past elf_addr, or UINT64_MAX. `table` may be NULL. */
uint64_t cfi_next_fde_start(const struct cfi_table *table, uint64_t elf_addr);
