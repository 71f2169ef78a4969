/* The lengths and jumps that we read from encodings, against objdump's on real code. */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

#include "arch/x86_64/encoding.h"
#include "base/text/text.h"
#include "check.h"

/* A line is "ADDRESS:\tBYTES\tTEXT". False for any other, and for what objdump cannot read. */
static bool check_line(char *line)
{
	char *rest;
	uint64_t addr = strtoull(line, &rest, 16);
	char *text = text_starts_with(rest, ":\t") ? strchr(rest + 2, '\t') : NULL;
	if (!text || strstr(text, "(bad)") || strstr(text, ".byte"))
		return false;
	*text++ = 0;

	uint8_t code[2 * LONGEST_INSTRUCTION] = {0};
	size_t size = 0;
	for (rest += 2; size < LONGEST_INSTRUCTION && rest[strspn(rest, " ")];)
		code[size++] = strtoul(rest, &rest, 16);
	// objdump joins fwait to the instruction after it.
	size_t waits = code[0] == 0x9b && size > 1;
	struct flow flow = encoding_read_flow((struct bytes){code + waits, sizeof(code) - waits});
	if (flow.size + waits != size)
		fail_msg("%u bytes for %s: %s", flow.size, line, text);

	if (text[0] == 'j' && !strstr(text, " *")) {
		assert_int_equal(flow.kind, text[1] == 'm' ? FLOW_JUMP : FLOW_BRANCH);
		assert_int_equal(addr + size + flow.offset, strtoull(strchr(text, ' '), NULL, 16));
	} else if (text[0] == 'j' || text_starts_with(text, "ret")) {
		assert_int_equal(flow.kind, FLOW_END);
	} else if (text_starts_with(text, "mov") || text_starts_with(text, "call")) {
		assert_int_equal(flow.kind, FLOW_ON);
	}
	return true;
}

/* It has x87, SSE, AVX2 and AVX-512 code. */
TEST(every_instruction_of_the_c_library_is_read_as_objdump_reads_it)
{
	Dl_info library;
	char line[4096];
	size_t count = 0;

	assert_true(dladdr(stdin, &library));
	snprintf(line, sizeof(line), "objdump -dw -j .text '%s'", library.dli_fname);
	FILE *listing = popen(line, "r");
	assert_non_null(listing);
	while (fgets(line, sizeof(line), listing))
		count += check_line(line);
	assert_int_equal(pclose(listing), 0);
	assert_true(count > 100000);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_instruction_of_the_c_library_is_read_as_objdump_reads_it),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
