/* pprof's protocol buffer. Its fields come in any order and refer to each other by id, so the
 * messages are first indexed, and then decoded as the samples need them. */
#include <inttypes.h>

#include "base/clock.h"
#include "base/io/protobuf.h"
#include "base/progress.h"
#include "import/importers.h"
#include "import/named_stacks.h"
#include "import/pprof_schema.h"

/* No message that we read has a number in a later field, but for the profile itself. */
enum { ROW_FIELDS = 7, PROFILE_FIELDS = 16 };

/* The numbers in a message, by field. */
struct numbers {
	uint64_t of[ROW_FIELDS];
};

/* Rows of one kind, each of which has its id as field 1. */
struct table {
	VEC(struct numbers) rows;
	struct id_map by_id;
};

struct location {
	struct bytes message;
	uint32_t frame; // NO_INDEX until it is made
};

/* One of the values in each sample. */
struct value_column {
	uint64_t scale;
	uint32_t event; // NO_INDEX for the count of samples
};

struct pprof {
	struct named_stacks stacks;
	uint64_t top[PROFILE_FIELDS];
	VEC(struct named_text) strings;
	struct named_text no_string;
	VEC(struct numbers) types;
	struct table mappings, functions;
	VEC(struct location) locations;
	struct id_map location_of_id;
	VEC(struct value_column) columns;
	uint32_t samples_column; // or NO_INDEX
	VEC(uint64_t) values;
	VEC(struct named_call) calls;
	uint64_t bad_samples;
};

static void table_fini(struct table *table)
{
	vec_fini(&table->rows);
	id_map_fini(&table->by_id);
}

static void pprof_fini(struct pprof *pprof)
{
	named_stacks_fini(&pprof->stacks);
	vec_fini(&pprof->strings);
	vec_fini(&pprof->types);
	table_fini(&pprof->mappings);
	vec_fini(&pprof->locations);
	id_map_fini(&pprof->location_of_id);
	table_fini(&pprof->functions);
	vec_fini(&pprof->columns);
	vec_fini(&pprof->values);
	vec_fini(&pprof->calls);
}

/* There is no magic number, but every profile has a sample type, and "" as its first string. */
bool pprof_is(struct bytes file)
{
	bool has_type = false, has_strings = false;
	struct protobuf_field field;
	for (struct cursor c = cursor_over(file); protobuf_next(&c, &field);) {
		if (!field.id || field.id >= 2 * PROFILE_FIELDS ||
		    (field.id == PPROF_STRING && !has_strings && cursor_left(&field.body)))
			return false;
		has_type |= field.id == PPROF_SAMPLE_TYPE;
		has_strings |= field.id == PPROF_STRING;
		if (has_type && has_strings)
			return true;
	}
	return false;
}

static struct numbers numbers_in(struct cursor message)
{
	struct numbers numbers = {0};
	for (struct protobuf_field field; protobuf_next(&message, &field);)
		if (field.id < ROW_FIELDS)
			numbers.of[field.id] = field.number;
	return numbers;
}

static struct named_text *text_at(struct pprof *pprof, uint64_t index)
{
	return index < pprof->strings.count ? &pprof->strings.items[index] : &pprof->no_string;
}

static bool table_add(struct table *table, struct cursor message)
{
	return vec_push(&table->rows, numbers_in(message)) &&
	       id_map_set(&table->by_id, vec_last(&table->rows)->of[1], table->rows.count - 1);
}

static struct numbers table_find(const struct table *table, uint64_t id)
{
	uint32_t row = id_map_get(&table->by_id, id);
	return row < table->rows.count ? table->rows.items[row] : (struct numbers){0};
}

static bool index_field(struct pprof *pprof, const struct protobuf_field *field)
{
	struct bytes body = piece_between(field->body.pos, field->body.end);
	switch (field->id) {
	case PPROF_SAMPLE_TYPE:
		return vec_push(&pprof->types, numbers_in(field->body));
	case PPROF_MAPPING:
		return table_add(&pprof->mappings, field->body);
	case PPROF_LOCATION:
		return id_map_set(&pprof->location_of_id,
				  numbers_in(field->body).of[PPROF_LOCATION_ID],
				  pprof->locations.count) &&
		       vec_push(&pprof->locations, (struct location){body, NO_INDEX});
	case PPROF_FUNCTION:
		return table_add(&pprof->functions, field->body);
	case PPROF_STRING:
		return vec_push(&pprof->strings, (struct named_text){.bytes = body});
	default:
		if (field->id < PROFILE_FIELDS)
			pprof->top[field->id] = field->number;
		return true;
	}
}

static struct error *index_fields(struct pprof *pprof)
{
	struct import *import = pprof->stacks.import;
	struct cursor c = cursor_over(import->file);
	size_t offset = 0;
	for (struct protobuf_field field; protobuf_next(&c, &field); offset = cursor_offset(&c)) {
		if (!index_field(pprof, &field))
			return error_no_memory();
		if (field.id == PPROF_SAMPLE || field.id > PPROF_STRING)
			continue;
		// A row, its place in an index, and their room to grow.
		pprof->stacks.own_memory += 2 * sizeof(struct numbers);
		TRY(import_check_memory(import, pprof->stacks.own_memory));
	}
	return c.failed ? import_warn(import, "damaged", "all before that is used",
				      "the pprof field at offset %zu is damaged or cut short",
				      offset)
			: NULL;
}

static struct error *add_event(struct pprof *pprof, uint32_t column)
{
	static const struct {
		const char *name;
		uint64_t scale;
	} times[] = {{"nanoseconds", 1},
		     {"microseconds", NS_PER_US},
		     {"milliseconds", NS_PER_MS},
		     {"seconds", NS_PER_SECOND}};
	struct import *import = pprof->stacks.import;
	const struct numbers *type = &pprof->types.items[column];
	struct bytes name = text_at(pprof, type->of[PPROF_TYPE_NAME])->bytes;
	struct bytes unit_name = text_at(pprof, type->of[PPROF_TYPE_UNIT])->bytes;
	enum profile_unit unit =
		piece_is(unit_name, "bytes") ? PROFILE_UNIT_BYTES : PROFILE_UNIT_EVENTS;
	pprof->columns.items[column] = (struct value_column){1, import->profile->events.count};
	for (size_t i = 0; i < COUNT_OF(times); i++) {
		if (piece_is(unit_name, times[i].name)) {
			unit = PROFILE_UNIT_NANOSECONDS;
			pprof->columns.items[column].scale = times[i].scale;
		}
	}
	// Under our name for it, the profile can be compared and merged with our own.
	bool is_ours = unit == PROFILE_UNIT_NANOSECONDS &&
		       (piece_is(name, "cpu") || piece_is(name, "wall"));
	return import_add_event(import, is_ours ? text_bytes("cpu-clock") : name, unit);
}

/* Views show the first event, and pprof the last type unless the profile names another. */
static struct error *add_events(struct pprof *pprof)
{
	uint32_t count = pprof->types.count, shown = count - 1;
	if (!count)
		return error_new(ERROR_DAMAGED, "it has no sample type");
	if (!vec_resize(&pprof->columns, count))
		return error_no_memory();
	for (uint32_t i = 0; i < count; i++)
		if (pprof->types.items[i].of[PPROF_TYPE_NAME] == pprof->top[PPROF_DEFAULT_TYPE])
			shown = i;
	TRY(add_event(pprof, shown));
	pprof->samples_column = NO_INDEX;
	for (uint32_t i = 0; i < count; i++) {
		bool is_count =
			pprof->samples_column == NO_INDEX &&
			piece_is(text_at(pprof, pprof->types.items[i].of[PPROF_TYPE_NAME])->bytes,
				 "samples");
		pprof->samples_column = is_count ? i : pprof->samples_column;
		if (i != shown && is_count)
			pprof->columns.items[i].event = NO_INDEX;
		else if (i != shown)
			TRY(add_event(pprof, i));
	}
	if (pprof->samples_column == NO_INDEX)
		pprof->stacks.import->profile->runs.items[0].flags |= PROFILE_RUN_WEIGHTS_ONLY;
	return NULL;
}

/* Makes the address the module's own. */
static struct error *find_module(struct pprof *pprof, uint64_t id, uint64_t *address, uint32_t *out)
{
	struct numbers mapping = table_find(&pprof->mappings, id);
	TRY(named_module(&pprof->stacks, text_at(pprof, mapping.of[PPROF_MAPPING_PATH]),
			 text_at(pprof, mapping.of[PPROF_MAPPING_BUILD_ID]), out));
	struct profile_module *module = &pprof->stacks.import->profile->modules.items[*out];
	uint64_t start = mapping.of[PPROF_MAPPING_START], limit = mapping.of[PPROF_MAPPING_LIMIT];
	if (module->kind > PROFILE_MODULE_VDSO)
		return NULL;
	bool is_as_linked = !start && (!limit || limit == UINT64_MAX);
	module->address_kind = is_as_linked ? PROFILE_ADDRESS_ELF : PROFILE_ADDRESS_FILE_OFFSET;
	if (*address)
		*address += mapping.of[PPROF_MAPPING_OFFSET] - start;
	return NULL;
}

/* A location without lines gets no calls, and so is looked up like any frame of ours. */
static struct error *make_frame(struct pprof *pprof, struct location *location)
{
	struct cursor message = cursor_over(location->message);
	struct numbers numbers = numbers_in(message);
	pprof->calls.count = 0;
	for (struct protobuf_field field; protobuf_next(&message, &field);) {
		if (field.id != PPROF_LOCATION_LINE || pprof->calls.count > PROFILE_MAX_CHAIN)
			continue;
		struct numbers line = numbers_in(field.body);
		struct numbers function =
			table_find(&pprof->functions, line.of[PPROF_LINE_FUNCTION]);
		uint64_t linkage_name = function.of[PPROF_FUNCTION_LINKAGE_NAME];
		uint64_t name = function.of[PPROF_FUNCTION_NAME] ?: linkage_name;
		struct named_call call = {
			.name = text_at(pprof, name),
			.linkage_name = text_at(pprof, linkage_name == name ? 0 : linkage_name),
			.file = text_at(pprof, function.of[PPROF_FUNCTION_FILE]),
			.declared_line = function.of[PPROF_FUNCTION_LINE],
			.line = line.of[PPROF_LINE_NUMBER],
		};
		if (!vec_push(&pprof->calls, call))
			return error_no_memory();
	}
	uint64_t address = numbers.of[PPROF_LOCATION_ADDRESS];
	uint32_t module;
	TRY(find_module(pprof, numbers.of[PPROF_LOCATION_MAPPING], &address, &module));
	return named_frame(&pprof->stacks, module, address, pprof->calls.items, pprof->calls.count,
			   &location->frame);
}

static struct error *push_frames(struct pprof *pprof, struct cursor ids, bool *is_sound)
{
	while (cursor_left(&ids)) {
		uint32_t row = id_map_get(&pprof->location_of_id, cursor_uleb(&ids));
		if (row >= pprof->locations.count) {
			*is_sound = false;
			break;
		}
		struct location *location = &pprof->locations.items[row];
		if (location->frame == NO_INDEX)
			TRY(make_frame(pprof, location));
		TRY(named_push(&pprof->stacks, location->frame));
	}
	return NULL;
}

static void read_label(struct pprof *pprof, struct cursor message, struct named_thread *thread)
{
	struct numbers label = numbers_in(message);
	struct bytes key = text_at(pprof, label.of[PPROF_LABEL_KEY])->bytes;
	struct named_text *text = text_at(pprof, label.of[PPROF_LABEL_TEXT]);
	uint64_t number = label.of[PPROF_LABEL_NUMBER];
	if (piece_is(key, pprof_label_keys[PPROF_OF_PROCESS]))
		thread->process_name = text;
	else if (piece_is(key, pprof_label_keys[PPROF_OF_THREAD]))
		thread->name = text;
	else if (text->bytes.size && !piece_to_number(text->bytes, &number))
		return;
	else if (piece_is(key, pprof_label_keys[PPROF_OF_PID]))
		thread->pid = number;
	else if (piece_is(key, pprof_label_keys[PPROF_OF_TID]))
		thread->tid = number;
	else if (piece_is(key, pprof_label_keys[PPROF_OF_RANK]))
		thread->rank = number;
}

/* It keeps one value too many at most, which is enough to tell. */
static struct error *read_values(struct pprof *pprof, struct cursor list)
{
	while (cursor_left(&list) && pprof->values.count <= pprof->columns.count) {
		uint64_t value = cursor_uleb(&list);
		if (value > INT64_MAX)
			return error_new(ERROR_UNSUPPORTED,
					 "it has negative values, as a difference does; give "
					 "the two profiles to 'sonde diff'");
		if (!vec_push(&pprof->values, value))
			return error_no_memory();
	}
	return NULL;
}

static struct error *add_totals(struct pprof *pprof, struct named_thread thread)
{
	const uint64_t *values = pprof->values.items;
	struct profile_total total = {
		.samples = pprof->samples_column == NO_INDEX ? 1 : values[pprof->samples_column]};
	TRY(named_thread(&pprof->stacks, thread, &total.activity.thread));
	TRY(named_stack(&pprof->stacks, STACK_COMPLETE, &total.activity));
	for (uint32_t i = 0; i < pprof->columns.count; i++) {
		struct value_column column = pprof->columns.items[i];
		total.activity.event = column.event;
		if (__builtin_mul_overflow(values[i], column.scale, &total.weight))
			return error_new(ERROR_LIMIT,
					 "a time has more nanoseconds than 64 bits hold");
		if (column.event != NO_INDEX && total.weight)
			TRY(named_total(&pprof->stacks, &total));
	}
	return NULL;
}

static struct error *read_sample(struct pprof *pprof, struct cursor message)
{
	struct named_thread thread = {.rank = NO_INDEX};
	bool is_sound = true;
	pprof->values.count = pprof->stacks.frames.count = 0;
	for (struct protobuf_field field; protobuf_next(&message, &field);) {
		if (field.id == PPROF_SAMPLE_LOCATIONS)
			TRY(push_frames(pprof, field.body, &is_sound));
		else if (field.id == PPROF_SAMPLE_VALUES)
			TRY(read_values(pprof, field.body));
		else if (field.id == PPROF_SAMPLE_LABEL)
			read_label(pprof, field.body, &thread);
	}
	if (is_sound && !message.failed && pprof->values.count == pprof->columns.count)
		return add_totals(pprof, thread);
	pprof->bad_samples++;
	return NULL;
}

struct error *pprof_import(struct import *import)
{
	SCOPED(pprof_fini) struct pprof pprof = {.stacks = {.import = import}};
	TRY(index_fields(&pprof));
	TRY(add_events(&pprof));
	import->profile->runs.items[0].start_unix_ns = pprof.top[PPROF_TIME];
	import->profile->runs.items[0].duration_ns = pprof.top[PPROF_DURATION];
	struct protobuf_field field;
	for (struct cursor c = cursor_over(import->file); protobuf_next(&c, &field);) {
		progress_post("importing", cursor_offset(&c), import->file.size);
		if (field.id == PPROF_SAMPLE)
			TRY(read_sample(&pprof, field.body));
	}
	if (pprof.bad_samples)
		TRY(import_warn(import, "damaged", "the rest is used",
				"%" PRIu64 " of its samples lack a location or a value",
				pprof.bad_samples));
	return named_stacks_finish(&pprof.stacks, "pprof file");
}
