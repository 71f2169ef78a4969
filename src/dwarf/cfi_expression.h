/* Evaluates the DWARF expressions that call frame information may hold (DWARF 5, 2.5). */
#pragma once

#include "dwarf/cfi_row.h"

/* The frame that an expression speaks of. Either function may refuse. */
struct cfi_environment {
	bool (*read_register)(void *context, uint64_t number, uint64_t *out);
	bool (*read_word)(void *context, uint64_t runtime_addr, uint64_t *out);
	void *context;
};

/* `cfa` is pushed first; it is NULL for the rule that defines it. False if the
 * environment refuses, or if the expression is damaged or does not end. */
bool cfi_evaluate(const struct cfi_rule *rule, const struct cfi_environment *environment,
		  const uint64_t *cfa, uint64_t *out);
