#include "formats/firefox.h"

#include "base/buffer_text.h"
#include "base/escape.h"
#include "base/json.h"
#include "base/progress.h"
#include "base/text.h"
#include "formats/nominal.h"
#include "formats/timelines.h"

/* Long waits could ask for any number of rows. Past this many more than there are samples, the
 * interval grows instead. */
enum { MOST_ADDED_ROWS = 4000000 };

enum { BLOCK_SIZE = 32 << 10, LOOK_AHEAD = 16 };

enum category { CATEGORY_OTHER, CATEGORY_USER, CATEGORY_KERNEL, CATEGORY_JIT, CATEGORY_BLOCKED };

static const struct {
	const char *name, *color;
} categories[] = {
	[CATEGORY_OTHER] = {"Other", "grey"},	       [CATEGORY_USER] = {"User", "yellow"},
	[CATEGORY_KERNEL] = {"Kernel", "orange"},      [CATEGORY_JIT] = {"JIT", "green"},
	[CATEGORY_BLOCKED] = {"Blocked", "lightblue"},
};

/* Each thread has tables of its own, with rows for only the nodes and groups that it uses. */
struct table {
	VEC(uint32_t) members; // by row
	VEC(uint32_t) rows;    // by member: its row plus 1, or 0
};

struct gecko {
	struct json json;
	struct timelines timelines;
	uint64_t period;
	struct table stacks, frames;
	VEC(uint32_t) path;
	struct buffer text;
};

static void table_fini(struct table *table)
{
	vec_fini(&table->members);
	vec_fini(&table->rows);
}

static bool table_add(struct table *table, uint32_t member)
{
	if (table->rows.items[member])
		return true;
	table->rows.items[member] = table->members.count + 1;
	return vec_push(&table->members, member);
}

static void table_clear(struct table *table)
{
	vec_each(member, &table->members)
		table->rows.items[*member] = 0;
	table->members.count = 0;
}

static void gecko_fini(struct gecko *out)
{
	timelines_fini(&out->timelines);
	table_fini(&out->stacks);
	table_fini(&out->frames);
	vec_fini(&out->path);
	buffer_fini(&out->text);
}

/* A caller's row must come before its callee's. */
static struct error *add_stack(struct gecko *out, uint32_t node)
{
	const struct call_node *nodes = out->timelines.tree.nodes.items;
	for (; node != CALL_TREE_ROOT && !out->stacks.rows.items[node]; node = nodes[node].parent)
		if (!vec_push(&out->path, node))
			return error_no_memory();
	while (out->path.count) {
		node = out->path.items[--out->path.count];
		if (!table_add(&out->stacks, node) || !table_add(&out->frames, nodes[node].group))
			return error_no_memory();
	}
	return NULL;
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

/* The samples and the stacks are nearly all of the file. Their rows are put together by hand, each
 * after a comma, and go out in blocks. */
static struct error *flush_rows(struct gecko *out)
{
	if (out->text.failed)
		return error_no_memory();
	size_t first = out->json.after_value ? 0 : 1;
	if (out->text.size)
		fwrite_unlocked(out->text.data + first, 1, out->text.size - first,
				out->json.stream);
	out->json.after_value |= out->text.size > 0;
	out->text.size = 0;
	return NULL;
}

static void put_row_number(struct buffer *text, const struct table *table, uint32_t member)
{
	if (table->rows.items[member])
		buffer_put_decimal(text, table->rows.items[member] - 1);
	else
		buffer_put_text(text, "null");
}

/* Its time is in milliseconds, to the microsecond. */
static void put_sample(struct gecko *out, uint32_t node, uint64_t time)
{
	unsigned us = time % NS_PER_MS / NS_PER_US;
	char rest[] = {'.', '0' + us / 100, '0' + us / 10 % 10, '0' + us % 10, ',', '0', ']'};
	buffer_put_text(&out->text, ",[");
	put_row_number(&out->text, &out->stacks, node);
	buffer_put_u8(&out->text, ',');
	buffer_put_decimal(&out->text, time / NS_PER_MS);
	buffer_put(&out->text, rest, sizeof(rest));
}

/* What is left over of one sample's weight is carried to the next, so that none is lost. */
static struct error *write_samples(struct gecko *out, const struct timeline *timeline)
{
	uint64_t carried = out->period / 2, time = 0;
	uint64_t step = view_is_timed(out->timelines.view) ? out->period : 0;
	begin_table(&out->json, "samples",
		    (const char *[]){"stack", "time", "responsiveness", NULL});
	struct timeline_walk ahead = timeline_walk(timeline);
	for (int i = 0; i < LOOK_AHEAD; i++)
		timeline_next(&ahead);
	for (struct timeline_walk walk = timeline_walk(timeline); timeline_next(&walk);) {
		timeline_next(&ahead);
		__builtin_prefetch(&out->stacks.rows.items[ahead.sample.node]);
		__builtin_prefetch(&out->timelines.tree.nodes.items[ahead.sample.node]);
		uint64_t rows = (carried + walk.sample.weight) / out->period;
		carried += walk.sample.weight - rows * out->period;
		if (rows)
			TRY(add_stack(out, walk.sample.node));
		while (rows--) {
			time = MAX(time, walk.sample.time - MIN(rows * step, walk.sample.time));
			put_sample(out, walk.sample.node, time);
			if (out->text.size > BLOCK_SIZE)
				TRY(flush_rows(out));
		}
	}
	TRY(flush_rows(out));
	end_table(&out->json);
	return NULL;
}

static struct error *write_stacks(struct gecko *out)
{
	const struct call_node *nodes = out->timelines.tree.nodes.items;
	begin_table(&out->json, "stackTable", (const char *[]){"prefix", "frame", NULL});
	vec_each(member, &out->stacks.members) {
		if (vec_last(&out->stacks.members) - member > LOOK_AHEAD) {
			__builtin_prefetch(&nodes[member[LOOK_AHEAD]]);
			__builtin_prefetch(&out->stacks.rows.items[member[LOOK_AHEAD]]);
		}
		buffer_put_text(&out->text, ",[");
		put_row_number(&out->text, &out->stacks, nodes[*member].parent);
		buffer_put_u8(&out->text, ',');
		put_row_number(&out->text, &out->frames, nodes[*member].group);
		buffer_put_u8(&out->text, ']');
		if (out->text.size > BLOCK_SIZE)
			TRY(flush_rows(out));
	}
	TRY(flush_rows(out));
	end_table(&out->json);
	return NULL;
}

static enum category category_of(const struct profile *profile, const struct group *group)
{
	if (group->kind == GROUP_GAP)
		return CATEGORY_OTHER;
	if (group->kind == GROUP_STATE)
		return text_equal(group->module, "[blocked]") ? CATEGORY_BLOCKED : CATEGORY_KERNEL;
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
	vec_each(member, &out->frames.members) {
		const struct group *group = &out->timelines.tree.groups.list.items[*member];
		json_begin_array(json, NULL);
		json_unsigned(json, NULL, member - out->frames.members.items);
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
	vec_each(member, &out->frames.members) {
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

static struct error *write_thread(struct gecko *out, uint32_t row)
{
	const struct profile *profile = out->timelines.view->profile;
	const struct profile_thread *thread = &profile->threads.items[row];
	const struct profile_process *process = &profile->processes.items[thread->process];
	struct json *json = &out->json;
	AUTO(free) char *title = timelines_thread_title(&out->timelines, row);
	if (!title)
		return error_no_memory();
	json_break_line(json);
	json_begin_object(json, NULL);
	json_string(json, "name", title);
	json_string(json, "processName", profile_text(profile, process->name));
	json_string(json, "processType", "default");
	json_unsigned(json, "pid", process->pid);
	json_unsigned(json, "tid", thread->tid);
	json_unsigned(json, "registerTime", 0);
	json_null(json, "unregisterTime");
	begin_table(json, "markers",
		    (const char *[]){"name", "startTime", "endTime", "phase", "category", "data",
				     NULL});
	end_table(json);
	TRY(write_samples(out, &out->timelines.threads.items[row]));
	TRY(write_stacks(out));
	write_frames(out);
	TRY(write_strings(out));
	json_end_object(json);
	table_clear(&out->stacks);
	table_clear(&out->frames);
	return NULL;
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

struct error *firefox_write(struct loaded *loaded, FILE *stream)
{
	SCOPED(gecko_fini) struct gecko out = {{stream}};
	TRY(timelines_init(&out.timelines, loaded));
	const struct call_tree *tree = &out.timelines.tree;
	if (!vec_resize(&out.stacks.rows, tree->nodes.count) ||
	    !vec_resize(&out.frames.rows, tree->groups.list.count))
		return error_no_memory();
	uint64_t most_rows = MOST_ADDED_ROWS, weight = 0;
	vec_each(timeline, &out.timelines.threads)
		weight += MIN(timeline->weight, UINT64_MAX - weight);
	if (loaded_has_timeline(loaded))
		most_rows += tree->totals[CALL_TREE_ROOT].samples;
	out.period = MAX(nominal_period(out.timelines.view), weight / most_rows);

	json_begin_object(&out.json, NULL);
	write_meta(&out);
	write_empty_array(&out.json, "libs");
	write_empty_array(&out.json, "processes");
	write_empty_array(&out.json, "pausedRanges");
	json_begin_array(&out.json, "threads");
	for (uint32_t row = 0; row < out.timelines.threads.count && !ferror(stream); row++) {
		progress_post("writing threads", row, out.timelines.threads.count);
		if (out.timelines.threads.items[row].packed.size)
			TRY(write_thread(&out, row));
	}
	json_end_array(&out.json);
	json_end_object(&out.json);
	json_finish(&out.json);
	return NULL;
}
