#include "symbols/names/name_cache.h"

#include <stdatomic.h>

#include "base/containers/hash.h"
#include "base/containers/huge_pages.h"
#include "base/containers/shared_arena.h"
#include "base/text/text.h"
#include "symbols/names/demangle.h"

enum { CACHE_BUCKETS = 1 << 17 };

/* Entries are only ever added, at the head of a list, so readers need no lock. Two threads may
 * both add one name, which does no harm. */
struct cached_name {
	const char *key;
	struct cached_name *next_in_bucket;
	bool is_whole;
	char text[];
};

struct name_cache {
	struct shared_arena entries;
	atomic_bool lacked_memory;
	_Atomic(struct cached_name *) buckets[CACHE_BUCKETS];
};

struct error *name_cache_new(struct name_cache **out)
{
	*out = calloc(1, sizeof(**out));
	if (!*out)
		return error_no_memory();
	pages_populate(*out, sizeof(**out));
	return NULL;
}

void name_cache_free(struct name_cache *cache)
{
	if (cache)
		shared_arena_fini(&cache->entries);
	free(cache);
}

static struct cached_name *cached_name_new(struct name_cache *cache, const char *name)
{
	SCOPED(buffer_fini) struct buffer text = {0};
	bool is_whole = demangle_symbol(name, &text);
	struct cached_name *entry =
		buffer_text(&text)
			? shared_arena_alloc(&cache->entries, sizeof(*entry) + text.size + 1)
			: NULL;
	if (entry) {
		entry->key = name;
		entry->is_whole = is_whole;
		memcpy(entry->text, text.data, text.size + 1);
	}
	return entry;
}

/* NULL if the name stays as it is. */
static const struct cached_name *find_or_add(struct name_cache *cache, const char *name)
{
	if (!demangle_applies(name) && !strpbrk(name, ".@"))
		return NULL;
	_Atomic(struct cached_name *) *bucket =
		&cache->buckets[hash_u64((uintptr_t)name) % CACHE_BUCKETS];
	struct cached_name *head = *bucket;
	for (const struct cached_name *entry = head; entry; entry = entry->next_in_bucket)
		if (entry->key == name)
			return entry;

	struct cached_name *entry = cached_name_new(cache, name);
	if (!entry) {
		cache->lacked_memory = true;
		return NULL;
	}
	do
		entry->next_in_bucket = head;
	while (!atomic_compare_exchange_weak(bucket, &head, entry));
	return entry;
}

const char *name_cache_symbol(struct name_cache *cache, const char *name)
{
	const struct cached_name *entry = find_or_add(cache, name);
	return entry ? entry->text : name;
}

const char *name_cache_whole_symbol(struct name_cache *cache, const char *name)
{
	const struct cached_name *entry = find_or_add(cache, name);
	return entry && entry->is_whole ? entry->text : name;
}

const char *name_cache_frame(struct name_cache *cache, const struct symbol_frame *frame)
{
	if (frame->demangled)
		return frame->demangled;
	// A mangled name holds the scope and the parameters; any other is the linker's detail.
	if (frame->linkage_name && (!frame->name || demangle_applies(frame->linkage_name)))
		return name_cache_symbol(cache, frame->linkage_name);
	// OCaml's functions and GCC's OpenMP bodies have a mangled name as their only one.
	if (frame->name && demangle_applies(frame->name))
		return name_cache_symbol(cache, frame->name);
	return frame->name;
}

const char *name_cache_problem(const struct name_cache *cache)
{
	return cache->lacked_memory ? "out of memory: some names are left mangled" : NULL;
}
