/* The shorter forms of C++, Rust and Go names. */
#include "analysis/filter/bare_name.h"
#include "base/macros.h"
#include "check.h"
#include "report/html/brief_name.h"

static const struct {
	const char *whole, *bare, *brief;
} forms[] = {
	{"solve", "solve", NULL},
	{"a::f<int>(char) const", "a::f", "a::f"},
	{"void a::f<(1>2), b<c> >(int)", "void a::f", "a::f"},
	{"bool operator< <int>(a, a)", "bool operator<", "bool operator< "},
	{"s::operator<<(s&, int)", "s::operator<<", "s::operator<<"},
	{"p<int>::operator->() const", "p::operator->", "p::operator->"},
	{"cooperator<int>::run()", "cooperator::run", "cooperator::run"},
	{"f.<locals>.<lambda>", "f.<locals>.<lambda>", NULL},
	{"f[abi:cxx11](int)", "f", "f"},
	{"(anonymous namespace)::f(int)", "(anonymous namespace)::f", "{anon}::f"},
	{"f()::{lambda(int)#1}::operator()(int) const", "f::{lambda#1}::operator()",
	 "f::{lambda#1}::operator()"},
	{"<T as Trait>::f", "::f", NULL},
	{"p.(*T).f", "p..f", NULL},
	{"f<unclosed", "f", NULL},
};

TEST(a_return_type_around_the_name_is_left_out)
{
	static const char *const names[] = {
		"void (*a::f<int>(int))(char)",	  "void (*(*a::f<int>())(int))(char)",
		"int (&a::f<int>(int*)) [3]",	  "int (b::*a::f<int>() const)(char)",
		"void a::f<int>(void (*)(char))", "decltype (*x) a::f<int>(int)",
	};
	struct buffer text = {0};
	for (size_t i = 0; i < COUNT_OF(names); i++)
		assert_string_equal(brief_name(names[i], &text) ?: "", "a::f");
	buffer_fini(&text);
}

TEST(brackets_are_told_from_operators)
{
	struct buffer text = {0};
	for (size_t i = 0; i < COUNT_OF(forms); i++) {
		assert_string_equal(name_make_bare(forms[i].whole, &text), forms[i].bare);
		assert_string_equal(brief_name(forms[i].whole, &text) ?: "", forms[i].brief ?: "");
	}
	buffer_fini(&text);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_return_type_around_the_name_is_left_out),
		cmocka_unit_test(brackets_are_told_from_operators),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
