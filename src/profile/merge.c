#include "profile/merge.h"

#include "profile/limits.h"
#include "profile/parts.h"

void profile_renumbering_fini(struct profile_renumbering *renumbering)
{
	for (size_t id = 0; id < TABLE_END; id++)
		free(TAKE(renumbering->rows[id]));
}

static uint32_t find_event(const struct profile *profile, const struct profile_event *event)
{
	vec_each(known, &profile->events)
		if (known->name == event->name && known->unit == event->unit &&
		    known->domain == event->domain)
			return known - profile->events.items;
	return NO_INDEX;
}

static bool is_same_module(const struct profile_module *a, const struct profile_module *b)
{
	if (a->path != b->path || a->build_id != b->build_id || a->kind != b->kind ||
	    a->address_kind != b->address_kind || a->process != b->process)
		return false;
	return a->build_id ||
	       (a->inode == b->inode && a->mtime_ns == b->mtime_ns && a->size == b->size);
}

/* Of what is_same_module() compares. */
static uint32_t hash_module(const struct profile_module *module)
{
	uint64_t build =
		module->build_id ?: hash_pair(module->inode, module->mtime_ns + module->size);
	uint64_t kinds = (uint64_t)module->kind << 32 | module->address_kind;
	return hash_pair(hash_pair((uint64_t)module->path << 32 | module->process, kinds), build);
}

static uint32_t find_module(const struct profile *profile, const struct profile_module *module)
{
	hash_index_each(row, &profile->module_index.hashes, hash_module(module))
		if (is_same_module(&profile->modules.items[row], module))
			return row;
	return NO_INDEX;
}

static struct error *intern_module(struct profile *profile, const struct profile_module *module,
				   uint32_t *out)
{
	struct row_index *index = &profile->module_index;
	for (; index->rows_seen < profile->modules.count; index->rows_seen++) {
		const struct profile_module *known = &profile->modules.items[index->rows_seen];
		if (find_module(profile, known) == NO_INDEX &&
		    !hash_index_add(&index->hashes, hash_module(known), index->rows_seen))
			return error_no_memory();
	}
	if ((*out = find_module(profile, module)) == NO_INDEX) {
		*out = profile->modules.count;
		return vec_push(&profile->modules, *module) ? NULL : error_no_memory();
	}
	// A file in which the module had no samples gives no reason.
	struct profile_module *known = &profile->modules.items[*out];
	if (!known->symbol_reason) {
		known->symbol_reason = module->symbol_reason;
		known->symbol_detail = module->symbol_detail;
		known->symbol_advice = module->symbol_advice;
	}
	return NULL;
}

/* Two files can disagree about one address: only one had the debug file, the kernel lay elsewhere,
 * or an import had no true addresses. Each then keeps its own frame. */
static struct error *intern_frame(struct profile *profile, struct profile_frame frame,
				  uint32_t *out)
{
	bool may_borrow =
		profile->modules.items[frame.module].address_kind != PROFILE_ADDRESS_RUNTIME;
	for (uint32_t spare = hash_pair(frame.generation, frame.location);;
	     frame.generation = spare++) {
		uint32_t count = profile->frames.count;
		TRY(profile_intern_frame(profile, frame.module, frame.address, frame.generation,
					 frame.origin, out));
		struct profile_frame *known = &profile->frames.items[*out];
		bool adds_loops = known->location == frame.location && !known->work && frame.work;
		if (*out == count || (may_borrow && known->location == NO_INDEX) || adds_loops)
			*known = frame;
		if (known->location == frame.location || (may_borrow && frame.location == NO_INDEX))
			return NULL;
	}
}

static struct error *add_row(struct profile *profile, enum table_id id, const union any_row *row,
			     uint32_t *out)
{
	switch (id) {
	case TABLE_MODULES:
		return intern_module(profile, &row->module, out);
	case TABLE_FUNCTIONS:
		return profile_intern_function(profile, &row->function, out);
	case TABLE_LOCATIONS:
		return profile_intern_location(profile, &row->location, out);
	case TABLE_FRAMES:
		return intern_frame(profile, row->frame, out);
	case TABLE_EVENTS:
		if ((*out = find_event(profile, &row->event)) != NO_INDEX)
			return NULL;
		if (profile->events.count >= PROFILE_MAX_EVENTS)
			return error_new(ERROR_LIMIT, "more than %d events", PROFILE_MAX_EVENTS);
		break;
	default:
		TRY(parts_join_row(profile, id, row, out));
		if (*out != NO_INDEX)
			return NULL;
	}
	struct any_table *table = profile_table(profile, id);
	*out = table->count;
	return table_append(table, id, row) ? NULL : error_no_memory();
}

static struct error *merge_table(struct profile *into, const struct profile *from, enum table_id id,
				 const struct profile_renumbering *renumbering)
{
	const struct table_schema *schema = &table_schemas[id];
	const struct any_table *table = profile_table(from, id);
	for (uint32_t number = 0; number < table->count; number++) {
		union any_row row;
		memcpy(&row, table_row(table, id, number), schema->row_size);
		for (size_t i = 0; i < schema->column_count; i++) {
			const struct column *column = &schema->columns[i];
			enum table_id target = column->target;
			uint64_t value = column_get(column, &row);
			if (target && value != NO_INDEX)
				column_set(column, &row, renumbering->rows[target][value]);
		}
		TRY(add_row(into, id, &row, &renumbering->rows[id][number]));
	}
	return NULL;
}

/* Most rows of most profiles are stacks. */
static struct error *merge_stacks(struct profile *into, const struct profile *from,
				  const struct profile_renumbering *renumbering)
{
	uint32_t *stacks = renumbering->rows[TABLE_STACKS];
	const uint32_t *frames = renumbering->rows[TABLE_FRAMES];
	for (uint32_t i = 0; i < from->stacks.count; i++) {
		struct profile_stack stack = from->stacks.items[i];
		TRY(stack.parent == NO_INDEX
			    ? profile_intern_root(into, stack.end, &stacks[i])
			    : profile_intern_call(into, stacks[stack.parent], frames[stack.frame],
						  &stacks[i]));
	}
	return NULL;
}

struct error *profile_merge_tables(struct profile *into, const struct profile *from,
				   struct profile_renumbering *out)
{
	for (enum table_id id = TABLE_STRINGS; id < TABLE_END; id = table_next_numbered(id)) {
		out->rows[id] = calloc(profile_table(from, id)->count + 1ULL, sizeof(uint32_t));
		if (!out->rows[id])
			return error_no_memory();
	}
	for (uint32_t i = 0; i < from->strings.count; i++)
		TRY(profile_intern_string(into, profile_text(from, i),
					  &out->rows[TABLE_STRINGS][i]));
	for (NUMBERED_TABLES(id))
		TRY(id == TABLE_STACKS ? merge_stacks(into, from, out)
				       : merge_table(into, from, id, out));
	return NULL;
}
