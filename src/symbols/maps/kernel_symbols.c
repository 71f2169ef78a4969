#include "symbols/maps/kernel_symbols.h"

#include "base/clock.h"
#include "base/containers/hash.h"
#include "base/io/file.h"
#include "symbols/maps/map_file.h"

// Nothing tells of new BPF programs.
static const uint64_t longest_use_ns = 30 * NS_PER_SECOND;

/* Of the addresses at which modules are loaded, which end their lines. */
static uint64_t hash_modules(void)
{
	SCOPED(buffer_fini) struct buffer text = {0};
	error_free(file_read("/proc/modules", SIZE_MAX, &text));
	uint64_t hash = 0;
	for (const char *at = buffer_text(&text); at && (at = strstr(at, " 0x")); at++)
		hash = hash_pair(hash, strtoull(at, NULL, 16));
	return hash;
}

struct error *kernel_symbols_get(struct kernel_symbols *symbols, struct provider **out)
{
	uint64_t now = clock_now(), modules_hash = hash_modules();
	if (!symbols->table || symbols->modules_hash != modules_hash ||
	    now > symbols->read_at + longest_use_ns) {
		kernel_symbols_fini(symbols);
		*symbols = (struct kernel_symbols){.read_at = now, .modules_hash = modules_hash};
		TRY(kallsyms_read(&symbols->table));
	}
	*out = symbols->table;
	return NULL;
}

void kernel_symbols_fini(struct kernel_symbols *symbols)
{
	provider_free(symbols->table);
}
