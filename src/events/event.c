#include "events/event.h"

#include <ctype.h>

#include "arch/processor.h"
#include "base/text/text.h"
#include "events/known_events.h"
#include "events/native_events.h"
#include "events/pmu_events.h"

enum { LONGEST_NAME = 255 };

const char *const event_domain_names[] = {"user", "kernel", "all", NULL};

void event_list_fini(struct event_list *list)
{
	vec_fini(&list->events);
	arena_fini(&list->text);
}

static void add_generic_term(struct event *event, const struct generic_event *generic)
{
	event->terms[event->term_count++] =
		(struct event_term){.config = generic->config, .type = generic->type, .weight = 1};
}

static bool encodes(const char *name, struct event_term *out)
{
	enum event_domain unused;
	AUTO(error_free) struct error *err = native_event_encode(name, out, &unused);
	return !err;
}

static bool follow_recipe(struct event *event, const struct native_recipe *recipe)
{
	uint32_t count = 0;
	for (; count < EVENT_MAX_TERMS && recipe->terms[count].name; count++) {
		struct event_term *term = &event->terms[count], joined = {0};
		if (!encodes(recipe->terms[count].name, term) ||
		    (recipe->terms[count].joined && !encodes(recipe->terms[count].joined, &joined)))
			return false;
		term->config |= joined.config;
		term->weight = recipe->terms[count].weight;
	}
	event->term_count = count;
	return true;
}

static void encode_preset(struct event *event, const struct preset_event *preset)
{
	event->name = preset->name;
	if (!preset->is_intel_only || processor_is_intel())
		for (size_t i = 0; i < COUNT_OF(preset->generic) && preset->generic[i]; i++)
			add_generic_term(event, generic_event_find(preset->generic[i]));
	for (const struct native_recipe *recipe = preset->recipes; recipe && recipe->terms[0].name;
	     recipe++)
		if (follow_recipe(event, recipe))
			break;
	if (!event->term_count)
		event->unavailable = (preset->recipes ? native_events_missing() : NULL)
					     ?: "Sonde knows no event of this processor for it";
}

static bool is_raw_code(const char *name)
{
	size_t digits = strlen(name) - 1;
	if (strncasecmp(name, "r0x", 3) == 0)
		digits -= 2;
	return tolower((unsigned char)*name) == 'r' && digits && digits <= 16 &&
	       strspn(name + strlen(name) - digits, "0123456789abcdefABCDEF") == digits;
}

static struct error *encode_by_pmu(struct event *event, struct arena *text)
{
	AUTO(error_free)
	struct error *err = pmu_event_encode(PMU_FOLDER, event->name, event->terms);
	if (err && err->code != ERROR_NOT_FOUND)
		return TAKE(err);
	event->term_count = !err;
	if (err && !(event->unavailable = arena_strdup(text, err->message)))
		return error_no_memory();
	return NULL;
}

static struct error *encode_native(struct event *event)
{
	event->term_count = 1;
	struct error *err = native_event_encode(event->name, event->terms, &event->domain);
	if (!err || err->code != ERROR_NOT_FOUND)
		return err;
	struct suggestions nearest = {.wanted = event->name};
	for (size_t i = 0; event_known_name(i); i++)
		suggestions_offer(&nearest, event_known_name(i));
	native_events_offer(&nearest);
	err = suggestions_advise(&nearest, err);
	return native_events_missing() ? error_advise(err, "%s", native_events_missing()) : err;
}

static struct error *encode(struct event *event, struct arena *text)
{
	const struct generic_event *generic = generic_event_find(event->name);
	const struct preset_event *preset = preset_event_find(event->name);
	if (generic) {
		event->name = generic->name;
		add_generic_term(event, generic);
	} else if (preset) {
		encode_preset(event, preset);
	} else if (is_raw_code(event->name)) {
		event->terms[event->term_count++] =
			(struct event_term){.config = strtoull(event->name + 1, NULL, 16),
					    .type = PERF_TYPE_RAW,
					    .weight = 1};
	} else {
		return strchr(event->name, '/') ? encode_by_pmu(event, text) : encode_native(event);
	}
	return NULL;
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
	TRY(encode(&event, &list->text));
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
