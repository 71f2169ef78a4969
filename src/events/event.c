#include "events/event.h"

#include "base/text/text.h"
#include "events/encoding.h"

enum { LONGEST_NAME = 255 };

const char *const event_domain_names[] = {"user", "kernel", "all", NULL};

void event_list_fini(struct event_list *list)
{
	vec_fini(&list->events);
	arena_fini(&list->text);
}

size_t event_name_split(const char *name, enum event_domain *domain)
{
	static const struct {
		const char *letters;
		enum event_domain domain;
	} suffixes[] = {{"u", EVENT_DOMAIN_USER},
			{"k", EVENT_DOMAIN_KERNEL},
			{"uk", EVENT_DOMAIN_ALL},
			{"ku", EVENT_DOMAIN_ALL}};
	const char *mark = strrchr(name, ':') ?: strrchr(name, '/');
	for (size_t i = 0; mark && i < COUNT_OF(suffixes); i++) {
		if (strcasecmp(mark + 1, suffixes[i].letters) == 0) {
			*domain = suffixes[i].domain;
			return mark - name + (*mark == '/');
		}
	}
	return strlen(name);
}

struct error *event_list_add(struct event_list *list, const char *name, enum event_domain domain)
{
	if (list->events.count >= EVENT_LIST_MAX)
		return error_new(ERROR_LIMIT, "more than %d events", EVENT_LIST_MAX);
	size_t length = event_name_split(name, &domain);
	if (!length || length > LONGEST_NAME)
		return error_new(ERROR_NOT_FOUND, "unknown event '%.*s'", LONGEST_NAME, name);
	struct event event = {.name = arena_copy(&list->text, name, length), .domain = domain};
	if (!event.name)
		return error_no_memory();
	TRY(event_encode(&event, &list->text));
	event.unit = event_is_clock(&event) ? PROFILE_UNIT_NANOSECONDS : PROFILE_UNIT_EVENTS;
	return vec_push(&list->events, event) ? NULL : error_no_memory();
}

static const char separators[] = ", \t\r\n;";

/* The commas of cpu/event=1,umask=2/ belong to the name. */
static size_t name_length(const char *text)
{
	size_t length = 0;
	for (bool in_slashes = false; text[length]; length++) {
		in_slashes ^= text[length] == '/';
		if (!in_slashes && (strchr(separators, text[length]) || strchr("{}", text[length])))
			break;
	}
	return length;
}

static bool repeats_earlier(const struct event_list *list)
{
	const struct event *last = vec_last(&list->events);
	for (const struct event *event = list->events.items; event < last; event++)
		if (event->domain == last->domain && strcasecmp(event->name, last->name) == 0)
			return true;
	return false;
}

/* Takes names up to a brace or the end. */
static struct error *parse_names(struct event_list *list, const char **text,
				 enum event_domain domain, uint32_t group)
{
	for (size_t length; *text += strspn(*text, separators), length = name_length(*text);
	     *text += length) {
		AUTO(free) char *name = strndup(*text, length);
		if (!name)
			return error_no_memory();
		TRY(event_list_add(list, name, domain));
		vec_last(&list->events)->group = group;
		if (!group && repeats_earlier(list))
			list->events.count--;
	}
	return NULL;
}

static struct error *parse_group(struct event_list *list, const char **text,
				 enum event_domain domain)
{
	const char *close = *text + 1 + strcspn(*text + 1, "{}");
	if (**text != '{' || *close != '}')
		return error_new(ERROR_OTHER, "the braces of a group do not match, at '%.40s'",
				 *text);
	size_t length = name_length(close + 1);
	AUTO(free) char *suffix = strndup(close + 1, length);
	if (!suffix)
		return error_no_memory();
	if (event_name_split(suffix, &domain))
		return error_new(ERROR_OTHER, "a group takes :u, :k or :uk, not '%.40s'", suffix);
	++*text;
	TRY(parse_names(list, text, domain, list->events.count + 1));
	*text = close + 1 + length;
	return NULL;
}

struct error *event_list_parse(struct event_list *list, const char *text, enum event_domain domain)
{
	if (!text[strspn(text, ", \t\r\n;{}")])
		return error_new(ERROR_OTHER, "the list of events is empty");
	while (*text) {
		TRY(parse_names(list, &text, domain, 0));
		if (*text)
			TRY(parse_group(list, &text, domain));
	}
	return NULL;
}

struct perf_event_attr event_attr(const struct event_term *term, enum event_domain domain)
{
	return (struct perf_event_attr){
		.size = sizeof(struct perf_event_attr),
		.type = term->type,
		.config = term->config,
		.config1 = term->config1,
		.config2 = term->config2,
		.exclude_user = domain == EVENT_DOMAIN_KERNEL,
		.exclude_kernel = domain == EVENT_DOMAIN_USER,
		.exclude_hv = domain != EVENT_DOMAIN_ALL,
	};
}

const struct event_term *event_term_on(const struct event *event, int cpu)
{
	for (const struct event_term *term = event->terms; term < event->terms + event->term_count;
	     term++)
		if (term->weight && core_kind_has_cpu(term->cores, cpu))
			return term;
	return NULL;
}

void event_attr_move_to(struct perf_event_attr *attr, const struct event *event, int cpu)
{
	static const struct event_term nothing = {.type = PERF_TYPE_SOFTWARE,
						  .config = PERF_COUNT_SW_DUMMY};
	const struct event_term *term = event_term_on(event, cpu) ?: &nothing;
	attr->type = term->type;
	attr->config = term->config;
	attr->config1 = term->config1;
	attr->config2 = term->config2;
}

bool event_is_sum(const struct event *event)
{
	for (uint32_t i = 1; i < event->term_count; i++)
		if (event->terms[i].cores == event->terms[i - 1].cores)
			return true;
	return false;
}

bool event_is_software(const struct event *event, enum perf_sw_ids id)
{
	return event->term_count == 1 && event->terms[0].type == PERF_TYPE_SOFTWARE &&
	       event->terms[0].config == id;
}

bool event_is_clock(const struct event *event)
{
	return event_is_software(event, PERF_COUNT_SW_TASK_CLOCK) ||
	       event_is_software(event, PERF_COUNT_SW_CPU_CLOCK);
}

bool event_is_kernel_only(const struct event *event)
{
	return event_is_software(event, PERF_COUNT_SW_CONTEXT_SWITCHES) ||
	       event_is_software(event, PERF_COUNT_SW_CPU_MIGRATIONS);
}
