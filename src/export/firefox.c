#include "export/firefox.h"

#include "analysis/memory/resident.h"
#include "base/containers/huge_pages.h"
#include "base/progress.h"
#include "base/text/digits.h"
#include "base/text/escape.h"
#include "base/text/json.h"
#include "base/text/text.h"
#include "export/common/nominal.h"
#include "export/common/output.h"
#include "export/common/timelines.h"

/* Long waits could ask for any number of rows. Past this many more than there are samples, the
 * interval grows instead. */
enum { MOST_ADDED_ROWS = 4000000 };

enum { MOST_COUNTERS = 256 };

enum { LONGEST_ROW = 4 * DIGITS_MAX };

enum category { CATEGORY_OTHER, CATEGORY_USER, CATEGORY_KERNEL, CATEGORY_JIT, CATEGORY_BLOCKED };

static const struct {
	const char *name, *color;
} categories[] = {
	[CATEGORY_OTHER] = {"Other", "grey"},	       [CATEGORY_USER] = {"User", "yellow"},
	[CATEGORY_KERNEL] = {"Kernel", "orange"},      [CATEGORY_JIT] = {"JIT", "green"},
	[CATEGORY_BLOCKED] = {"Blocked", "lightblue"},
};

/* Each thread has tables of its own, with rows for only the nodes and groups that it uses. */
struct gecko {
	struct json json;
	struct output rows; // of the two large tables
	struct timelines timelines;
	uint64_t period;
	VEC(uint32_t) groups; // by row of the frame table
	uint32_t *frame_rows; // by group: its row plus 1, or 0
	/* Stack rows are counted on from thread to thread, so that a node's number from an earlier
	 * one need not be cleared. This thread's rows are those from `first_stack` on. */
	uint32_t *stack_numbers; // by node
	uint32_t first_stack, next_stack;
	VEC(uint32_t) path;
};

static void gecko_fini(struct gecko *out)
{
	output_fini(&out->rows);
	timelines_fini(&out->timelines);
	vec_fini(&out->groups);
	free(out->frame_rows);
	free(out->stack_numbers);
	vec_fini(&out->path);
}

static void forget_rows(struct gecko *out)
{
	vec_each(group, &out->groups)
		out->frame_rows[*group] = 0;
	out->groups.count = 0;
	uint32_t nodes = out->timelines.tree.nodes.count;
	if (out->next_stack > UINT32_MAX - nodes) {
		memset(out->stack_numbers, 0, nodes * sizeof(*out->stack_numbers));
		out->next_stack = 1;
	}
	out->first_stack = out->next_stack;
}

/* `columns` ends with NULL. */
static void begin_table(struct json *json, const char *name, const char *const *columns)
{
	json_break_line(json);
	json_begin_object(json, name);
	json_begin_object(json, "schema");
	for (size_t i = 0; columns[i]; i++)
		json_unsigned(json, columns[i], i);
	json_end_object(json);
	json_begin_array(json, "data");
}

static void end_table(struct json *json)
{
	json_end_array(json);
	json_end_object(json);
}

/* The samples and the stacks are nearly all of the file, so their rows are put together by hand.
 * Each begins with a node's stack row. Returns where the rest goes, or NULL without memory. */
static inline uint8_t *begin_row(struct gecko *out, uint32_t node)
{
	uint8_t *at = buffer_room(&out->rows.text, LONGEST_ROW);
	if (!at)
		return NULL;
	*at = ',';
	at += out->json.after_value;
	out->json.after_value = true;
	*at++ = '[';
	at = node == CALL_TREE_ROOT
		     ? mempcpy(at, "null", 4)
		     : digits_put(at, out->stack_numbers[node] - out->first_stack, 1);
	*at++ = ',';
	return at;
}

static void end_row(struct gecko *out, uint8_t *at)
{
	*at++ = ']';
	out->rows.text.size = at - out->rows.text.data;
}

/* A caller's row must come before its callee's. */
static struct error *write_stack(struct gecko *out, uint32_t node)
{
	const struct call_node *nodes = out->timelines.tree.nodes.items;
	for (; node != CALL_TREE_ROOT && out->stack_numbers[node] < out->first_stack;
	     node = nodes[node].parent)
		if (!vec_push(&out->path, node))
			return error_no_memory();
	while (out->path.count) {
		node = out->path.items[--out->path.count];
		uint32_t *frame_row = &out->frame_rows[nodes[node].group];
		if (!*frame_row && !vec_push(&out->groups, nodes[node].group))
			return error_no_memory();
		*frame_row = *frame_row ?: out->groups.count;
		out->stack_numbers[node] = out->next_stack++;
		uint8_t *at = begin_row(out, nodes[node].parent);
		if (!at)
			return error_no_memory();
		end_row(out, digits_put(at, *frame_row - 1, 1));
	}
	return output_pass_on(&out->rows);
}

static struct error *write_stacks(struct gecko *out, const struct timeline *timeline)
{
	const struct call_node *nodes = out->timelines.tree.nodes.items;
	begin_table(&out->json, "stackTable", (const char *[]){"prefix", "frame", NULL});
	for (struct timeline_walk walk = timeline_walk(timeline); timeline_next(&walk);) {
		for (uint32_t i = 0; i < walk.count; i++) {
			uint32_t node = walk.samples[i].node;
			prefetch(&out->stack_numbers[node]);
			prefetch(&nodes[node]);
		}
		for (uint32_t i = 0; i < walk.count; i++)
			TRY(write_stack(out, walk.samples[i].node));
	}
	TRY(output_flush(&out->rows));
	end_table(&out->json);
	return NULL;
}

/* Where a thread's rows have come to. */
struct resampling {
	uint64_t carried; // what was left of the last sample's weight, so that none is lost
	uint64_t time;
};

static struct error *write_sample(struct gecko *out, struct timed_node sample,
				  struct resampling *so_far)
{
	uint64_t step = view_is_timed(out->timelines.view) ? out->period : 0;
	uint64_t rows = sample.weight / out->period, rest = sample.weight % out->period;
	if (rest >= out->period - so_far->carried) {
		rows++;
		so_far->carried -= out->period;
	}
	so_far->carried += rest;
	while (rows--) {
		so_far->time = MAX(so_far->time, sample.time - MIN(rows * step, sample.time));
		uint8_t *at = begin_row(out, sample.node);
		if (!at)
			return error_no_memory();
		at = digits_put(at, so_far->time / NS_PER_MS, 1);
		*at++ = '.';
		at = digits_put(at, so_far->time % NS_PER_MS / NS_PER_US, 3);
		end_row(out, mempcpy(at, ",0", 2));
		TRY(output_pass_on(&out->rows));
	}
	return NULL;
}

static struct error *write_samples(struct gecko *out, const struct timeline *timeline)
{
	struct resampling resampling = {.carried = out->period / 2};
	begin_table(&out->json, "samples",
		    (const char *[]){"stack", "time", "responsiveness", NULL});
	for (struct timeline_walk walk = timeline_walk(timeline); timeline_next(&walk);) {
		for (uint32_t i = 0; i < walk.count; i++)
			prefetch(&out->stack_numbers[walk.samples[i].node]);
		for (uint32_t i = 0; i < walk.count; i++)
			TRY(write_sample(out, walk.samples[i], &resampling));
	}
	TRY(output_flush(&out->rows));
	end_table(&out->json);
	return NULL;
}

static enum category category_of(const struct profile *profile, const struct group *group)
{
	if (group->kind == GROUP_GAP || group_is_state(group, PROFILE_STATE_NOT_SAMPLED))
		return CATEGORY_OTHER;
	if (group->kind == GROUP_STATE)
		return group_is_wait(group) ? CATEGORY_BLOCKED : CATEGORY_KERNEL;
	uint32_t kind = profile->modules.items[profile->functions.items[group->row].module].kind;
	if (kind == PROFILE_MODULE_KERNEL)
		return CATEGORY_KERNEL;
	return kind == PROFILE_MODULE_ANONYMOUS ? CATEGORY_JIT : CATEGORY_USER;
}

/* A frame's string has the frame's own number. */
static void write_frames(struct gecko *out)
{
	struct json *json = &out->json;
	begin_table(json, "frameTable",
		    (const char *[]){"location", "relevantForJS", "innerWindowID", "implementation",
				     "optimizations", "line", "column", "category", "subcategory",
				     NULL});
	vec_each(member, &out->groups) {
		const struct group *group = &out->timelines.tree.groups.list.items[*member];
		json_begin_array(json, NULL);
		json_unsigned(json, NULL, member - out->groups.items);
		json_bool(json, NULL, false);
		json_unsigned(json, NULL, 0);
		for (int unused_column = 0; unused_column < 4; unused_column++)
			json_null(json, NULL);
		json_unsigned(json, NULL, category_of(out->timelines.view->profile, group));
		json_unsigned(json, NULL, 0);
		json_end_array(json);
	}
	end_table(json);
}

/* "FUNCTION (in MODULE)" is split again by the viewer, if the module has no closing bracket and
 * neither has a line break. A bare name it might take for a script's URL. */
static struct error *write_strings(struct gecko *out)
{
	SCOPED(buffer_fini) struct buffer text = {0};
	json_break_line(&out->json);
	json_begin_array(&out->json, "stringTable");
	vec_each(member, &out->groups) {
		const struct group *group = &out->timelines.tree.groups.list.items[*member];
		text.size = 0;
		bool looks_like_address = text_starts_with(group->name, "0x");
		buffer_put_text(&text, looks_like_address ? "\\x30" : "");
		escape_printable(&text, group->name + looks_like_address);
		buffer_put_text(&text, " (in ");
		size_t module = text.size;
		escape_printable(&text, group->module ?: "[unknown]");
		for (uint8_t *at = text.data + module; !text.failed && at < text.data + text.size;
		     at++)
			*at = *at == '(' ? '[' : *at == ')' ? ']' : *at;
		buffer_put_u8(&text, ')');
		json_string(&out->json, NULL, buffer_text(&text));
	}
	json_end_array(&out->json);
	return text.failed ? error_no_memory() : NULL;
}

static struct error *write_track(struct gecko *out, const char *title,
				 const struct profile_process *process, uint32_t tid,
				 const struct timeline *timeline)
{
	const struct profile *profile = out->timelines.view->profile;
	struct json *json = &out->json;
	json_break_line(json);
	json_begin_object(json, NULL);
	json_string(json, "name", title);
	json_string(json, "processName", profile_text(profile, process->name));
	json_string(json, "processType", "default");
	json_unsigned(json, "pid", process->pid);
	json_unsigned(json, "tid", tid);
	json_unsigned(json, "registerTime", 0);
	json_null(json, "unregisterTime");
	begin_table(json, "markers",
		    (const char *[]){"name", "startTime", "endTime", "phase", "category", "data",
				     NULL});
	end_table(json);
	forget_rows(out);
	TRY(write_stacks(out, timeline));
	TRY(write_samples(out, timeline));
	write_frames(out);
	TRY(write_strings(out));
	json_end_object(json);
	return NULL;
}

static struct error *write_thread(struct gecko *out, uint32_t row)
{
	const struct profile *profile = out->timelines.view->profile;
	const struct profile_thread *thread = &profile->threads.items[row];
	AUTO(free) char *title = timelines_thread_title(&out->timelines, row);
	return title ? write_track(out, title, &profile->processes.items[thread->process],
				   thread->tid, &out->timelines.threads.items[row])
		     : error_no_memory();
}

static void write_empty_array(struct json *json, const char *key)
{
	json_begin_array(json, key);
	json_end_array(json);
}

static void write_meta(struct gecko *out)
{
	const struct view *view = out->timelines.view;
	const struct profile_run *run = &view->profile->runs.items[0];
	struct json *json = &out->json;
	json_begin_object(json, "meta");
	json_unsigned(json, "version", 24);
	json_number(json, "interval", view_is_timed(view) ? (double)out->period / NS_PER_MS : 1);
	json_unsigned(json, "startTime", run->start_unix_ns / NS_PER_MS);
	json_null(json, "shutdownTime");
	json_string(json, "product",
		    run->command ? profile_text(view->profile, run->command) : view->title ?: "");
	json_unsigned(json, "processType", 0);
	json_unsigned(json, "stackwalk", 1);
	json_unsigned(json, "debug", 0);
	json_unsigned(json, "gcpoison", 0);
	json_unsigned(json, "asyncstack", 1);
	json_bool(json, "presymbolicated", true);
	write_empty_array(json, "markerSchema");
	json_begin_array(json, "categories");
	for (size_t i = 0; i < COUNT_OF(categories); i++) {
		json_begin_object(json, NULL);
		json_string(json, "name", categories[i].name);
		json_string(json, "color", categories[i].color);
		json_begin_array(json, "subcategories");
		json_string(json, NULL, "Other");
		json_end_array(json);
		json_end_object(json);
	}
	json_end_array(json);
	json_end_object(json);
}

/* The viewer joins a counter's rows by lines, and each row has the change since the last. */
static void write_counter(struct json *json, const struct resident_curve *curve)
{
	json_begin_object(json, NULL);
	json_string(json, "name", "resident");
	json_string(json, "category", "Memory");
	json_string(json, "description", "Resident size");
	json_begin_array(json, "sample_groups");
	json_begin_object(json, NULL);
	json_unsigned(json, "id", 0);
	begin_table(json, "samples", (const char *[]){"time", "number", "count", NULL});
	double bytes = 0;
	// The first row counts as the zero line.
	for (uint32_t row = 0; row <= curve->steps.count; row++) {
		const struct resident_step *step = &curve->steps.items[row ? row - 1 : 0];
		double now = row ? (double)step->bytes : 0;
		json_begin_array(json, NULL);
		json_number(json, NULL, (double)step->time / NS_PER_MS);
		json_unsigned(json, NULL, 0);
		json_number(json, NULL, now - bytes);
		json_end_array(json);
		bytes = now;
	}
	end_table(json);
	json_end_object(json);
	json_end_array(json);
	json_end_object(json);
}

/* The viewer gives counters to the process of a thread named "GeckoMain", so each size is in a
 * profile of its own with an empty one. */
static struct error *write_sizes(struct gecko *out)
{
	const struct view *view = out->timelines.view;
	struct json *json = &out->json;
	SCOPED(resident_fini) struct resident resident = {0};
	SCOPED(resident_curves_fini) resident_curves curves = {0};
	TRY(resident_init(&resident, view));
	TRY(resident_curves_init(&curves, &resident, view, MOST_COUNTERS));
	json_begin_array(json, "processes");
	vec_each(curve, &curves) {
		json_begin_object(json, NULL);
		write_meta(out);
		write_empty_array(json, "libs");
		write_empty_array(json, "processes");
		write_empty_array(json, "pausedRanges");
		json_begin_array(json, "threads");
		TRY(write_track(out, "GeckoMain", &view->profile->processes.items[curve->process],
				0, &(struct timeline){0}));
		json_end_array(json);
		json_begin_array(json, "counters");
		write_counter(json, curve);
		json_end_array(json);
		json_end_object(json);
	}
	json_end_array(json);
	return NULL;
}

static uint64_t choose_period(const struct timelines *timelines)
{
	uint64_t most_rows = MOST_ADDED_ROWS;
	vec_each(timeline, &timelines->threads)
		most_rows += timeline->count;
	return MAX(nominal_period(timelines->view), timelines->weight / most_rows);
}

struct error *firefox_write(struct loaded *loaded, FILE *stream)
{
	SCOPED(gecko_fini)
	struct gecko out = {
		.json = {.stream = stream}, .rows = {.stream = stream}, .next_stack = 1};
	TRY(timelines_init(&out.timelines, loaded));
	const struct call_tree *tree = &out.timelines.tree;
	out.stack_numbers = huge_pages_calloc(tree->nodes.count, sizeof(uint32_t));
	out.frame_rows = huge_pages_calloc(tree->groups.list.count, sizeof(uint32_t));
	if (!out.stack_numbers || !out.frame_rows)
		return error_no_memory();
	out.period = choose_period(&out.timelines);

	json_begin_object(&out.json, NULL);
	write_meta(&out);
	write_empty_array(&out.json, "libs");
	TRY(write_sizes(&out));
	write_empty_array(&out.json, "pausedRanges");
	json_begin_array(&out.json, "threads");
	for (uint32_t row = 0; row < out.timelines.threads.count; row++) {
		progress_post("writing threads", row, out.timelines.threads.count);
		if (out.timelines.threads.items[row].count)
			TRY(write_thread(&out, row));
	}
	json_end_array(&out.json);
	json_end_object(&out.json);
	json_finish(&out.json);
	return NULL;
}
