/* Rules for Go code, which has no .eh_frame. */
#pragma once

#include "arch/rule.h"
#include "binary/go_table.h"

struct unwind_rule rule_from_go(const struct go_function *function);
