#include <dlfcn.h>
#include <inttypes.h>

#include "base/containers/hash.h"
#include "base/io/buffer.h"
#include "base/text/text.h"
#include "binary/elf_image.h"
#include "check.h"
#include "dwarf/cfi_expression.h"
#include "unwind/walk.h"

static const char *const register_names[CFI_COLUMNS] = {
	"rax", "rdx", "rcx", "rbx", "rsi", "rdi", "rbp", "rsp", "r8",
	"r9",  "r10", "r11", "r12", "r13", "r14", "r15", "ra",
};

/* The C library has hand-written tables of every kind. */
static struct elf_image *libc;
static struct cfi_table *libc_table;

static int open_libc(__attribute__((unused)) void **state)
{
	Dl_info info;
	assert_true(dladdr(dlsym(RTLD_DEFAULT, "gnu_get_libc_version"), &info));
	assert_ok(elf_image_open(info.dli_fname, &libc));
	assert_ok(cfi_table_open(libc, CFI_EH_FRAME, &libc_table));
	return 0;
}

static int close_libc(__attribute__((unused)) void **state)
{
	cfi_table_free(libc_table);
	elf_image_free(libc);
	return 0;
}

static void print_as_readelf(FILE *out, const struct cfi_rule *rule)
{
	static const char *const plain[] = {
		[CFI_UNSPECIFIED] = "u",	 [CFI_UNDEFINED] = "u",
		[CFI_SAME_VALUE] = "s",		 [CFI_AT_EXPRESSION] = "exp",
		[CFI_VALUE_EXPRESSION] = "vexp",
	};

	if (rule->kind == CFI_REGISTER)
		fprintf(out, " r%d (%s)", rule->reg, register_names[rule->reg]);
	else if (rule->kind == CFI_AT_OFFSET || rule->kind == CFI_VALUE_OFFSET)
		fprintf(out, " %c%+d", rule->kind == CFI_AT_OFFSET ? 'c' : 'v', rule->offset);
	else
		fprintf(out, " %s", plain[rule->kind]);
}

static void squeeze_spaces(char *line)
{
	char *out = line;
	for (const char *in = line; *in; in++)
		if (*in != '\n' && (*in != ' ' || (in[1] != ' ' && in[1] != '\n')))
			*out++ = *in;
	*out = '\0';
}

/* `heads` is readelf's line of column names, with a space after each. */
static void assert_row(const char *heads, const char *line)
{
	uint64_t addr = strtoull(line, NULL, 16);
	struct cfi_fde fde;
	struct cfi_row row = {0};
	char ours[512], head[8];

	assert_true(cfi_find_fde(libc_table, addr, &fde) && cfi_find_row(&fde, addr, &row));
	FILE *out = fmemopen(ours, sizeof(ours), "w");
	if (row.cfa.kind == CFI_REGISTER)
		fprintf(out, "%016" PRIx64 " %s%+d", addr, register_names[row.cfa.reg],
			row.cfa.offset);
	else
		fprintf(out, "%016" PRIx64 " exp", addr);
	for (unsigned column = 0; column < CFI_COLUMNS; column++) {
		snprintf(head, sizeof(head), " %s ", register_names[column]);
		if (strstr(heads, head))
			print_as_readelf(out, &row.columns[column]);
	}
	fclose(out);
	assert_string_equal(ours, line);
}

TEST(rows_agree_with_readelf)
{
	char line[512], heads[512] = "";
	uint64_t fde_end = 0;
	unsigned rows = 0;

	snprintf(line, sizeof(line), "readelf -wN --debug-dump=frames-interp '%s'", libc->path);
	FILE *readelf = popen(line, "r");
	while (fgets(line, sizeof(line), readelf)) {
		if (strstr(line, " CIE ") || strstr(line, " FDE ")) {
			fde_end =
				strstr(line, "..") ? strtoull(strstr(line, "..") + 2, NULL, 16) : 0;
		} else if (strstr(line, " LOC ")) {
			memcpy(heads, line, sizeof(heads));
		} else if (strspn(line, "0123456789abcdef") == 16 &&
			   strtoull(line, NULL, 16) < fde_end) {
			squeeze_spaces(line);
			assert_row(heads, line);
			rows++;
		}
	}
	assert_int_equal(pclose(readelf), 0);
	assert_true(rows > 10000);
}

static size_t read_made_up(__attribute__((unused)) void *context, uint64_t addr, void *buffer,
			   size_t size)
{
	size = MIN(size, 256);
	for (size_t i = 0; i < size; i++)
		((uint8_t *)buffer)[i] = (addr + i) * 0x9e3779b1 >> 24;
	return size;
}

static bool give_row(void *row, __attribute__((unused)) uint64_t addr, struct unwind_row *out)
{
	*out = *(struct unwind_row *)row;
	return true;
}

static void assert_same_step(struct unwind_row *row, const struct unwind_rule *rule)
{
	static uint8_t buffers[2][WALK_FETCH_BUFFER_SIZE];
	const struct unwind_source source = {.find_row = give_row, .context = row};
	const struct unwind_memory memory = {.fetch = read_made_up};
	struct walk fast = {.sp = 0x700000,
			    .arch = &arch_x86_64,
			    .registers.known = UNWIND_ALL_REGISTERS,
			    .next_fetch_size = 256,
			    .memory = &memory,
			    .source = &source,
			    .fetch_buffer = buffers[0]};

	for (unsigned i = 0; i < ARCH_REGISTER_COUNT; i++)
		fast.registers.value[i] = 0x800000 + 0x1000 * i;
	struct walk full = fast;
	full.fetch_buffer = buffers[1];

	assert_true(walk_follow_offsets(&fast, rule) && walk_step_by_row(&full));
	assert_int_equal(fast.pc, full.pc);
	assert_int_equal(fast.sp, full.sp);
	for (unsigned i = 0; i < X86_64_PRESERVED_COUNT; i++) {
		uint64_t by_rule = 0, by_row = 1;
		assert_true(walk_register(&fast, x86_64_preserved[i], &by_rule));
		assert_true(walk_register(&full, x86_64_preserved[i], &by_row));
		assert_int_equal(by_rule, by_row);
	}
}

TEST(small_rules_do_what_whole_rows_do)
{
	const struct elf_section *text = elf_image_find_section(libc, ".text");
	unsigned small = 0, others = 0;

	for (uint64_t addr = text->elf_addr; addr < text->elf_addr + text->size; addr += 23) {
		struct cfi_fde fde;
		struct unwind_row row;
		if (!cfi_find_fde(libc_table, addr, &fde))
			continue;

		struct unwind_rule rule = rule_from_fde(&arch_x86_64, &fde, addr);
		assert_true(unwind_row_find(&arch_x86_64, &fde, addr, &row));
		if (rule.kind == RULE_OFFSETS)
			assert_same_step(&row, &rule);
		++*(rule.kind == RULE_OFFSETS ? &small : &others);
	}
	assert_true(small > 10000 && others < small / 100);
}

static uint64_t random_below(uint64_t *seed, uint64_t bound)
{
	return hash_u64(++*seed) % bound;
}

/* One instruction, most often of a kind that a small rule can hold, and near the edges of those. */
static void put_random_instruction(struct buffer *program, uint64_t *seed)
{
	enum { ADVANCE = 0x40, OFFSET_SF = 0x11, DEF_CFA_SF = 0x12, VAL_OFFSET_SF = 0x15 };
	static const uint8_t opcodes[] = {OFFSET_SF, OFFSET_SF,	 OFFSET_SF,
					  OFFSET_SF, DEF_CFA_SF, VAL_OFFSET_SF};
	static const uint8_t without_operand[] = {0x06, 0x07, 0x08, 0x0d}; // but a register
	static const int16_t offsets[] = {-16, -24, -56, -8, -12, 0, 8, 4096, -2040, -2048};

	bool has_offset = random_below(seed, 4);
	buffer_put_u8(program,
		      has_offset ? opcodes[random_below(seed, COUNT_OF(opcodes))]
				 : without_operand[random_below(seed, COUNT_OF(without_operand))]);
	buffer_put_uleb(program, random_below(seed, X86_64_REGISTER_COUNT + 1));
	if (has_offset)
		buffer_put_sleb(program, offsets[random_below(seed, COUNT_OF(offsets))]);
	buffer_put_u8(program, ADVANCE | 1);
}

TEST(small_rules_do_what_whole_rows_do_for_random_tables)
{
	enum { TABLES = 3000, LENGTH = 12 };
	static const uint8_t at_entry[] = {0x0c, ARCH_SP, 8, 0x11, ARCH_PC, 0x78};
	struct buffer program = {0};
	unsigned small = 0;

	for (uint64_t table = 0, seed = 0; table < TABLES; table++) {
		program.size = 0;
		for (int i = 0; i < LENGTH; i++)
			put_random_instruction(&program, &seed);
		const struct cfi_fde fde = {
			.end = LENGTH,
			.program = buffer_bytes(&program),
			.cie = {.program = {at_entry, sizeof(at_entry)},
				.code_alignment = 1,
				.data_alignment = 1,
				.return_register = ARCH_PC},
		};
		for (uint64_t addr = 0; addr < LENGTH; addr++) {
			struct unwind_row row;
			struct unwind_rule rule = rule_from_fde(&arch_x86_64, &fde, addr);
			assert_true(unwind_row_find(&arch_x86_64, &fde, addr, &row));
			if (rule.kind == RULE_OFFSETS)
				assert_same_step(&row, &rule);
			small += rule.kind == RULE_OFFSETS;
		}
	}
	buffer_fini(&program);
	assert_in_range(small, TABLES * LENGTH / 5, TABLES * LENGTH * 4 / 5);
}

static bool register_times_ten(__attribute__((unused)) void *context, uint64_t number,
			       uint64_t *out)
{
	*out = 10 * number;
	return number < 17;
}

static bool word_is_address_plus_0x1100(__attribute__((unused)) void *context, uint64_t addr,
					uint64_t *out)
{
	*out = addr + 0x1100;
	return true;
}

static bool evaluate(const char *code, size_t size, uint64_t *out)
{
	const struct cfi_environment environment = {.read_register = register_times_ten,
						    .read_word = word_is_address_plus_0x1100};
	const struct cfi_rule rule = {.expression = (const uint8_t *)code, .expression_size = size};
	return cfi_evaluate(&rule, &environment, NULL, out);
}

#define assert_gives(code, expected)                                    \
	do {                                                            \
		uint64_t value_ = 0;                                    \
		assert_true(evaluate(code, sizeof(code) - 1, &value_)); \
		assert_int_equal(value_, expected);                     \
	} while (0)
#define assert_refused(code) assert_false(evaluate(code, sizeof(code) - 1, &(uint64_t){0}))

TEST(expressions_compute)
{
	assert_gives("\x77\x08\x80\x00\x3f\x1a\x3b\x2a\x33\x24\x22", 78); // a PLT's, at its start
	assert_gives("\x77\x08\x80\x0b\x3f\x1a\x3b\x2a\x33\x24\x22", 86); // and after its push
	assert_gives("\x76\x78\x06\x23\x08", 0x1100 + 60);		  // *(rbp - 8) + 8
	assert_gives("\x35\x94\x01", 5);				  // one byte of a word
	assert_gives("\x09\xfe\x19", 2);				  // abs(-2)
	assert_gives("\x0a\xfe\xff", 0xfffe);
	assert_gives("\x11\x78\x32\x1b", -4);		 // division is signed
	assert_gives("\x11\x78\x31\x26", -4);		 // and so is this shift
	assert_gives("\x31\x32\x33\x17\x1c\x1c", 4);	 // rot: 3 - (1 - 2)
	assert_gives("\x31\x35\x16\x1c", 4);		 // swap: 5 - 1
	assert_gives("\x37\x31\x28\x01\x00\x32", 7);	 // a branch over the last
	assert_gives("\x33\x31\x1c\x12\x28\xfa\xff", 0); // a loop that counts down
}

TEST(bad_expressions_are_refused)
{
	assert_refused("");
	assert_refused("\x31\x22");	    // too few operands
	assert_refused("\x31\x30\x1b");	    // division by zero
	assert_refused("\x31\x2f\xfd\xff"); // an endless loop
	assert_refused("\x31\x2f\xfc\xff"); // one that fills the stack
	assert_refused("\x31\x2f\x10\x00"); // a jump to the outside
	assert_refused("\x92\x63\x00");	    // no such register
	assert_refused("\x31\x31\xe0");	    // no such operation
}

static unsigned count_rules(struct cfi_sections sections)
{
	AUTO(cfi_table_free) struct cfi_table *table = NULL;
	unsigned count = 0;

	assert_ok(cfi_table_new(&sections, &table));
	for (uint64_t addr = cfi_next_fde_start(table, 0); addr != UINT64_MAX;
	     addr = cfi_next_fde_start(table, addr)) {
		struct cfi_fde fde;
		count += cfi_find_fde(table, addr, &fde) &&
			 rule_from_fde(&arch_x86_64, &fde, fde.end - 1).kind != RULE_END;
	}
	return count;
}

TEST(damage_costs_only_what_it_touches)
{
	enum { SIZE = 1024 };
	const struct elf_section *section = elf_image_find_section(libc, ".eh_frame");
	const uint8_t *original = libc->bytes.data + section->file_offset;
	struct cfi_sections sections = {.format = CFI_EH_FRAME,
					.address_size = 8,
					.frames = {original, SIZE},
					.frames_addr = section->elf_addr};
	unsigned whole = count_rules(sections), previous = 0, survived = 0;

	for (size_t at = 1; at <= SIZE; at++) {
		uint8_t *copy = memcpy(malloc(at), original, at);
		sections.frames = (struct bytes){copy, at};
		unsigned count = count_rules(sections);
		assert_in_range(count, previous, previous + 1);
		previous = count;
		free(copy);

		copy = memcpy(malloc(SIZE), original, SIZE);
		copy[at - 1] ^= 0xff;
		sections.frames = (struct bytes){copy, SIZE};
		survived += count_rules(sections) + 1 >= whole;
		free(copy);
	}
	assert_true(whole > 10 && survived > SIZE / 2);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(rows_agree_with_readelf),
		cmocka_unit_test(small_rules_do_what_whole_rows_do),
		cmocka_unit_test(small_rules_do_what_whole_rows_do_for_random_tables),
		cmocka_unit_test(expressions_compute),
		cmocka_unit_test(bad_expressions_are_refused),
		cmocka_unit_test(damage_costs_only_what_it_touches),
	};
	return cmocka_run_group_tests(tests, open_libc, close_libc);
}
