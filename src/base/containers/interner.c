#include "base/containers/interner.h"

void interner_fini(struct interner *interner)
{
	vec_fini(&interner->strings);
	hash_index_fini(&interner->index);
	arena_fini(&interner->arena);
}

uint32_t interner_add(struct interner *interner, const void *data, size_t size)
{
	uint32_t hash = hash_bytes(data, size);
	hash_index_each(id, &interner->index, hash) {
		struct bytes known = interner->strings.items[id];
		if (known.size == size && (!size || memcmp(known.data, data, size) == 0))
			return id;
	}
	uint32_t id = interner->strings.count;
	const uint8_t *copy = arena_copy(&interner->arena, data, size);
	bool added = copy && vec_reserve(&interner->strings, 1) &&
		     hash_index_add(&interner->index, hash, id) &&
		     vec_push(&interner->strings, (struct bytes){copy, size});
	return added ? id : NO_INDEX;
}
