#include "recorder/perf_map_watch.h"

#include <sys/stat.h>

#include "symbols/maps/map_file.h"
#include "symbols/maps/map_parse.h"

enum { BLOCK_BITS = 8, LONGEST_READ = 1 << 20, LARGEST_CODE = 1 << 20 };

void perf_map_watch_fini(struct perf_map_watch *watch)
{
	id_map_fini(&watch->generations);
}

/* Of all code, when it is not known which has changed. */
static bool renew_all(struct perf_map_watch *watch)
{
	vec_each(entry, &watch->generations.entries)
		entry->value = watch->size;
	return true;
}

static bool renew(struct perf_map_watch *watch, const struct symbol *code)
{
	if (code->end - code->start > LARGEST_CODE)
		return renew_all(watch);
	bool has_changed = false;
	for (uint64_t block = code->start >> BLOCK_BITS; block <= (code->end - 1) >> BLOCK_BITS;
	     block++)
		has_changed |= id_map_get(&watch->generations, block) != NO_INDEX &&
			       id_map_set(&watch->generations, block, watch->size);
	return has_changed;
}

static bool read_new_lines(struct perf_map_watch *watch, int fd, uint32_t size)
{
	uint32_t from = watch->size;
	watch->size = size;
	SCOPED(buffer_fini) struct buffer text = {0};
	if (!from || size - from > LONGEST_READ || !buffer_room(&text, size - from) ||
	    pread(fd, text.data, size - from, from) != size - from)
		return renew_all(watch);
	text.size = size - from;

	SCOPED(symbol_list_fini) struct symbol_list list = {0};
	AUTO(error_free) struct error *err = map_parse(&text, &list, &(struct map_summary){0});
	bool has_changed = err && renew_all(watch);
	vec_each(code, &list.symbols)
		has_changed |= renew(watch, code);
	return has_changed;
}

bool perf_map_watch_advance(struct perf_map_watch *watch, const struct perf_map_folders *folders,
			    uint32_t serial, uint64_t time)
{
	// Samples come in batches, and one look serves all that were taken before it.
	if (time <= watch->looked_at)
		return false;
	watch->looked_at = clock_now();
	AUTO(close) int fd = perf_map_folders_peek(folders, serial);
	struct stat status;
	if (fstat(fd, &status) != 0 || !S_ISREG(status.st_mode) || !status.st_size)
		return false;

	bool was_behind = watch->is_behind;
	char last;
	watch->is_behind = status.st_size > MAP_FILE_MAX_SIZE ||
			   pread(fd, &last, 1, status.st_size - 1) != 1 || last != '\n';
	bool has_changed = !watch->is_behind && status.st_size != watch->size &&
			   read_new_lines(watch, fd, status.st_size);
	return has_changed || watch->is_behind != was_behind;
}

struct error *perf_map_watch_generation(struct perf_map_watch *watch, uint64_t runtime_addr,
					uint32_t *out)
{
	*out = 0;
	if (!watch->size || watch->is_behind)
		return NULL;
	uint32_t known = id_map_get(&watch->generations, runtime_addr >> BLOCK_BITS);
	*out = known == NO_INDEX ? watch->size : known;
	return id_map_set(&watch->generations, runtime_addr >> BLOCK_BITS, *out)
		       ? NULL
		       : error_no_memory();
}
