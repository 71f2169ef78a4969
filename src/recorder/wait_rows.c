#include "recorder/wait_rows.h"

#include "base/clock.h"
#include "base/containers/hash.h"
#include "base/text/buffer_text.h"
#include "symbols/data_symbol.h"
#include "symbols/names/demangle.h"

enum {
	KEY_SIZE = offsetof(struct profile_wait, flags),
	IS_PASSING = 1 << 30, // in a tag, whose other bits are an index plus 1
	FREE_NAMES = 512,
	MOST_NAMES = 8192,
	MOST_CANDIDATES = 1 << 16,
	NAME_EARNED_AT_US = 10000,
	MOST_DETAILED_ROWS = 1 << 16,
	LARGEST_LOCK = 56, // a pthread_rwlock_t
};

void wait_rows_fini(struct wait_rows *waits)
{
	vec_fini(&waits->passing);
	vec_fini(&waits->lasting);
	hash_index_fini(&waits->lasting_index);
	hash_index_fini(&waits->row_index);
	id_map_fini(&waits->named);
	id_map_fini(&waits->candidates);
}

static struct error *earns_name(struct wait_rows *waits, const struct wait_object *object,
				uint64_t weight, bool *out)
{
	uint64_t key = hash_bytes(object->name, strlen(object->name)) + object->runtime_addr;
	uint32_t count = waits->named.entries.count;
	*out = id_map_get(&waits->named, key) != NO_INDEX;
	if (*out || count >= MOST_NAMES)
		return NULL;
	if (waits->candidates.entries.count >= MOST_CANDIDATES) {
		id_map_fini(&waits->candidates);
		waits->candidates = (struct id_map){0};
	}
	uint32_t earlier_us = id_map_get(&waits->candidates, key);
	uint64_t sum_us = (earlier_us == NO_INDEX ? 0 : earlier_us) + weight / NS_PER_US;
	*out = count < FREE_NAMES || sum_us >= NAME_EARNED_AT_US;
	return id_map_set(*out ? &waits->named : &waits->candidates, key, *out ? 0 : sum_us)
		       ? NULL
		       : error_no_memory();
}

/* A lock that is a variable of a module is the same in every process, wherever that is loaded. */
static struct error *place_lock(struct wait_rows *waits, struct process_rows *process,
				const struct address_space *space, struct profile_wait *row)
{
	// A module's variables follow its code. If that comes first in the file, as on AArch64, its
	// mapping is first made large enough for them all.
	uint32_t above = address_space_search(space, row->address);
	above +=
		above < space->mappings.count && space->mappings.items[above].start <= row->address;
	while (above && !space->mappings.items[above - 1].module)
		above--;
	const struct mapping *mapping = above ? &space->mappings.items[above - 1] : NULL;
	if (!mapping || !data_symbol_is_possible(mapping->module, row->address - mapping->bias))
		return NULL;
	row->address -= mapping->bias;
	module_registry_note_sampled(waits->modules, mapping->module_id);
	return profile_rows_module(waits->rows, process, mapping, &row->module);
}

static uint32_t find(const struct hash_index *index, const struct profile_wait *rows,
		     const struct profile_wait *key)
{
	hash_index_each(row, index, hash_bytes(key, KEY_SIZE))
		if (memcmp(&rows[row], key, KEY_SIZE) == 0)
			return row;
	return NO_INDEX;
}

static struct error *store_tag(struct wait_rows *waits, const struct profile_wait *row,
			       struct profile_sample *sample)
{
	if (sample->activity.state == PROFILE_STATE_BLOCKED) {
		sample->wait = IS_PASSING | (waits->passing.count + 1);
		return vec_push(&waits->passing, *row) ? NULL : error_no_memory();
	}
	uint32_t known = find(&waits->lasting_index, waits->lasting.items, row);
	sample->wait = (known == NO_INDEX ? waits->lasting.count : known) + 1;
	return known != NO_INDEX || (vec_push(&waits->lasting, *row) &&
				     hash_index_add(&waits->lasting_index,
						    hash_bytes(row, KEY_SIZE), sample->wait - 1))
		       ? NULL
		       : error_no_memory();
}

struct error *wait_rows_tag(struct wait_rows *waits, struct process_rows *process,
			    const struct address_space *space, const struct raw_wait *raw,
			    struct profile_sample *sample)
{
	const struct wait_object *object = &raw->object;
	bool is_blocked = sample->activity.state == PROFILE_STATE_BLOCKED;
	if (!is_blocked && !profile_object_is_io(object->kind))
		return NULL;
	struct profile *profile = waits->rows->profile;
	struct profile_wait row = {.call = sample->activity.syscall,
				   .kind = object->kind,
				   .module = NO_INDEX,
				   .holder_tid = object->holder_tid,
				   .flags = raw->flags,
				   .count = raw->count,
				   .longest_ns = raw->length_ns};
	if (raw->call)
		TRY(profile_intern_string(profile, raw->call, &row.call));
	bool is_named = true;
	if (object->kind == PROFILE_OBJECT_FILE || object->runtime_addr)
		TRY(earns_name(waits, object, sample->weight, &is_named));
	if (is_named) {
		row.address = object->runtime_addr;
		TRY(profile_intern_string(profile, object->name, &row.name));
	}
	if (row.address)
		TRY(place_lock(waits, process, space, &row));
	return store_tag(waits, &row, sample);
}

static struct error *row_of(struct wait_rows *waits, struct profile_wait key, uint32_t *out)
{
	struct profile *profile = waits->rows->profile;
	*out = find(&waits->row_index, profile->waits.items, &key);
	if (*out == NO_INDEX && profile->waits.count >= MOST_DETAILED_ROWS) {
		key.name = key.holder_tid = key.address = 0;
		key.module = NO_INDEX;
		*out = find(&waits->row_index, profile->waits.items, &key);
	}
	if (*out != NO_INDEX)
		return NULL;
	*out = profile->waits.count;
	key.count = 0;
	return vec_push(&profile->waits, key) &&
			       hash_index_add(&waits->row_index, hash_bytes(&key, KEY_SIZE), *out)
		       ? NULL
		       : error_no_memory();
}

struct error *wait_rows_add(struct wait_rows *waits, const struct profile_sample *sample)
{
	struct profile_wait *tagged =
		(sample->wait & IS_PASSING ? waits->passing.items : waits->lasting.items) +
		(sample->wait & ~IS_PASSING) - 1;
	struct profile_wait key = *tagged;
	key.activity = sample->activity;
	tagged->count = 0;
	uint32_t index;
	TRY(row_of(waits, key, &index));
	struct profile_wait *row = &waits->rows->profile->waits.items[index];
	// Until the end, a row is written again only as its weight passes a power of two.
	bool is_due = (row->weight ^ (row->weight + sample->weight)) > row->weight;
	row->weight += sample->weight;
	row->count += key.count;
	row->flags |= key.flags;
	row->longest_ns = MAX(row->longest_ns, key.longest_ns);
	return is_due && waits->rows->writer
		       ? profile_writer_mark(waits->rows->writer, TABLE_WAITS, index)
		       : NULL;
}

void wait_rows_settle(struct wait_rows *waits)
{
	waits->passing.count = 0;
}

/* "accounts+0x8", or without a symbol "libgomp.so.1+0x47648". */
static struct error *name_lock(const struct wait_rows *waits, struct profile_wait *row)
{
	struct profile *profile = waits->rows->profile;
	struct module *module = module_registry_held(
		waits->modules, id_map_get(&waits->rows->module_ids, row->module));
	SCOPED(buffer_fini) struct buffer name = {0};
	struct data_symbol symbol;
	bool has_symbol = module && data_symbol_find(module, row->address, &symbol);
	if (has_symbol)
		demangle_symbol(symbol.name, &name);
	AUTO(error_free) struct error *changed = has_symbol ? module_check_unchanged(module) : NULL;
	if (!has_symbol || changed) {
		symbol = (struct data_symbol){.name = profile_module_name(profile, row->module),
					      .size = UINT64_MAX};
		name.size = 0;
		buffer_put(&name, symbol.name, strlen(symbol.name));
	}
	// A condition variable has two futexes, and neither is at its start.
	bool is_whole = row->kind == PROFILE_OBJECT_FUTEX && symbol.size <= LARGEST_LOCK;
	if (row->address != symbol.elf_addr && !is_whole) {
		buffer_put_u8(&name, '+');
		buffer_put_hex(&name, row->address - symbol.elf_addr);
	}
	return name.failed ? error_no_memory()
			   : profile_intern_bytes(profile, (const char *)name.data, name.size,
						  &row->name);
}

struct error *wait_rows_name_locks(struct wait_rows *waits)
{
	SCOPED(id_map_fini) struct id_map names = {0};
	vec_each(row, &waits->rows->profile->waits) {
		if (row->module == NO_INDEX)
			continue;
		uint64_t key = hash_u64(row->address) + row->module;
		if (id_map_get(&names, key) == NO_INDEX) {
			TRY(name_lock(waits, row));
			if (!id_map_set(&names, key, row->name))
				return error_no_memory();
		}
		row->name = id_map_get(&names, key);
	}
	return NULL;
}
