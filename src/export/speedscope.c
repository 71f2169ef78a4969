#include "export/speedscope.h"

#include "base/progress.h"
#include "base/text/json.h"
#include "export/common/field.h"
#include "export/common/output.h"
#include "export/common/timelines.h"

/* A comma and a frame's number, ready to copy. */
struct number_text {
	char text[15];
	uint8_t length; // 0 for a function that is on no stack
};

struct speedscope {
	struct json json;
	struct output rows; // of the samples and weights, which are put together by hand
	struct timelines timelines;
	VEC(struct number_text) numbers; // by group
	VEC(uint32_t) path;
};

static void speedscope_fini(struct speedscope *out)
{
	timelines_fini(&out->timelines);
	vec_fini(&out->numbers);
	vec_fini(&out->path);
	output_fini(&out->rows);
}

static struct error *write_frames(struct speedscope *out)
{
	const struct call_tree *tree = &out->timelines.tree;
	struct json *json = &out->json;
	if (!vec_resize(&out->numbers, tree->groups.list.count))
		return error_no_memory();
	for (uint32_t node = CALL_TREE_ROOT + 1; node < tree->nodes.count; node++)
		out->numbers.items[tree->nodes.items[node].group].length = 1;
	json_begin_object(json, "shared");
	json_begin_array(json, "frames");
	uint32_t written = 0;
	vec_each(number, &out->numbers) {
		if (!number->length)
			continue;
		number->length = snprintf(number->text, sizeof(number->text), ",%u", written++);
		const struct group *group = &tree->groups.list.items[number - out->numbers.items];
		json_break_line(json);
		json_begin_object(json, NULL);
		json_string(json, "name", group->name);
		if (group->file || group->module)
			json_string(json, "file", group->file ?: group->module);
		if (group->line)
			json_unsigned(json, "line", group->line);
		json_end_object(json);
	}
	json_end_array(json);
	json_end_object(json);
	return NULL;
}

/* The format repeats each stack in full, so this is nearly all of the output. */
static struct error *write_stack(struct speedscope *out, uint32_t node, bool is_first)
{
	const struct call_node *nodes = out->timelines.tree.nodes.items;
	for (out->path.count = 0; node != CALL_TREE_ROOT; node = nodes[node].parent)
		if (!vec_push(&out->path, nodes[node].group))
			return error_no_memory();
	struct buffer *text = &out->rows.text;
	buffer_put_text(text, is_first ? "\n" : ",\n");
	uint8_t *line = buffer_room(text, out->path.count * sizeof(struct number_text));
	if (!line)
		return error_no_memory();
	uint8_t *at = line;
	for (uint32_t i = out->path.count; i--;) {
		const struct number_text *number = &out->numbers.items[out->path.items[i]];
		memcpy(at, number, sizeof(*number));
		at += number->length;
	}
	*line = '['; // for the first comma; no stack is empty
	text->size += at - line;
	buffer_put_u8(text, ']');
	return output_pass_on(&out->rows);
}

/* Here and among the weights, neighbours with one stack become one sample. */
static struct error *write_stacks(struct speedscope *out, const struct timeline *timeline)
{
	uint32_t previous = NO_INDEX;
	json_begin_array(&out->json, "samples");
	for (struct timeline_walk walk = timeline_walk(timeline); timeline_next(&walk);) {
		for (uint32_t i = 0; i < walk.count; i++)
			prefetch(&out->timelines.tree.nodes.items[walk.samples[i].node]);
		for (uint32_t i = 0; i < walk.count; previous = walk.samples[i++].node)
			if (walk.samples[i].node != previous)
				TRY(write_stack(out, walk.samples[i].node, previous == NO_INDEX));
	}
	TRY(output_flush(&out->rows));
	json_end_array(&out->json);
	return NULL;
}

static struct error *write_weights(struct speedscope *out, const struct timeline *timeline)
{
	struct timed_node run = {.node = NO_INDEX};
	json_break_line(&out->json);
	json_begin_array(&out->json, "weights");
	for (struct timeline_walk walk = timeline_walk(timeline); timeline_next(&walk);) {
		for (uint32_t i = 0; i < walk.count; i++) {
			if (run.node != NO_INDEX && run.node != walk.samples[i].node) {
				field_put_number(&out->rows.text, run.weight, 0);
				buffer_put_u8(&out->rows.text, ',');
				run.weight = 0;
			}
			run.node = walk.samples[i].node;
			run.weight += walk.samples[i].weight;
		}
		TRY(output_pass_on(&out->rows));
	}
	field_put_number(&out->rows.text, run.weight, 0);
	TRY(output_flush(&out->rows));
	json_end_array(&out->json);
	return NULL;
}

static const char *unit_name(const struct view *view)
{
	if (view_is_timed(view))
		return "nanoseconds";
	return view->event.unit == PROFILE_UNIT_BYTES ? "bytes" : "none";
}

static struct error *write_thread(struct speedscope *out, uint32_t thread)
{
	const struct timeline *timeline = &out->timelines.threads.items[thread];
	struct json *json = &out->json;
	AUTO(free) char *title = timelines_thread_title(&out->timelines, thread);
	if (!title)
		return error_no_memory();
	json_break_line(json);
	json_begin_object(json, NULL);
	json_string(json, "type", "sampled");
	json_string(json, "name", title);
	json_string(json, "unit", unit_name(out->timelines.view));
	json_unsigned(json, "startValue", 0);
	json_unsigned(json, "endValue", timeline->weight);
	TRY(write_stacks(out, timeline));
	TRY(write_weights(out, timeline));
	json_end_object(json);
	return NULL;
}

/* The viewer opens at the thread with the most weight. */
static struct error *write_threads(struct speedscope *out)
{
	uint64_t heaviest = 0;
	uint32_t written = 0, active = 0, count = out->timelines.threads.count;
	json_begin_array(&out->json, "profiles");
	for (uint32_t thread = 0; thread < count; thread++) {
		const struct timeline *timeline = &out->timelines.threads.items[thread];
		if (!timeline->count)
			continue;
		progress_post("writing threads", thread, count);
		TRY(write_thread(out, thread));
		active = timeline->weight > heaviest ? written : active;
		heaviest = MAX(heaviest, timeline->weight);
		written++;
	}
	json_end_array(&out->json);
	json_unsigned(&out->json, "activeProfileIndex", active);
	return NULL;
}

struct error *speedscope_write(struct loaded *loaded, FILE *stream)
{
	SCOPED(speedscope_fini)
	struct speedscope out = {.json = {.stream = stream}, .rows = {.stream = stream}};
	TRY(timelines_init(&out.timelines, loaded));
	json_begin_object(&out.json, NULL);
	json_string(&out.json, "$schema", "https://www.speedscope.app/file-format-schema.json");
	json_string(&out.json, "exporter", "sonde " SONDE_VERSION);
	json_string(&out.json, "name", out.timelines.view->title ?: "");
	TRY(write_frames(&out));
	TRY(write_threads(&out));
	json_end_object(&out.json);
	json_finish(&out.json);
	return NULL;
}
