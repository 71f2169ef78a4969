#include "base/containers/vec.h"

void *vec_grow(void *items, uint32_t *capacity, uint32_t count, uint64_t more, size_t item_size)
{
	const uint64_t most = NO_INDEX - 1;
	if (more > most - count)
		return items;
	uint64_t wanted = MAX(count + more, MIN(*capacity * 2ULL + 8, most));
	void *grown = reallocarray(items, wanted, item_size);
	if (!grown)
		return items;
	*capacity = wanted;
	return grown;
}
