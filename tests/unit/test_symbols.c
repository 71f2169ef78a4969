#include "base/containers/hash.h"
#include "base/containers/sort.h"
#include "base/text/text.h"
#include "check.h"
#include "symbols/choice.h"
#include "symbols/maps/map_parse.h"
#include "symbols/names/aliases.h"
#include "symbols/settings/path_rules.h"

static uint64_t next_random(void)
{
	static uint64_t count;
	return hash_u64(++count);
}

TEST(sorting_is_stable_at_every_size_and_spread)
{
	static const uint64_t masks[] = {0xf, 0xff00ff00, 0x8000000000000fff, UINT64_MAX};
	for (uint32_t count = 0; count < 3000; count += 1 + count / 2) {
		for (size_t mask = 0; mask < COUNT_OF(masks); mask++) {
			static struct {
				uint64_t key, place, check;
			} items[3000];
			uint64_t sum = 0;
			for (uint32_t i = 0; i < count; i++) {
				items[i].check = items[i].key = next_random() & masks[mask];
				sum += items[i].place = i;
			}
			assert_true(sort_by_key(items, count, sizeof(items[0])));
			for (uint32_t i = 0; i < count; i++) {
				sum -= items[i].place;
				assert_int_equal(items[i].key, items[i].check);
				assert_true(!i || (COMPARE(items[i - 1].key, items[i].key)
							   ?: COMPARE(items[i - 1].place,
								      items[i].place)) < 0);
			}
			assert_int_equal(sum, 0);
		}
	}
}

static const struct symbol *innermost_by_scan(const struct symbol *symbols, size_t count,
					      uint64_t addr)
{
	const struct symbol *best = NULL;
	for (const struct symbol *symbol = symbols; symbol < symbols + count; symbol++)
		if (symbol->start <= addr && addr < symbol->end &&
		    (!best ||
		     (COMPARE(symbol->start, best->start) ?: COMPARE(best->end, symbol->end)) > 0))
			best = symbol;
	return best;
}

TEST(a_table_gives_the_innermost_of_any_overlapping_symbols)
{
	for (int round = 0; round < 300; round++) {
		struct symbol symbols[24];
		struct symbol_list list = {0};
		for (size_t i = 0; i < COUNT_OF(symbols); i++) {
			uint64_t start = next_random() % 100;
			symbols[i] =
				(struct symbol){.start = start,
						.end = start + 1 + next_random() % (1 + round % 40),
						.name = "f"};
			assert_true(vec_push(&list.symbols, symbols[i]));
		}
		struct provider *table;
		assert_ok(symbol_table_new("test", &list, SAME_ADDRESS_ALIASES, &table));
		for (uint64_t addr = 0; addr < 150; addr++) {
			const struct symbol *wanted =
				innermost_by_scan(symbols, COUNT_OF(symbols), addr);
			struct symbol_answer answer;
			assert_int_equal(provider_lookup(table, addr, 0, &answer), wanted != NULL);
			assert_true(!wanted ||
				    (answer.start == wanted->start && answer.end == wanted->end));
		}
		provider_free(table);
	}
}

TEST(the_preferred_alias_is_exported_current_public_strong_and_short)
{
	static const struct symbol best_first[] = {
		{.name = "free@@V2"},
		{.name = "afree"},
		{.name = "bfree"},
		{.name = "a", .binding = BINDING_WEAK},
		{.name = "__a"},
		{.name = "a@V1"},
		{.name = "a", .binding = BINDING_LOCAL},
	};
	for (size_t i = 0; i < COUNT_OF(best_first); i++)
		for (size_t j = 0; j < COUNT_OF(best_first); j++)
			assert_int_equal(
				COMPARE(aliases_compare(&best_first[i], &best_first[j]), 0),
				COMPARE(i, j));
}

static void assert_demangles(const char *name, const char *expected)
{
	struct buffer out = {0};
	demangle_symbol(name, &out);
	assert_string_equal(buffer_text(&out), expected);
	buffer_fini(&out);
}

TEST(symbols_read_as_in_the_source)
{
	static const char *const cases[][2] = {
		{"_ZN2ns1fEi", "ns::f(int)"},
		{"_ZN2ns1fEi.isra.0.cold", "ns::f(int)"},
		{"_ZN2ns1fEi@plt", "ns::f(int)@plt"},
		{"_ZN2ns1fEi@@V_1.2", "ns::f(int)"},
		{"_ZN4core3fmt5write17h0123456789abcdefE.llvm.123", "core::fmt::write"},
		{"_RNvCs15kBYyAo9fc_7mycrate7example", "mycrate::example"},
		{"__heat_flow_MOD_relax", "heat_flow::relax"},
		{"__heat_MOD_step._omp_fn.0", "heat::step._omp_fn.0"},
		{"_QMheatPrelax", "heat::relax"},
		{"solve.part.0", "solve"},
		{"main._omp_fn.1", "main._omp_fn.1"},
		{"runtime.gopark.func1", "runtime.gopark.func1"},
		{"__USE_MOD_x", "__USE_MOD_x"},
		{"_Znot", "_Znot"},
		{"_D6shapes4Grid5relaxMxFNaNblKAyaZl",
		 "shapes.Grid.relax(long, ref immutable(char)[]) const"},
		{"_D3app__T3sumTdVii3ZQlFS3app4GridQkZv",
		 "app.sum!(double, 3).sum(app.Grid, app.Grid)"},
		{"_D3app4mainFZ5innerMFZv", "app.main().inner()"},
		{"_Dmain", "D main"},
		{"_DYNAMIC", "_DYNAMIC"},
		{"camlStdlib__List__map_120", "Stdlib.List.map_120"},
		{"camlStdlib.$5e_140", "Stdlib.^_140"},
		{"caml_alloc__small", "caml_alloc__small"},
		{".cold", ".cold"},
		{"", ""},
	};
	for (size_t i = 0; i < COUNT_OF(cases); i++)
		assert_demangles(cases[i][0], cases[i][1]);
}

static void assert_abridges(const char *name, const char *scopes)
{
	struct buffer out = {0};
	assert_false(demangle_symbol(name, &out));
	assert_true(out.size > strlen("01234567]"));
	out.size -= strlen("01234567]");
	char expected[128];
	snprintf(expected, sizeof(expected), "%s(...) [#", scopes);
	assert_string_equal(buffer_text(&out), expected);
	buffer_fini(&out);
}

TEST(a_name_that_cannot_be_read_whole_keeps_its_scopes)
{
	// The question marks stand for whatever is newer than the demangler.
	assert_abridges("_Z10concept_fnITk?dET_S0_", "concept_fn");
	assert_abridges("_Z3reqIdQ?ES0_S0_", "req<double>");
	assert_abridges("_ZNSt6ranges4lessclIRiS2_Q?EEbOS3_",
			"std::ranges::less::operator()<int&, int&>");
	assert_abridges("_ZN2ns5ASCIIITk?EEvv", "ns::ASCII");
	assert_abridges("_ZN2ns1fE?", "ns::f");
	assert_abridges("_D3app__T3sumV?", "app.sum");
	assert_abridges("_D3app1fFAQbZv", "app.f"); // an array of itself

	struct buffer first = {0}, second = {0};
	demangle_symbol("_Z1fITk?dEvv", &first);
	demangle_symbol("_Z1fITk?iEvv", &second);
	assert_string_not_equal(buffer_text(&first), buffer_text(&second));
	buffer_fini(&first);
	buffer_fini(&second);
}

TEST(long_names_demangle_and_explosive_ones_do_not)
{
	struct buffer name = {0}, out = {0};
	buffer_put_text(&name, "_Z1f");
	for (int i = 0; i < 200; i++)
		buffer_put_text(&name, "14ParameterClass");
	assert_true(demangle(buffer_text(&name), &out));

	// Each parameter is a pair of the one before it.
	name.size = 0;
	buffer_put_text(&name, "_Z1f1PIiiE");
	for (const char *digit = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"; *digit; digit++) {
		char pair[16];
		snprintf(pair, sizeof(pair), "S_IS%c_S%c_E", *digit, *digit);
		buffer_put_text(&name, pair);
		if (*digit == '3')
			assert_true(demangle(buffer_text(&name), &out));
	}
	assert_abridges(buffer_text(&name), "f");
	buffer_fini(&name);
	buffer_fini(&out);
}

TEST(names_that_would_take_years_to_demangle_stay_as_they_are)
{
	// A pack expansion of a function type, each level of which holds the one within it twice.
	static const char digits[] = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ";
	const size_t depths[] = {1, 36};
	for (size_t i = 0; i < COUNT_OF(depths); i++) {
		struct buffer name = {0}, out = {0};
		buffer_put_text(&name, "_Z1fDp");
		for (size_t level = 0; level <= depths[i]; level++)
			buffer_put_text(&name, "Fv");
		buffer_put_text(&name, "1aS_E");
		for (size_t level = 0; level < depths[i]; level++)
			buffer_put(&name, (char[]){'S', digits[level], '_', 'E'}, 4);
		assert_int_equal(demangle(buffer_text(&name), &out), depths[i] == 1);
		buffer_fini(&name);
		buffer_fini(&out);
	}
	assert_demangles("_Z1fIJiEEv1aDpT_S0_S0_S0_S0_S0_S0_S0_S0_S0_S0_S0_S0_S0_S0_S0_S0_S0_",
			 "void f<int>(a, int, a, a, a, a, a, a, a, a, a, a, a, a, a, a, a, a, a)");

	const char *lifetimes = "_RNvMINtC1a1bFGzzzzzzzzz_EuEu1f";
	assert_demangles(lifetimes, lifetimes);
	assert_demangles("_RNvCs1FGzzzzzzz_1a10DGRAM_send", "a::DGRAM_send");
}

struct entry {
	const char *name;
	uint64_t start;
	unsigned flags;
	uint32_t line;
};

static void assert_beats(struct entry winner, struct entry loser)
{
	for (int order = 0; order < 2; order++) {
		struct symbol_answer best, answer = {.provider = "test"};
		struct choice choice = {.addr = 100, .best = &best};
		for (int i = 0; i < 2; i++) {
			struct entry entry = i == order ? winner : loser;
			symbol_answer_set(&answer, entry.name, entry.start, 200, entry.flags);
			answer.frames[0].file = entry.line ? "f.c" : NULL;
			answer.frames[0].line = entry.line;
			choice_offer(&choice, i == order ? "winner" : "loser", &answer);
		}
		assert_string_equal(choice.leader, "winner");
		assert_int_equal(best.frames[0].line, winner.line ?: loser.line);
	}
}

TEST(functions_beat_labels_and_bounds_and_then_the_closest_base_wins)
{
	const unsigned label = SYMBOL_UNSIZED | SYMBOL_LABEL;
	assert_beats((struct entry){.name = "near", .start = 90},
		     (struct entry){.name = "far", .start = 80, .line = 7});
	assert_beats((struct entry){.name = "lines", .start = 90, .line = 7},
		     (struct entry){.name = "bare", .start = 90});
	assert_beats((struct entry){.name = "function", .start = 80},
		     (struct entry){.name = "label", .start = 90, .flags = label});
	assert_beats((struct entry){.name = "function", .start = 80},
		     (struct entry){.name = NULL, .start = 90});
	assert_beats((struct entry){.name = NULL, .start = 90},
		     (struct entry){.name = "label", .start = 80, .flags = label});
	assert_beats((struct entry){.name = NULL, .start = 90},
		     (struct entry){.name = "from nm", .start = 80, .flags = SYMBOL_UNSIZED});
	assert_beats((struct entry){.name = "label", .start = 90, .flags = label},
		     (struct entry){.name = NULL, .start = 90});
	assert_beats((struct entry){.name = "from nm", .start = 90, .flags = SYMBOL_UNSIZED},
		     (struct entry){.name = "far", .start = 80});
}

/* -1 if the text is refused. */
static int format_of(const char *text, size_t size)
{
	SCOPED(buffer_fini) struct buffer buffer = {0};
	SCOPED(symbol_list_fini) struct symbol_list list = {0};
	struct map_summary summary;
	buffer_put(&buffer, text, size);
	AUTO(error_free) struct error *err = map_parse(&buffer, &list, &summary);
	struct provider *table = NULL;
	assert_ok(symbol_table_new("test", &list, SAME_ADDRESS_LATER_WINS, &table));
	provider_free(table);
	return err ? -1 : (int)summary.format;
}

TEST(ambiguous_lines_take_the_format_of_the_others)
{
	static const struct {
		const char *text;
		int format;
	} cases[] = {
		{"1000 b x\n2000 d y\n3000 T z\n", MAP_NM},
		{"00001000 b x\n00002000 d y\n00003000 20 z\n", MAP_PERF},
		{"0000000000601058 B x\n", MAP_NM},
		{"1000 a x\n", MAP_PERF},
		{"1000 20 T x\n", MAP_NM},
		{"1000 20 A sentence\n", MAP_PERF},
		{"1000 T\n", -1},
	};
	for (size_t i = 0; i < COUNT_OF(cases); i++)
		assert_int_equal(format_of(cases[i].text, strlen(cases[i].text)), cases[i].format);
}

TEST(a_map_may_be_cut_anywhere)
{
	static const char text[] =
		"0x10 T a\r\n20 T z\nffffffffffffffff 0x10 t b\t[m]\n  U c\n0 A END__\n";
	for (size_t size = 0; size < sizeof(text); size++)
		assert_int_equal(format_of(text, size), size < strlen("0x10 T a") ? -1 : MAP_NM);
}

TEST(a_path_rule_leaves_its_own_results_alone)
{
	struct path_rules rules = {0};
	struct buffer scratch = {0};
	assert_ok(path_rules_add(&rules, "/src=/src/v2"));
	assert_ok(path_rules_add(&rules, "/a/b=/a"));
	assert_string_equal(path_rules_apply(&rules, "/src/x.c", &scratch), "/src/v2/x.c");
	assert_string_equal(path_rules_apply(&rules, "/src/v2/x.c", &scratch), "/src/v2/x.c");
	assert_string_equal(path_rules_apply(&rules, "/a/b/x.c", &scratch), "/a/x.c");
	assert_string_equal(path_rules_apply(&rules, "/srcs/x.c", &scratch), "/srcs/x.c");
	path_rules_fini(&rules);
	buffer_fini(&scratch);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(sorting_is_stable_at_every_size_and_spread),
		cmocka_unit_test(a_table_gives_the_innermost_of_any_overlapping_symbols),
		cmocka_unit_test(the_preferred_alias_is_exported_current_public_strong_and_short),
		cmocka_unit_test(symbols_read_as_in_the_source),
		cmocka_unit_test(a_name_that_cannot_be_read_whole_keeps_its_scopes),
		cmocka_unit_test(long_names_demangle_and_explosive_ones_do_not),
		cmocka_unit_test(names_that_would_take_years_to_demangle_stay_as_they_are),
		cmocka_unit_test(functions_beat_labels_and_bounds_and_then_the_closest_base_wins),
		cmocka_unit_test(ambiguous_lines_take_the_format_of_the_others),
		cmocka_unit_test(a_map_may_be_cut_anywhere),
		cmocka_unit_test(a_path_rule_leaves_its_own_results_alone),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
