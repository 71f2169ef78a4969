/* Rules for Go code, which has no .eh_frame. */
#pragma once

#include "arch/arch.h"
#include "binary/go_table.h"

struct unwind_rule rule_from_go(const struct arch *arch, const struct go_function *function);
