#include "base/containers/vec.h"
#include "dwarf/cfi_entry.h"

#define LINKER_ROW_SIZE 8

struct index_row {
	uint64_t start, fde_offset;
};

struct cfi_table {
	struct cfi_sections sections;
	size_t row_count;
	const uint8_t *linker_rows; // pairs of offsets from index_addr; NULL: own_rows serve
	VEC(struct index_row) own_rows;
};

/* All linkers write the index with one encoding, so any other is treated as no index. */
static bool use_linker_index(struct cfi_table *table)
{
	const struct cfi_sections *sections = &table->sections;
	struct cursor c = cursor_over(sections->index);
	uint8_t version = cursor_u8(&c);
	uint8_t frames_encoding = cursor_u8(&c);
	uint8_t count_encoding = cursor_u8(&c);
	uint8_t row_encoding = cursor_u8(&c);

	cfi_read_pointer(&c, frames_encoding, sections->address_size, sections->index_addr);
	uint64_t count = cfi_read_pointer(&c, count_encoding, sections->address_size, 0);
	if (c.failed || version != 1 ||
	    row_encoding != (CFI_POINTER_FROM_INDEX | CFI_POINTER_S32) || count == 0 ||
	    count > cursor_left(&c) / LINKER_ROW_SIZE)
		return false;
	table->linker_rows = c.pos;
	table->row_count = count;
	return true;
}

static int compare_rows(const void *left, const void *right)
{
	const struct index_row *a = left, *b = right;
	return a->start != b->start ? COMPARE(a->start, b->start)
				    : COMPARE(a->fde_offset, b->fde_offset);
}

static struct error *build_index(struct cfi_table *table)
{
	const struct cfi_sections *sections = &table->sections;
	struct cursor c = cursor_over(sections->frames);

	for (uint64_t offset = 0; cfi_skip_entry(&c, sections->format);
	     offset = cursor_offset(&c)) {
		struct cfi_fde fde;
		// The entries of functions that the linker dropped stay behind, at address 0.
		if (!cfi_read_fde(sections, offset, &fde) || fde.start == 0 || fde.start == fde.end)
			continue;
		if (!vec_push(&table->own_rows, (struct index_row){fde.start, offset}))
			return error_no_memory();
	}
	vec_sort(&table->own_rows, compare_rows);
	table->row_count = table->own_rows.count;
	return NULL;
}

struct error *cfi_table_new(const struct cfi_sections *sections, struct cfi_table **out)
{
	AUTO(cfi_table_free) struct cfi_table *table = calloc(1, sizeof(*table));
	if (!table)
		return error_no_memory();
	table->sections = *sections;
	if (!use_linker_index(table))
		TRY(build_index(table));
	*out = TAKE(table);
	return NULL;
}

void cfi_table_free(struct cfi_table *table)
{
	if (table)
		vec_fini(&table->own_rows);
	free(table);
}

static inline struct index_row row_at(const struct cfi_table *table, size_t index)
{
	if (!table->linker_rows)
		return table->own_rows.items[index];

	uint32_t pair[2];
	memcpy(pair, table->linker_rows + index * LINKER_ROW_SIZE, sizeof(pair));
	uint64_t base = table->sections.index_addr;
	return (struct index_row){
		.start = base + (int32_t)le32toh(pair[0]),
		.fde_offset = base + (int32_t)le32toh(pair[1]) - table->sections.frames_addr,
	};
}

static size_t count_rows_up_to(const struct cfi_table *table, uint64_t elf_addr)
{
	size_t low = 0, high = table->row_count;
	while (low < high) {
		size_t middle = low + (high - low) / 2;
		if (row_at(table, middle).start <= elf_addr)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

bool cfi_find_fde(const struct cfi_table *table, uint64_t elf_addr, struct cfi_fde *out)
{
	if (!table)
		return false;

	// An empty function can share its address with the next one, and sort after it.
	size_t count = count_rows_up_to(table, elf_addr);
	for (int tries = 0; count > 0 && tries < 8; count--, tries++) {
		if (!cfi_read_fde(&table->sections, row_at(table, count - 1).fde_offset, out))
			return false;
		if (out->start != out->end)
			return out->start <= elf_addr && elf_addr < out->end;
	}
	return false;
}

uint64_t cfi_next_fde_start(const struct cfi_table *table, uint64_t elf_addr)
{
	size_t next = table ? count_rows_up_to(table, elf_addr) : 0;
	return table && next < table->row_count ? row_at(table, next).start : UINT64_MAX;
}
