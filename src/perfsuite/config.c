#include "perfsuite/config.h"

#include <ctype.h>

#include "base/clock.h"
#include "base/io/file.h"
#include "base/log.h"
#include "base/text/suggest.h"
#include "base/text/text.h"
#include "events/perf_open.h"
#include "perfsuite/document.h"
#include "perfsuite/xml/tree.h"

enum { LARGEST_CONFIG = 1 << 20, USUAL_THRESHOLD = 1000000 };
static const uint64_t largest_threshold = UINT64_C(1000000000000);

static const struct {
	const char *name, *text;
} stock_configs[] = {
#include "perfsuite_configs.inc"
};

static const char *const classes[] = {"PAPI", "perfmon", "null", "itimer", "profil", NULL};
static const char *const timers[] = {"ITIMER_PROF", "ITIMER_VIRTUAL", "ITIMER_REAL", NULL};
static const char *const formats[] = {"xml", "text", NULL};

static int find_word(const char *const *words, const char *word)
{
	for (int i = 0; words[i]; i++)
		if (strcasecmp(words[i], word) == 0)
			return i;
	return -1;
}

static const char *variable(const char *name)
{
	const char *value = secure_getenv(name);
	return value && *value ? value : NULL;
}

static struct error *read_threshold_variable(uint64_t *out)
{
	const char *text = variable("PS_HWPC_THRESHOLD");
	if (!text)
		return NULL;
	char *end;
	*out = strtoull(text, &end, 10);
	return isdigit((unsigned char)*text) && !*end && *out
		       ? NULL
		       : error_new(ERROR_USAGE,
				   "PS_HWPC_THRESHOLD takes a whole number from 1 up, not '%s'",
				   text);
}

struct error *ps_settings_complete(struct ps_settings *settings)
{
	settings->config = settings->config ?: variable("PS_HWPC_CONFIG");
	settings->domain = settings->domain ?: variable("PS_HWPC_DOMAIN");
	settings->format = settings->format ?: variable("PS_HWPC_FORMAT");
	settings->prefix = settings->prefix ?: variable("PS_HWPC_FILE");
	settings->annotation = settings->annotation ?: variable("PS_HWPC_ANNOTATION");
	if (settings->domain && find_word(event_domain_names, settings->domain) < 0)
		return error_new(ERROR_USAGE,
				 "the domain (-d, PS_HWPC_DOMAIN) is user, kernel or all, not '%s'",
				 settings->domain);
	if (settings->format && find_word(formats, settings->format) < 0)
		return error_new(ERROR_USAGE,
				 "the format (-F, PS_HWPC_FORMAT) is xml or text, not '%s'",
				 settings->format);
	return settings->threshold ? NULL : read_threshold_variable(&settings->threshold);
}

bool ps_settings_want_text(const struct ps_settings *settings)
{
	return settings->format && strcasecmp(settings->format, "text") == 0;
}

unsigned ps_debug_level(void)
{
	return MIN(strtoul(variable("PS_DEBUG") ?: "0", NULL, 10), LOG_ADDRESSES);
}

void ps_config_fini(struct ps_config *config)
{
	event_list_fini(&config->events);
	vec_fini(&config->names);
	arena_fini(&config->text);
}

static const char *event_name(const struct xml_node *node)
{
	const char *name = xml_attribute(node, "name");
	return name && *name ? name : node ? node->text : "";
}

/* `node` says where it was named. */
static struct error *add_event(struct ps_config *config, const struct xml_node *node,
			       const char *name, const char *shown_as)
{
	TRY(error_wrap(event_list_add(&config->events, name, config->domain), "%s:%u", node->path,
		       node->line));
	// Other readers know presets only in capitals.
	if (strncasecmp(name, "PAPI_", 5) == 0)
		shown_as = vec_last(&config->events.events)->name;
	return vec_push(&config->names, shown_as) ? NULL : error_no_memory();
}

static struct error *read_event_list(struct ps_config *config, const struct xml_node *root)
{
	if (text_equal(config->class, "itimer") || text_equal(config->class, "profil"))
		return xml_fault(root, "class %s is for <ps_hwpc_profile>, and cannot count",
				 config->class);
	if (text_equal(config->class, "null"))
		return NULL;
	xml_each(node, root, "ps_hwpc_event") {
		if (!*event_name(node))
			return xml_fault(node, "the event has no name");
		TRY(add_event(config, node, event_name(node), event_name(node)));
	}
	return NULL;
}

static struct error *add_timer(struct ps_config *config, const struct xml_node *where,
			       const char *name)
{
	int timer = *name && strcasecmp(name, "profil") != 0 ? find_word(timers, name) : 0;
	if (timer < 0)
		return xml_fault(where, "the timers are %s, %s and %s, not '%s'", timers[0],
				 timers[1], timers[2], name);
	config->is_wall = text_equal(timers[timer], "ITIMER_REAL");
	if (text_equal(timers[timer], "ITIMER_VIRTUAL"))
		config->domain = EVENT_DOMAIN_USER;
	if (!text_equal(config->class, "profil"))
		config->class = "itimer";
	config->period = (config->period ?: PS_TIMER_TICK_US) * NS_PER_US;
	return add_event(config, where, "task-clock", timers[timer]);
}

static struct error *read_profile(struct ps_config *config, const struct xml_node *root,
				  uint64_t threshold)
{
	const struct xml_node *node = xml_child(root, "ps_hwpc_event"), *where = node ?: root;
	if (node && xml_next_like(node))
		return xml_fault(xml_next_like(node),
				 "a profile has one event; 'sonde record -e' samples several");
	TRY(xml_integer(node, "threshold", 10, &config->period));
	if (xml_attribute(node, "threshold") && !config->period)
		return xml_fault(node, "the threshold must be 1 or more");
	config->period = threshold ?: config->period;
	if (config->period > largest_threshold)
		return xml_fault(where, "the threshold can be at most 1,000,000,000,000");
	if (config->domain == EVENT_DOMAIN_ALL && !perf_event_may_enter_kernel()) {
		log_at(LOG_NOTICE, "this user may not sample in the kernel, so the domain is user");
		config->domain = EVENT_DOMAIN_USER;
	}
	const char *name = event_name(node);
	if (!*name || strncasecmp(name, "ITIMER_", 7) == 0 || text_equal(config->class, "itimer") ||
	    text_equal(config->class, "profil"))
		return add_timer(config, where, name);
	config->period = config->period ?: USUAL_THRESHOLD;
	return add_event(config, where, name, name);
}

/* A misspelling must not pass for a default. */
static struct error *check_children(const struct xml_node *root)
{
	static const char *const known[] = {"type", "name", "threshold", NULL};
	for (const struct xml_node *node = root->first_child; node; node = node->next) {
		if (*node->name != '?' && !xml_is(node, "ps_hwpc_event"))
			return xml_fault(node, "expected <ps_hwpc_event>, not <%s>", node->name);
		if (xml_child(node, "ps_hwpc_event"))
			return xml_fault(node, "this event holds another; end it with />");
		for (const char **pair = node->attributes; pair && *pair; pair += 2)
			if (find_word(known, *pair) < 0)
				log_at(LOG_NOTICE,
				       "%s:%u: '%s' is ignored: an event has a type, a name and a threshold",
				       node->path, node->line, *pair);
	}
	return NULL;
}

struct error *ps_config_parse(struct bytes file, const char *path,
			      const struct ps_settings *settings, struct ps_config *out)
{
	const struct xml_node *root = NULL;
	TRY(xml_parse(file, path, &out->text, &root));
	out->path = root->path;
	out->is_profile = xml_is(root, "ps_hwpc_profile");
	if (!out->is_profile && !xml_is(root, "ps_hwpc_eventlist"))
		return xml_fault(root,
				 "expected <ps_hwpc_eventlist> or <ps_hwpc_profile>, not <%s>",
				 root->name);
	TRY(check_children(root));
	const char *class = xml_attribute(root, "class") ?: "PAPI";
	const char *domain = settings->domain ?: xml_attribute(root, "domain");
	int class_number = find_word(classes, class);
	int domain_number = find_word(event_domain_names, domain ?: "user");
	if (class_number < 0)
		return xml_fault(root,
				 "the class is PAPI, perfmon, null, itimer or profil, not '%s'",
				 class);
	if (domain_number < 0)
		return xml_fault(root, "the domain is user, kernel or all, not '%s'", domain);
	out->class = classes[class_number];
	out->domain = domain_number;
	log_at(LOG_STEPS, "%s as %s says, in domain %s", out->is_profile ? "profiling" : "counting",
	       out->path, event_domain_names[out->domain]);
	return out->is_profile ? read_profile(out, root, settings->threshold)
			       : read_event_list(out, root);
}

static struct error *load_stock(const char *name, const struct ps_settings *settings,
				struct ps_config *out)
{
	struct suggestions nearest = {.wanted = name};
	for (size_t i = 0; i < COUNT_OF(stock_configs); i++) {
		const char *text = stock_configs[i].text;
		if (text_equal(stock_configs[i].name, name))
			return ps_config_parse((struct bytes){(const uint8_t *)text, strlen(text)},
					       name, settings, out);
		suggestions_offer(&nearest, stock_configs[i].name);
	}
	return suggestions_advise(
		&nearest,
		error_new(ERROR_NOT_FOUND, "%s: no such file or stock configuration", name));
}

struct error *ps_config_load(const struct ps_settings *settings, struct ps_config *out)
{
	const char *name = settings->config;
	if (!name)
		return load_stock("default.xml", settings, out);
	if (!strchr(name, '/') && (settings->is_stock_config || access(name, F_OK) != 0))
		return load_stock(name, settings, out);
	// Scripts name the stock files by their place in a PerfSuite that may be gone.
	if (strstr(name, "/perfsuite/xml/pshwpc/") && access(name, F_OK) != 0) {
		log_at(LOG_NOTICE, "%s is missing, so the stock one of its name is used", name);
		return load_stock(text_base_name(name), settings, out);
	}
	SCOPED(buffer_fini) struct buffer file = {0};
	TRY(file_read(name, LARGEST_CONFIG, &file));
	return ps_config_parse(buffer_bytes(&file), name, settings, out);
}
