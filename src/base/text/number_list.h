/* Lists of whole numbers as people type them: "0-3,7 12". */
#pragma once

#include <stdbool.h>
#include <stdint.h>

bool number_list_is_valid(const char *list);

/* False if the list is not valid. */
bool number_list_has(const char *list, uint64_t number);

/* Of a list without repeats; 0 if it is not valid. */
uint64_t number_list_count(const char *list);
