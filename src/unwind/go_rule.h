/* Rules for Go code, which has no .eh_frame. */
#pragma once

#include "binary/go_table.h"
#include "unwind/rule.h"

struct unwind_rule rule_from_go(const struct go_function *function);
