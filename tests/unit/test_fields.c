#include <inttypes.h>
#include <stdio.h>

#include "base/containers/hash.h"
#include "check.h"
#include "export/common/field.h"

static void assert_as_printf(struct buffer *out, uint64_t value)
{
	char expected[160];
	int least = 1 + hash_u64(value) % DIGITS_MAX;
	snprintf(expected, sizeof(expected),
		 "%" PRIu64 "|%9" PRIu64 "|%-11" PRIu64 "|%0*" PRIu64 "|%4" PRIu64 ".%06" PRIu64,
		 value, value, value, least, value, value / 1000000, value % 1000000);
	out->size = 0;
	field_put_number(out, value, 0);
	buffer_put_u8(out, '|');
	field_put_number(out, value, 9);
	buffer_put_u8(out, '|');
	field_put_number(out, value, -11);
	buffer_put_u8(out, '|');
	field_put_digits(out, value, least);
	buffer_put_u8(out, '|');
	field_put_fixed(out, value, 6, 11);
	assert_string_equal(buffer_text(out), expected);
}

TEST(numbers_of_every_length_read_as_printf_has_them)
{
	SCOPED(buffer_fini) struct buffer out = {0};
	for (uint64_t value = 0; value < 10000; value++) {
		assert_as_printf(&out, value);
		assert_as_printf(&out, value * 10001);
		assert_as_printf(&out, hash_u64(value) >> value % 64);
	}
	uint64_t power = 1;
	for (int digits = 1; digits <= DIGITS_MAX; digits++, power *= 10) {
		assert_as_printf(&out, power - 1);
		assert_as_printf(&out, power);
	}
	assert_as_printf(&out, UINT64_MAX);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(numbers_of_every_length_read_as_printf_has_them),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
