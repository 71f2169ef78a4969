#include "profile/columns.h"

#include "base/io/cursor.h"
#include "profile/chunk.h"

enum coding { CODING_PLAIN, CODING_DELTA };

static const struct column number_column = {
	.offset = 0, .size = sizeof(uint32_t), .target = TABLE_NONE, .flags = COLUMN_DELTA};

/* A nullable column is stored plus one, so that 0 is "none" in the file. */
static uint32_t bias_of(const struct column *column)
{
	return column->flags & COLUMN_NULLABLE ? 1 : 0;
}

static void encode_column(const struct column *column, const char *row, size_t row_size,
			  uint32_t count, struct buffer *out)
{
	bool delta = column->flags & COLUMN_DELTA;
	buffer_put_u8(out, delta ? CODING_DELTA : CODING_PLAIN);
	buffer_put_le(out, 0, sizeof(uint32_t));
	size_t start = out->size;
	for (uint64_t previous = 0; count--; row += row_size) {
		uint64_t value = column_get(column, row);
		if (bias_of(column))
			value = (uint32_t)(value + 1);
		uint64_t step = value - previous;
		buffer_put_uleb(out, delta ? step << 1 ^ -(step >> 63) : value);
		previous = value;
	}
	uint32_t size = htole32(out->size - start);
	if (!out->failed)
		memcpy(out->data + start - sizeof(size), &size, sizeof(size));
}

void columns_encode(enum table_id id, const void *rows, const uint32_t *numbers, uint32_t count,
		    struct buffer *out)
{
	const struct table_schema *schema = &table_schemas[id];
	buffer_put_uleb(out, count);
	if (numbers)
		encode_column(&number_column, (const char *)numbers, sizeof(*numbers), count, out);
	for (size_t i = 0; i < schema->column_count; i++)
		encode_column(&schema->columns[i], rows, schema->row_size, count, out);
}

/* Lengths vary at random, so a varint of up to four bytes is read without a branch on its length.
 */
static inline __attribute__((always_inline)) uint64_t read_varint(struct cursor *c)
{
	uint32_t word = UINT32_MAX;
	if (LIKELY(cursor_left(c) >= sizeof(word)))
		memcpy(&word, c->pos, sizeof(word));
	word = le32toh(word);
	uint32_t ends = ~word & 0x80808080;
	if (UNLIKELY(!ends))
		return cursor_uleb(c);
	c->pos += __builtin_ctz(ends) / 8 + 1;
	word &= ends ^ (ends - 1);
	return (word & 0x7f) | (word >> 1 & 0x3f80) | (word >> 2 & 0x1fc000) |
	       (word >> 3 & 0xfe00000);
}

/* Inlined once for each size of field, since every sample of a profile passes through here. */
static inline __attribute__((always_inline)) bool decode_values(struct cursor values, bool delta,
								struct column column, uint8_t size,
								char *row, size_t row_size,
								uint32_t count)
{
	uint32_t bias = bias_of(&column);
	column.size = size;
	if (cursor_left(&values) == count && !delta) {
		for (; count--; row += row_size)
			column_set(&column, row, (uint64_t)*values.pos++ - bias);
		return true;
	}
	bool is_mostly_bytes = cursor_left(&values) < count + count / 16;
	for (uint64_t value = 0; count--; row += row_size) {
		uint64_t stored = is_mostly_bytes ? cursor_uleb(&values) : read_varint(&values);
		value = delta ? value + (stored >> 1 ^ -(stored & 1)) : stored;
		column_set(&column, row, value - bias);
	}
	return !values.failed;
}

static bool decode_column(struct cursor *c, const struct column *column, char *rows,
			  size_t row_size, uint32_t count)
{
	uint8_t coding = cursor_u8(c);
	struct cursor values = cursor_sub(c, cursor_le32(c));
	if (c->failed || coding > CODING_DELTA)
		return false;
	bool delta = coding == CODING_DELTA;
	if (column->size == sizeof(uint64_t))
		return decode_values(values, delta, *column, 8, rows, row_size, count);
	if (column->size == sizeof(uint32_t))
		return decode_values(values, delta, *column, 4, rows, row_size, count);
	return decode_values(values, delta, *column, 2, rows, row_size, count);
}

bool columns_decode(enum table_id id, struct bytes content, void *rows, uint32_t *numbers,
		    uint32_t *count)
{
	const struct table_schema *schema = &table_schemas[id];
	struct cursor c = cursor_over(content);
	uint64_t claimed = cursor_uleb(&c);
	if (claimed > CHUNK_MAX_ROWS || claimed > cursor_left(&c))
		return false;
	*count = claimed;
	if (numbers) // for the fields that no file holds
		memset(rows, 0, *count * schema->row_size);
	if (numbers &&
	    !decode_column(&c, &number_column, (char *)numbers, sizeof(*numbers), *count))
		return false;
	for (size_t i = 0; i < schema->column_count; i++) {
		const struct column *column = &schema->columns[i];
		if (cursor_left(&c)) {
			if (!decode_column(&c, column, rows, schema->row_size, *count))
				return false;
			continue;
		}
		// The file is older than this column.
		for (uint32_t row = 0; row < *count; row++)
			column_set(column, (char *)rows + row * schema->row_size,
				   0 - bias_of(column));
	}
	return !c.failed;
}
