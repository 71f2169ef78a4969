/* The DWARF reader on bytes that no compiler here writes. */
#include "base/io/buffer.h"
#include "check.h"
#include "dwarf/ranges.h"
#include "dwarf/unit_code.h"

enum { ROOT = 1, FUNCTION, CALL, SCATTERED_CALL, INDIRECT_VARIABLE = 100 };
enum { CODE_START = 0x1000, CODE_SIZE = 0x10000, HEADER_SIZE = 11 };

// clang-format off
static const uint8_t abbrevs[] = {
	INDIRECT_VARIABLE, 0x34, 0, DW_AT_name, DW_FORM_indirect, 0, 0,
	ROOT, 0x11, 1, DW_AT_low_pc, DW_FORM_addr, DW_AT_high_pc, DW_FORM_data4, 0, 0,
	FUNCTION, DW_TAG_subprogram, 1, DW_AT_name, DW_FORM_indirect,
		DW_AT_low_pc, DW_FORM_addr, DW_AT_high_pc, DW_FORM_addr, 0, 0,
	CALL, DW_TAG_inlined_subroutine, 1, DW_AT_abstract_origin, DW_FORM_ref_udata,
		DW_AT_low_pc, DW_FORM_addr, DW_AT_high_pc, DW_FORM_udata,
		DW_AT_call_line, DW_FORM_udata, 0, 0,
	SCATTERED_CALL, DW_TAG_inlined_subroutine, 0, DW_AT_ranges, DW_FORM_data1, 0, 0,
	0,
};
// clang-format on

struct fixture {
	struct buffer info, ranges;
	uint64_t function_offset;
	struct dwarf_store store;
	struct dwarf_file file;
	struct unit_code code;
};

/* Begins a unit of DWARF 4, and leaves it within a function that covers all its code. */
static int set_up(void **state)
{
	struct fixture *fixture = *state = calloc(1, sizeof(*fixture));
	struct buffer *info = &fixture->info;
	buffer_put(info, (uint8_t[HEADER_SIZE]){[4] = 4, [10] = 8}, HEADER_SIZE);
	buffer_put_u8(info, ROOT);
	buffer_put_le(info, CODE_START, 8);
	buffer_put_le(info, CODE_SIZE, 4);
	buffer_put(info, (uint8_t[]){INDIRECT_VARIABLE, DW_FORM_string, 'v', 0}, 4);
	fixture->function_offset = info->size;
	buffer_put(info, (uint8_t[]){FUNCTION, DW_FORM_string, 'f', 0}, 4);
	buffer_put_le(info, CODE_START, 8);
	buffer_put_le(info, CODE_START + CODE_SIZE, 8);
	return 0;
}

static int tear_down(void **state)
{
	struct fixture *fixture = *state;
	buffer_fini(&fixture->info);
	buffer_fini(&fixture->ranges);
	dwarf_store_fini(&fixture->store);
	free(fixture);
	return 0;
}

static void put_call(struct fixture *fixture, uint64_t origin, uint32_t line)
{
	buffer_put_u8(&fixture->info, CALL);
	buffer_put_uleb(&fixture->info, origin);
	buffer_put_le(&fixture->info, CODE_START + 16, 8);
	buffer_put_uleb(&fixture->info, 16);
	buffer_put_uleb(&fixture->info, line);
}

static struct error *decode(struct fixture *fixture)
{
	uint32_t length = htole32(fixture->info.size - 4);
	memcpy(fixture->info.data, &length, 4);
	fixture->file = (struct dwarf_file){
		.sections = {[DEBUG_INFO] = buffer_bytes(&fixture->info),
			     [DEBUG_RANGES] = buffer_bytes(&fixture->ranges),
			     [DEBUG_ABBREV] = {abbrevs, sizeof(abbrevs)}},
		.store = &fixture->store,
		.code_start = CODE_START,
		.code_end = CODE_START + CODE_SIZE,
	};
	TRY(dwarf_file_open(&fixture->file));
	TRY(dwarf_map_units(&fixture->file));
	return unit_code_read(&fixture->file.units[0], &fixture->code);
}

static void a_long_chain_keeps_its_innermost_frames_and_its_outermost(void **state)
{
	struct fixture *fixture = *state;
	for (uint32_t line = 1; line <= 100000; line++)
		put_call(fixture, fixture->function_offset, line);
	assert_ok(decode(fixture));

	struct code_frame frames[4];
	assert_int_equal(code_map_frames(&fixture->code.map, CODE_START + 15, frames, 4), 1);
	assert_int_equal(code_map_frames(&fixture->code.map, CODE_START + 16, frames, 4), 4);
	assert_int_equal(frames[1].position.line, 100000);
	assert_int_equal(frames[2].position.line, 99999);
	assert_int_equal(frames[3].position.line, 1);
	assert_string_equal(fixture->code.functions[frames[0].function].name, "f");
}

static void an_entry_that_is_its_own_origin_has_no_name(void **state)
{
	struct fixture *fixture = *state;
	put_call(fixture, fixture->info.size, 7);
	assert_fails(decode(fixture), "unit at .debug_info+0x0: a function's name is missing");
	assert_string_equal(fixture->code.functions[0].name, "f");
	assert_null(fixture->code.functions[1].name);
}

static void an_unknown_abbreviation_discredits_the_units_functions(void **state)
{
	struct fixture *fixture = *state;
	buffer_put_u8(&fixture->info, 77);
	assert_fails(decode(fixture), "damaged entries");
	assert_int_equal(fixture->code.function_count, 0);
}

static void a_shared_range_list_cannot_exhaust_memory(void **state)
{
	struct fixture *fixture = *state;
	for (uint64_t i = 0; i < 20000; i++) {
		buffer_put(&fixture->info, (uint8_t[]){SCATTERED_CALL, 0}, 2);
		buffer_put_le(&fixture->ranges, 2 * i, 8);
		buffer_put_le(&fixture->ranges, 2 * i + 1, 8);
	}
	buffer_put(&fixture->ranges, (uint8_t[16]){0}, 16);
	assert_fails(decode(fixture), "more address ranges than it has bytes");
}

static uint32_t next_random(uint64_t *seed, uint32_t bound)
{
	return hash_u64(++*seed) % bound;
}

static uint32_t search_plainly(const addr_ranges *ranges, enum span_winner winner, uint64_t addr)
{
	uint32_t best = NO_INDEX;
	vec_each(range, ranges)
		if (range->start <= addr && addr < range->end &&
		    (best == NO_INDEX || (range->value > best) == (winner == HIGHEST_VALUE_WINS)))
			best = range->value;
	return best;
}

static void span_maps_agree_with_a_plain_search(void **state)
{
	struct fixture *fixture = *state;
	uint64_t seed = 0;
	uint32_t hint = 0;
	for (uint32_t count = 0; count < 200; count++) {
		SCOPED(vec_fini) addr_ranges ranges = {0};
		for (uint32_t i = 0; i < count; i++) {
			uint64_t start = next_random(&seed, 500);
			struct addr_range range = {start, start + next_random(&seed, 40),
						   next_random(&seed, 100)};
			assert_true(vec_push(&ranges, range));
		}
		struct span_map map;
		enum span_winner winner = count % 2 ? LOWEST_VALUE_WINS : HIGHEST_VALUE_WINS;
		assert_true(span_map_build(&ranges, winner, &fixture->store.shared, &map));
		for (uint64_t i = 0; i < 1100; i++) {
			uint64_t addr = i < 550 ? i : next_random(&seed, 550);
			assert_int_equal(span_map_find(&map, addr, &hint),
					 search_plainly(&ranges, winner, addr));
		}
	}
}

#define WITH_UNIT(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)

int main(void)
{
	const struct CMUnitTest tests[] = {
		WITH_UNIT(a_long_chain_keeps_its_innermost_frames_and_its_outermost),
		WITH_UNIT(an_entry_that_is_its_own_origin_has_no_name),
		WITH_UNIT(an_unknown_abbreviation_discredits_the_units_functions),
		WITH_UNIT(a_shared_range_list_cannot_exhaust_memory),
		WITH_UNIT(span_maps_agree_with_a_plain_search),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
