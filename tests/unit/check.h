/* cmocka, and assertions on our errors. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "base/error.h"

/* Declares a test that needs no state. */
#define TEST(name) static void name(__attribute__((unused)) void **state)

#define assert_ok(call) check_error(call, NULL, __FILE__, __LINE__)

/* The call must fail with a message that holds `fragment`. */
#define assert_fails(call, fragment) check_error(call, fragment, __FILE__, __LINE__)

void check_error(struct error *err, const char *fragment, const char *file, int line);
