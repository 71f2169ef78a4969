#include "report/html/resident.h"

#include "analysis/memory/resident.h"

enum { MOST_CURVES = 256, MOST_STEPS = 4000, MOST_STEPS_IN_ALL = 64000 };

static void write_step(const struct resident_step *step, struct json *json)
{
	json_unsigned(json, NULL, step->time);
	json_unsigned(json, NULL, step->bytes);
}

/* With too many, each stretch of time keeps only its highest and its last. */
static void write_steps(const struct resident_step *steps, uint32_t count, uint32_t most,
			struct json *json)
{
	uint64_t stretch_ns = count > most ? (steps[count - 1].time - steps->time) / most * 2 : 0;
	json_begin_array(json, "steps");
	for (uint32_t first = 0, last; first < count; first = last + 1) {
		uint32_t highest = last = first;
		while (last + 1 < count && steps[last + 1].time - steps[first].time <= stretch_ns)
			highest = steps[++last].bytes > steps[highest].bytes ? last : highest;
		write_step(&steps[highest], json);
		if (last != highest)
			write_step(&steps[last], json);
	}
	json_end_array(json);
}

struct error *html_resident_write(const struct view *view, struct json *json)
{
	SCOPED(resident_fini) struct resident resident = {0};
	SCOPED(resident_curves_fini) resident_curves curves = {0};
	TRY(resident_init(&resident, view));
	if (!resident.steps.count)
		return NULL;
	TRY(resident_curves_init(&curves, &resident, view, MOST_CURVES));
	json_begin_object(json, "resident");
	write_steps(resident.steps.items, resident.steps.count, MOST_STEPS, json);
	json_begin_array(json, "processes");
	vec_each(curve, &curves) {
		const struct profile_process *process =
			&view->profile->processes.items[curve->process];
		json_begin_object(json, NULL);
		json_string(json, "name", profile_text(view->profile, process->name));
		json_unsigned(json, "pid", process->pid);
		if (process->rank != NO_INDEX)
			json_unsigned(json, "rank", process->rank);
		write_steps(curve->steps.items, curve->steps.count,
			    MIN(MOST_STEPS, MOST_STEPS_IN_ALL / curves.count), json);
		json_end_object(json);
	}
	json_end_array(json);
	json_end_object(json);
	return NULL;
}
