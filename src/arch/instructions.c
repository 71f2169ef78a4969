#include "arch/instructions.h"

#include "base/io/cursor.h"

uint64_t jump_table_target(const struct code_reader *code, const struct jump_table *table,
			   uint32_t entry)
{
	struct cursor c =
		cursor_over(code_read(code, table->addr + (uint64_t)entry * table->entry_size));
	uint64_t value = cursor_le(&c, table->entry_size);
	uint64_t sign = (uint64_t)table->is_signed << (8 * table->entry_size - 1);

	return c.failed ? 0 : table->base + (((value ^ sign) - sign) << table->shift);
}
