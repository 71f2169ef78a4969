/* Sorting by address, in linear time. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/macros.h"

/* For putting the rows of another array in order. */
struct keyed_row {
	uint64_t key;
	uint32_t row;
};

/* Sorts items whose first member is a uint64_t by that member. Equal ones keep
 * their order, and sorted input costs one pass. False without memory. */
MUST_USE bool sort_by_key(void *items, uint32_t count, size_t item_size);
