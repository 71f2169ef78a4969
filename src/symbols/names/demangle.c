#include "symbols/names/demangle.h"

#include <ctype.h>
#include <stdatomic.h>

#include "base/containers/hash.h"
#include "base/containers/shared_arena.h"
#include "base/text/text.h"

enum { CACHE_BUCKETS = 1 << 17 };

/* The parts of gfortran's __heat_MOD_relax, or of flang's _QMheatPrelax. */
struct fortran_name {
	const char *module, *module_end, *procedure;
};

/* Fortran's own names are put in lower case, which tells them from a C name with _MOD_ in it. */
static bool split_fortran(const char *name, struct fortran_name *out)
{
	bool is_flang = name[0] == '_' && name[1] == 'Q' && name[2] == 'M';
	const char *separator = NULL;
	if (is_flang)
		separator = strchr(name, 'P');
	else if (name[0] == '_' && name[1] == '_')
		separator = strstr(name, "_MOD_");
	if (!separator)
		return false;
	*out = (struct fortran_name){name + (is_flang ? 3 : 2), separator,
				     separator + (is_flang ? 1 : 5)};
	for (const char *letter = out->module; letter < separator; letter++)
		if (isupper((unsigned char)*letter))
			return false;
	return out->module < separator;
}

static bool demangle_fortran(const char *name, struct buffer *out)
{
	struct fortran_name parts;
	if (!split_fortran(name, &parts))
		return false;
	buffer_put(out, parts.module, parts.module_end - parts.module);
	buffer_put_text(out, "::");
	buffer_put_text(out, parts.procedure);
	return true;
}

bool demangle_applies(const char *name)
{
	struct fortran_name parts;
	return name[0] == '_' && (name[1] == 'Z' || name[1] == 'R' || split_fortran(name, &parts));
}

/* Cuts off one mark, with its number if it has one. */
static bool cut_part_mark(char *name)
{
	static const char *const marks[] = {
		".cold",       ".part",	       ".isra",	  ".constprop", ".lto_priv",
		".localalias", ".specialized", ".__uniq", ".__part",	".llvm",
	};
	char *end = name + strlen(name), *digits = end;
	while (digits > name && isdigit((unsigned char)digits[-1]))
		digits--;
	if (digits < end && digits > name && digits[-1] == '.')
		end = digits - 1;
	for (size_t i = 0; i < COUNT_OF(marks); i++) {
		size_t length = strlen(marks[i]);
		if ((size_t)(end - name) > length && !memcmp(end - length, marks[i], length)) {
			*(end - length) = '\0';
			return true;
		}
	}
	return false;
}

void demangle_symbol(const char *name, struct buffer *out)
{
	char bare[MAX_MANGLED];
	const char *version = strchrnul(name, '@');
	if (version == name || (size_t)(version - name) >= sizeof(bare)) {
		buffer_put_text(out, name);
		return;
	}
	*(char *)mempcpy(bare, name, version - name) = '\0';
	while (cut_part_mark(bare))
		continue;
	if (!demangle(bare, out) && !demangle_fortran(bare, out))
		buffer_put_text(out, bare);
	if (text_equal(version, "@plt"))
		buffer_put_text(out, version);
}

/* Entries are only ever added, at the head of a list, so readers need no lock. Two threads may
 * both add one name, which does no harm. */
struct cached_name {
	const char *key;
	struct cached_name *next_in_bucket;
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
	return *out ? NULL : error_no_memory();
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
	demangle_symbol(name, &text);
	struct cached_name *entry =
		buffer_text(&text)
			? shared_arena_alloc(&cache->entries, sizeof(*entry) + text.size + 1)
			: NULL;
	if (entry) {
		entry->key = name;
		memcpy(entry->text, text.data, text.size + 1);
	}
	return entry;
}

const char *name_cache_symbol(struct name_cache *cache, const char *name)
{
	if (!demangle_applies(name) && !strpbrk(name, ".@"))
		return name;
	_Atomic(struct cached_name *) *bucket =
		&cache->buckets[hash_u64((uintptr_t)name) % CACHE_BUCKETS];
	struct cached_name *head = *bucket;
	for (const struct cached_name *entry = head; entry; entry = entry->next_in_bucket)
		if (entry->key == name)
			return entry->text;

	struct cached_name *entry = cached_name_new(cache, name);
	if (!entry) {
		cache->lacked_memory = true;
		return name;
	}
	do
		entry->next_in_bucket = head;
	while (!atomic_compare_exchange_weak(bucket, &head, entry));
	return entry->text;
}

const char *name_cache_frame(struct name_cache *cache, const struct symbol_frame *frame)
{
	if (frame->demangled)
		return frame->demangled;
	// A mangled name holds the scope and the parameters; any other is the linker's detail.
	if (frame->linkage_name && (!frame->name || demangle_applies(frame->linkage_name)))
		return name_cache_symbol(cache, frame->linkage_name);
	// GCC gives OpenMP's outlined functions a mangled name as their only one.
	if (frame->name && demangle_applies(frame->name))
		return name_cache_symbol(cache, frame->name);
	return frame->name;
}

const char *name_cache_problem(const struct name_cache *cache)
{
	return cache->lacked_memory ? "out of memory: some names are left mangled" : NULL;
}
