/* A typed growing array on the heap. Zeroed, it is empty. Growth moves the
 * items, so keep indices and not pointers. The macros evaluate `vec` more than once. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "base/macros.h"

#define VEC(type)                         \
	struct {                          \
		type *items;              \
		uint32_t count, capacity; \
	}

/* Makes room for `more` further items. False without memory; vec is then unchanged. */
#define vec_reserve(vec, more)                                                          \
	(LIKELY((uint64_t)(more) <= (vec)->capacity - (vec)->count) ||                  \
	 ((vec)->items = vec_grow((vec)->items, &(vec)->capacity, (vec)->count, (more), \
				  sizeof(__typeof__(*(vec)->items))),                   \
	  (uint64_t)(more) <= (vec)->capacity - (vec)->count))

/* Appends an item. False without memory. */
#define vec_push(vec, ...)                                              \
	vec_checked(vec_reserve(vec, 1) && ({                           \
			    (vec)->items[(vec)->count] = (__VA_ARGS__); \
			    (vec)->count++;                             \
			    true;                                       \
		    }))

/* Sets the count; new items are zeroed. False without memory. */
#define vec_resize(vec, new_count)                                                     \
	vec_checked(({                                                                 \
		uint64_t wanted_ = (new_count);                                        \
		uint64_t added_ = wanted_ > (vec)->count ? wanted_ - (vec)->count : 0; \
		bool fits_ = vec_reserve(vec, added_);                                 \
		if (fits_ && added_)                                                   \
			memset((vec)->items + (vec)->count, 0,                         \
			       added_ * sizeof(__typeof__(*(vec)->items)));            \
		if (fits_)                                                             \
			(vec)->count = wanted_;                                        \
		fits_;                                                                 \
	}))

#define vec_last(vec) (&(vec)->items[(vec)->count - 1])

/* Declares `item`, a pointer to each item in turn. */
#define vec_each(item, vec)                                  \
	for (__typeof__(*(vec)->items) *item = (vec)->items; \
	     item && item < (vec)->items + (vec)->count; item++)

#define vec_sort(vec, compare)                                                                   \
	((vec)->count                                                                            \
		 ? qsort((vec)->items, (vec)->count, sizeof(__typeof__(*(vec)->items)), compare) \
		 : (void)0)

/* Frees any VEC and leaves it empty; also for SCOPED(vec_fini). */
static inline void vec_fini(void *vec)
{
	VEC(void) plain;
	memcpy(&plain, vec, sizeof(plain));
	free(plain.items);
	memset(vec, 0, sizeof(plain));
}

/* For the macros above. vec_grow returns `items` itself when it fails. */
void *vec_grow(void *items, uint32_t *capacity, uint32_t count, uint64_t more, size_t item_size);

MUST_USE static inline bool vec_checked(bool succeeded)
{
	return succeeded;
}
