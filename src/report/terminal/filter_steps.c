#include "report/terminal/filter_steps.h"

#include "analysis/filter/window.h"
#include "base/text/escape.h"
#include "base/text/text.h"

#define RANGE "time"

static const struct list_option {
	const char *name;
	size_t field;
	bool adds_up;
} options[] = {
	{"focus", offsetof(struct filter, focus), false},
	{"root", offsetof(struct filter, root), false},
	{"hide", offsetof(struct filter, hide), true},
	{"only", offsetof(struct filter, only), true},
	{"thread", offsetof(struct filter, threads), false},
	{"pid", offsetof(struct filter, pids), false},
	{"rank", offsetof(struct filter, ranks), false},
	{"state", offsetof(struct filter, states), false},
	{"module", offsetof(struct filter, modules), false},
	{"waiting", offsetof(struct filter, waiting), true},
};

static filter_list *list_of(const struct filter *filter, const struct list_option *option)
{
	return (filter_list *)((char *)filter + option->field);
}

static const struct list_option *option_named(const char *name)
{
	for (size_t i = 0; i < COUNT_OF(options); i++)
		if (strcasecmp(options[i].name, name) == 0)
			return &options[i];
	return NULL;
}

struct error *filter_steps_init(struct filter_steps *steps, const struct filter *given)
{
	steps->lasting = *given;
	for (const struct list_option *option = options; option < options + COUNT_OF(options);
	     option++) {
		*list_of(&steps->lasting, option) = (filter_list){0};
		vec_each(entry, list_of(given, option)) {
			TRY(filter_steps_add(steps, option->name, *entry, false));
			vec_last(&steps->list)->is_added = true;
		}
	}
	return NULL;
}

void filter_steps_fini(struct filter_steps *steps)
{
	while (steps->list.count)
		filter_steps_remove(steps, steps->list.count - 1);
	vec_fini(&steps->list);
}

/* NULL without memory. */
static char *pattern_of_whole(const char *name)
{
	SCOPED(buffer_fini) struct buffer pattern = {0};
	for (buffer_put_u8(&pattern, '^'); *name; name++) {
		buffer_put_text(&pattern, strchr(".[()*+?{|^$\\", *name) ? "\\" : "");
		buffer_put_u8(&pattern, *name);
	}
	buffer_put_u8(&pattern, '$');
	return buffer_text(&pattern) ? (char *)TAKE(pattern.data) : NULL;
}

static struct error *add(struct filter_steps *steps, struct filter_step step, const char *value,
			 bool is_exact)
{
	step.value = strdup(value);
	step.pattern = is_exact ? pattern_of_whole(value) : NULL;
	if (step.value && (step.pattern || !is_exact) && vec_push(&steps->list, step))
		return NULL;
	free(step.value);
	free(step.pattern);
	return error_no_memory();
}

struct error *filter_steps_add(struct filter_steps *steps, const char *option, const char *value,
			       bool is_exact)
{
	const struct list_option *known = option_named(option);
	if (!known || !*value)
		return error_new(ERROR_USAGE,
				 "type one of focus root hide only thread pid rank state "
				 "module waiting time last, then a value");
	return add(steps, (struct filter_step){.option = known->name, .is_added = known->adds_up},
		   value, is_exact);
}

struct error *filter_steps_add_range(struct filter_steps *steps, struct time_span range)
{
	return add(steps, (struct filter_step){.option = RANGE, .range = range},
		   figure_span(range.from, range.to).text, false);
}

struct error *filter_steps_add_typed(struct filter_steps *steps, const char *line,
				     const struct profile *profile)
{
	line += strspn(line, " -");
	size_t name_length = strcspn(line, " ="), length = strlen(line);
	while (length > name_length && line[length - 1] == ' ')
		length--;
	size_t value_at = MIN(name_length + strspn(line + name_length, " ="), length);
	AUTO(free) char *name = strndup(line, name_length);
	AUTO(free) char *value = strndup(line + value_at, length - value_at);
	if (!name || !value)
		return error_no_memory();
	struct filter times = {.time = strcasecmp(name, RANGE) == 0 ? value : NULL,
			       .last = strcasecmp(name, "last") == 0 ? value : NULL};
	if (!filter_has_time(&times))
		return filter_steps_add(steps, name, value, false);
	struct window window;
	struct time_span range;
	TRY(window_init(&window, &times) ?: window_span(&window, profile, &range));
	return range.from < range.to ? filter_steps_add_range(steps, range)
				     : error_new(ERROR_USAGE, "the run has no time in %s", value);
}

void filter_steps_remove(struct filter_steps *steps, uint32_t index)
{
	struct filter_step *step = &steps->list.items[index];
	free(step->value);
	free(step->pattern);
	memmove(step, step + 1, (--steps->list.count - index) * sizeof(*step));
}

static bool is_in_force(const struct filter_steps *steps, const struct filter_step *step)
{
	for (const struct filter_step *later = step + 1; later <= vec_last(&steps->list); later++)
		if (text_equal(later->option, step->option) && !later->is_added)
			return false;
	return true;
}

const struct filter_step *filter_steps_range(const struct filter_steps *steps)
{
	vec_each(step, &steps->list)
		if (text_equal(step->option, RANGE) && is_in_force(steps, step))
			return step;
	return NULL;
}

struct error *filter_steps_build(const struct filter_steps *steps, struct filter *out)
{
	*out = steps->lasting;
	vec_each(step, &steps->list) {
		const struct list_option *option = option_named(step->option);
		if (option && is_in_force(steps, step) &&
		    !vec_push(list_of(out, option), step->pattern ?: step->value))
			return error_no_memory();
	}
	return NULL;
}

void filter_steps_release(struct filter *built)
{
	for (size_t i = 0; i < COUNT_OF(options); i++)
		vec_fini(list_of(built, &options[i]));
}

static void put_option(struct buffer *out, const char *option, const char *value)
{
	if (!value)
		return;
	buffer_put_text(out, " --");
	buffer_put_text(out, option);
	buffer_put_u8(out, ' ');
	escape_shell_word(out, value);
}

void filter_steps_describe(const struct filter_steps *steps, struct buffer *out)
{
	put_option(out, RANGE, steps->lasting.time);
	put_option(out, "last", steps->lasting.last);
	put_option(out, "region", steps->lasting.region);
	vec_each(step, &steps->list)
		put_option(out, step->option, is_in_force(steps, step) ? step->value : NULL);
}
