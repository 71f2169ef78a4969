#include "export/pprof.h"

#include "analysis/memory/resident.h"
#include "base/containers/huge_pages.h"
#include "base/containers/id_map.h"
#include "base/containers/sort.h"
#include "base/io/protobuf.h"
#include "base/progress.h"
#include "base/text/escape.h"
#include "base/text/text.h"
#include "export/common/gzip.h"
#include "import/pprof_schema.h"

/* Output past this size goes out as several gzip members, which bounds memory. Some readers stop
 * after the first, so it is more than nearly any profile needs. */
enum { LARGEST_WHOLE = 32 << 20 };

enum { FETCHED_TOTALS = 128 };

/* Fields may come in any order, so strings, mappings and functions are written when first needed.
 * A location's id is its frame's row plus 1, and those of the gaps follow. */
struct pprof {
	const struct view *view;
	const struct profile *profile;
	FILE *stream;
	bool is_split;
	struct buffer out, text, location;
	VEC(uint32_t) string_ids;   // by profile_string; 0 until it is written
	VEC(uint32_t) mapping_ids;  // likewise by module
	struct id_map gap_ids;	    // locations, by enum stack_end
	struct id_map function_ids; // by function and file
	uint32_t string_count, mapping_count, function_count;
	VEC(struct buffer) labels; // by thread
};

static void pprof_fini(struct pprof *pprof)
{
	buffer_fini(&pprof->out);
	buffer_fini(&pprof->text);
	buffer_fini(&pprof->location);
	vec_fini(&pprof->string_ids);
	vec_fini(&pprof->mapping_ids);
	id_map_fini(&pprof->gap_ids);
	id_map_fini(&pprof->function_ids);
	vec_each(labels, &pprof->labels)
		buffer_fini(labels);
	vec_fini(&pprof->labels);
}

static struct error *flush(struct pprof *pprof)
{
	struct bytes plain = {pprof->out.data, pprof->out.size};
	pprof->out.size = 0;
	return pprof->out.failed ? error_no_memory()
				 : gzip_write(plain, pprof->is_split, pprof->stream);
}

static struct error *pass_on(struct pprof *pprof)
{
	if (pprof->out.size < LARGEST_WHOLE)
		return NULL;
	pprof->is_split = true;
	return flush(pprof);
}

/* Strings must be UTF-8, and pprof prints them to a terminal as they are. */
static uint32_t add_string(struct pprof *pprof, const char *text)
{
	escape_printable(&pprof->text, text);
	protobuf_put_part(&pprof->out, PPROF_STRING, &pprof->text);
	return pprof->string_count++;
}

static uint32_t string_id(struct pprof *pprof, profile_string string)
{
	uint32_t *id = &pprof->string_ids.items[string];
	if (string && !*id)
		*id = add_string(pprof, profile_text(pprof->profile, string));
	return *id;
}

/* Appends to `out` a message whose fields 1 to `count` are these numbers. */
static void put_numbers(struct buffer *out, uint32_t field, const uint64_t *numbers, size_t count)
{
	// Ten fields of eleven bytes still leave the length one byte.
	protobuf_put_head(out, field, 0);
	size_t start = out->size;
	for (size_t i = 0; i < count; i++)
		protobuf_put_number(out, i + 1, numbers[i]);
	if (!out->failed)
		out->data[start - 1] = out->size - start;
}

#define PUT_NUMBERS(out, field, ...)                                   \
	({                                                             \
		uint64_t numbers_[] = {__VA_ARGS__};                   \
		put_numbers(out, field, numbers_, COUNT_OF(numbers_)); \
	})

/* A mapping of the whole address space tells pprof that addresses are those of the file as linked.
 * The four flags keep it from looking up symbols again. */
static uint32_t mapping_id(struct pprof *pprof, uint32_t row)
{
	const struct profile_module *module = &pprof->profile->modules.items[row];
	uint32_t *id = &pprof->mapping_ids.items[row];
	if (*id || module->kind == PROFILE_MODULE_STATE)
		return *id;
	*id = ++pprof->mapping_count;
	uint32_t path = string_id(pprof, module->path);
	uint32_t build_id = string_id(pprof, module->build_id);
	uint64_t limit =
		module->address_kind == PROFILE_ADDRESS_FILE_OFFSET ? INT64_MAX : UINT64_MAX;
	PUT_NUMBERS(&pprof->out, PPROF_MAPPING, *id, 0, limit, 0, path, build_id, true, true, true,
		    true);
	return *id;
}

/* pprof has the file in the function, where we have it in each location. */
static uint32_t function_id(struct pprof *pprof, const struct profile_location *location)
{
	const struct profile_function *function =
		&pprof->profile->functions.items[location->function];
	profile_string file = location->file ?: function->file;
	uint64_t key = (uint64_t)location->function << 32 | file;
	uint32_t id = id_map_get(&pprof->function_ids, key);
	if (id != NO_INDEX)
		return id;
	id = ++pprof->function_count;
	pprof->out.failed |= !id_map_set(&pprof->function_ids, key, id);
	uint32_t name = string_id(pprof, function->name) ?: add_string(pprof, "[unnamed]");
	uint32_t linkage_name = string_id(pprof, function->linkage_name);
	uint32_t path = string_id(pprof, file);
	// Where the two names are the same, pprof takes it on itself to shorten them.
	PUT_NUMBERS(&pprof->out, PPROF_FUNCTION, id, name, linkage_name == name ? 0 : linkage_name,
		    path, file == function->file ? function->line : 0);
	return id;
}

static void put_location(struct pprof *pprof, uint32_t row)
{
	const struct profile_frame *frame = &pprof->profile->frames.items[row];
	struct buffer *message = &pprof->location;
	protobuf_put_number(message, PPROF_LOCATION_ID, row + 1);
	protobuf_put_number(message, PPROF_LOCATION_MAPPING, mapping_id(pprof, frame->module));
	protobuf_put_number(message, PPROF_LOCATION_ADDRESS, frame->address);
	uint32_t chain[PROFILE_MAX_CHAIN];
	size_t length = profile_chain(pprof->profile, frame->location, chain);
	for (size_t i = 0; i < length; i++) {
		const struct profile_location *link = &pprof->profile->locations.items[chain[i]];
		PUT_NUMBERS(message, PPROF_LOCATION_LINE, function_id(pprof, link), link->line);
	}
	protobuf_put_part(&pprof->out, PPROF_LOCATION, message);
}

/* Only those of the view's stacks. In the order of the tables, which is much the fastest. */
static struct error *put_locations(struct pprof *pprof)
{
	const struct profile *profile = pprof->profile;
	AUTO(free) bool *has_stack = huge_pages_calloc(profile->stacks.count, sizeof(bool));
	AUTO(free) bool *has_frame = huge_pages_calloc(profile->frames.count, sizeof(bool));
	if (!has_stack || !has_frame)
		return error_no_memory();
	vec_each(total, &profile->totals)
		has_stack[total->activity.stack] = true;
	for (uint32_t row = profile->stacks.count; row--;) {
		struct profile_stack stack = profile->stacks.items[row];
		if (has_stack[row] && stack.parent != NO_INDEX)
			has_stack[stack.parent] = has_frame[stack.frame] = true;
	}
	for (uint32_t row = 0; row < profile->frames.count; row++) {
		TRY(pass_on(pprof));
		if (has_frame[row])
			put_location(pprof, row);
	}
	return NULL;
}

static uint32_t gap_id(struct pprof *pprof, enum stack_end end)
{
	uint32_t id = id_map_get(&pprof->gap_ids, end);
	if (id != NO_INDEX)
		return id;
	id = pprof->profile->frames.count + pprof->gap_ids.entries.count + 1;
	pprof->out.failed |= !id_map_set(&pprof->gap_ids, end, id);
	char name[80] = "[no frames]";
	if (end != STACK_COMPLETE)
		snprintf(name, sizeof(name), "[cut: %s]", stack_end_name(end));
	PUT_NUMBERS(&pprof->out, PPROF_FUNCTION, ++pprof->function_count, add_string(pprof, name));
	protobuf_put_number(&pprof->location, PPROF_LOCATION_ID, id);
	PUT_NUMBERS(&pprof->location, PPROF_LOCATION_LINE, pprof->function_count);
	protobuf_put_part(&pprof->out, PPROF_LOCATION, &pprof->location);
	return id;
}

static void put_location_ids(struct pprof *pprof, struct buffer *ids, uint32_t innermost)
{
	const struct profile_stack *stacks = pprof->profile->stacks.items;
	struct profile_stack stack = stacks[innermost];
	for (; stack.parent != NO_INDEX; stack = stacks[stack.parent])
		buffer_put_uleb(ids, stack.frame + 1);
	if (stack.end != STACK_COMPLETE || !ids->size)
		buffer_put_uleb(ids, gap_id(pprof, stack.end));
}

/* The keys are the strings that follow the empty one. */
static void put_label(struct buffer *labels, enum pprof_label label, uint32_t text)
{
	if (text)
		PUT_NUMBERS(labels, PPROF_SAMPLE_LABEL, label + 1, text);
}

/* As text, because a number label of 0 is dropped. */
static void put_number_label(struct pprof *pprof, struct buffer *labels, enum pprof_label label,
			     uint32_t number)
{
	char text[16];
	snprintf(text, sizeof(text), "%u", number);
	put_label(labels, label, add_string(pprof, text));
}

static const struct buffer *labels_of(struct pprof *pprof, uint32_t row)
{
	struct buffer *labels = &pprof->labels.items[row];
	if (labels->size)
		return labels;
	const struct profile *profile = pprof->profile;
	const struct profile_thread *thread = &profile->threads.items[row];
	const struct profile_process *process = &profile->processes.items[thread->process];
	put_label(labels, PPROF_OF_PROCESS, string_id(pprof, process->name));
	put_label(labels, PPROF_OF_THREAD, string_id(pprof, thread->name));
	put_number_label(pprof, labels, PPROF_OF_PID, process->pid);
	put_number_label(pprof, labels, PPROF_OF_TID, thread->tid);
	if (process->rank != NO_INDEX)
		put_number_label(pprof, labels, PPROF_OF_RANK, process->rank);
	pprof->out.failed |= labels->failed;
	return labels;
}

static void put_sample(struct pprof *pprof, const struct buffer *locations,
		       const struct profile_total *total)
{
	const struct buffer *labels = labels_of(pprof, total->activity.thread);
	struct buffer *out = &pprof->out;
	size_t values = protobuf_varint_size(total->samples) + protobuf_varint_size(total->weight);
	protobuf_put_head(out, PPROF_SAMPLE, locations->size + labels->size + 2 + values);
	buffer_put(out, locations->data, locations->size);
	buffer_put(out, labels->data, labels->size);
	protobuf_put_head(out, PPROF_SAMPLE_VALUES, values);
	buffer_put_uleb(out, total->samples);
	buffer_put_uleb(out, total->weight);
}

/* A walk up one stack waits for memory at each step. Walking many at once brings them into the
 * cache in the time of one. */
static void fetch_stacks(const struct profile *profile, const uint64_t *keys, uint32_t count)
{
	uint32_t rows[FETCHED_TOTALS], left = 0;
	for (uint32_t i = 0; i < count; i++) {
		prefetch(&profile->totals.items[(uint32_t)keys[i]]);
		if (!i || keys[i] >> 32 != keys[i - 1] >> 32)
			rows[left++] = keys[i] >> 32;
	}
	while (left) {
		uint32_t kept = 0;
		for (uint32_t i = 0; i < left; i++) {
			uint32_t parent = profile->stacks.items[rows[i]].parent;
			if (parent != NO_INDEX)
				prefetch(&profile->stacks.items[rows[kept++] = parent]);
		}
		left = kept;
	}
}

/* By stack, so that each is encoded once and compresses well. */
static struct error *put_samples(struct pprof *pprof)
{
	const struct profile *profile = pprof->profile;
	SCOPED(buffer_fini) struct buffer ids = {0};
	SCOPED(buffer_fini) struct buffer locations = {0};
	uint32_t count = profile->totals.count;
	AUTO(free)
	uint64_t *keys = huge_pages_calloc(count, sizeof(*keys)); // a stack, then a total
	for (uint32_t i = 0; keys && i < count; i++)
		keys[i] = (uint64_t)profile->totals.items[i].activity.stack << 32 | i;
	if (!keys || !sort_by_key(keys, count, sizeof(*keys)))
		return error_no_memory();
	for (uint32_t i = 0, stack = NO_INDEX; i < count; i++) {
		if (i % FETCHED_TOTALS == 0) {
			progress_post("writing", i, count);
			fetch_stacks(profile, &keys[i], MIN(count - i, FETCHED_TOTALS));
		}
		const struct profile_total *total = &profile->totals.items[(uint32_t)keys[i]];
		if (total->activity.stack != stack) {
			locations.size = 0;
			put_location_ids(pprof, &ids, stack = total->activity.stack);
			protobuf_put_part(&locations, PPROF_SAMPLE_LOCATIONS, &ids);
			pprof->out.failed |= locations.failed;
		}
		TRY(pass_on(pprof));
		put_sample(pprof, &locations, total);
	}
	return NULL;
}

static const char *type_name(const struct view *view)
{
	const char *name = view_event_name(view);
	if (!view_is_timed(view))
		return text_equal(name, "samples") ? "weight" : name;
	vec_each(run, &view->profile->runs)
		if (run->flags & PROFILE_RUN_WALL)
			return "wall";
	return text_equal(name, "cpu-clock") || text_equal(name, "task-clock") ? "cpu" : name;
}

static void put_head(struct pprof *pprof)
{
	const struct view *view = pprof->view;
	const struct profile_run *run = &pprof->profile->runs.items[0];
	struct buffer *out = &pprof->out;
	add_string(pprof, "");
	for (size_t i = 0; i < COUNT_OF(pprof_label_keys); i++)
		add_string(pprof, pprof_label_keys[i]);
	uint32_t samples = add_string(pprof, "samples"), count = add_string(pprof, "count");
	uint32_t type = add_string(pprof, type_name(view)), unit = count;
	if (view->event.unit != PROFILE_UNIT_EVENTS)
		unit = add_string(pprof, view_is_timed(view) ? "nanoseconds" : "bytes");
	PUT_NUMBERS(out, PPROF_SAMPLE_TYPE, samples, count);
	PUT_NUMBERS(out, PPROF_SAMPLE_TYPE, type, unit);
	PUT_NUMBERS(out, PPROF_PERIOD_TYPE, type, unit);
	protobuf_put_number(out, PPROF_PERIOD, view->event.period);
	protobuf_put_number(out, PPROF_TIME, run->start_unix_ns);
	protobuf_put_number(out, PPROF_DURATION, run->duration_ns);
	protobuf_put_number(out, PPROF_COMMENT, string_id(pprof, run->command));
	if (resident_event_meaning(view))
		protobuf_put_number(out, PPROF_COMMENT,
				    add_string(pprof, resident_event_meaning(view)));
	// The first mapping is taken for the program, and an exec maps that first.
	if (pprof->profile->mappings.count)
		mapping_id(pprof, pprof->profile->mappings.items[0].module);
}

struct error *pprof_write(const struct view *view, FILE *stream)
{
	const struct profile *profile = view->profile;
	SCOPED(pprof_fini)
	struct pprof pprof = {.view = view, .profile = profile, .stream = stream};
	if (!vec_resize(&pprof.mapping_ids, profile->modules.count) ||
	    !vec_resize(&pprof.string_ids, profile->strings.count) ||
	    !vec_resize(&pprof.labels, profile->threads.count))
		return error_no_memory();
	put_head(&pprof);
	TRY(put_locations(&pprof));
	TRY(put_samples(&pprof));
	return flush(&pprof);
}
