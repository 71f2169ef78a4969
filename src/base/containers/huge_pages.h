/* Arrays of many megabytes that are read at random. In huge pages they take a fraction of the page
 * faults and TLB misses, which otherwise are most of their cost. */
#pragma once

#include <stddef.h>

#define HUGE_PAGE_SIZE ((size_t)2 << 20)

/* Asks for huge pages for a block from malloc, if it is large. Best before it is first touched. */
void huge_pages_advise(void *block, size_t size);

/* calloc with that advice. Even for a count of 0 it gives NULL only without memory. */
void *huge_pages_calloc(size_t count, size_t size);

/* malloc, wholly in huge pages if the size warrants them. For a block that will not grow. */
void *huge_pages_malloc(size_t size);

/* Gives a block its pages at once. One that is read before it is written would fault twice, and the
 * second time interrupt every other thread. */
void pages_populate(void *block, size_t size);

/* vec_reserve with that advice. */
#define huge_pages_reserve(vec, more)                          \
	((uint64_t)(more) <= (vec)->capacity - (vec)->count || \
	 (vec_reserve(vec, more) &&                            \
	  (huge_pages_advise((vec)->items, (vec)->capacity * sizeof(*(vec)->items)), true)))
