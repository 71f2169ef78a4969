#include "events/pmu_events.h"

#include <errno.h>

#include "base/text/text.h"
#include "os/sysfs.h"

struct pmu {
	const char *folder, *name;
	struct event_term *term;
};

static uint64_t *config_word(struct event_term *term, const char *name)
{
	if (text_equal(name, "config"))
		return &term->config;
	if (text_equal(name, "config1"))
		return &term->config1;
	return text_equal(name, "config2") ? &term->config2 : NULL;
}

/* Spreads the value over bits such as "0-7,32-35", lowest first. False if it does not fit. */
static bool place_bits(uint64_t *word, char *ranges, uint64_t value)
{
	for (char *range; (range = strsep(&ranges, ","));) {
		unsigned long first = strtoul(range, &range, 10);
		unsigned long last = *range == '-' ? strtoul(range + 1, NULL, 10) : first;
		for (unsigned long bit = first; bit <= last && bit < 64; bit++, value >>= 1)
			*word = (*word & ~(1ULL << bit)) | (value & 1) << bit;
	}
	return !value;
}

static struct error *apply_setting(const struct pmu *pmu, const char *key, const char *text)
{
	char *end;
	errno = 0;
	uint64_t value = strtoull(text, &end, 0);
	if (errno || end == text || *end || *text == '-')
		return error_new(ERROR_OTHER, "%s needs a number, not '%s'", key, text);
	struct sysfs_value format = sysfs_read("%s/%s/format/%s", pmu->folder, pmu->name, key);
	char *ranges = format.text, whole[] = "0-63";
	uint64_t *word = config_word(pmu->term, *ranges ? strsep(&ranges, ":") : key);
	if (!word)
		return error_new(ERROR_OTHER, "'%s' is not among the events and formats in %s/%s",
				 key, pmu->folder, pmu->name);
	if (!place_bits(word, *format.text ? ranges : whole, value))
		return error_new(ERROR_OTHER, "%s is too large for %s", text, key);
	return NULL;
}

/* A bare word is a named event, whose file holds further settings, or else a flag. */
static struct error *apply_settings(const struct pmu *pmu, char *settings, bool may_name_events)
{
	for (char *value; (value = strsep(&settings, ","));) {
		const char *key = strsep(&value, "=");
		struct sysfs_value named = {""};
		if (!value && may_name_events)
			named = sysfs_read("%s/%s/events/%s", pmu->folder, pmu->name, key);
		TRY(*named.text ? apply_settings(pmu, named.text, false)
				: apply_setting(pmu, key, value ?: "1"));
	}
	return NULL;
}

struct error *pmu_event_encode(const char *folder, const char *name, struct event_term *out)
{
	AUTO(free) char *copy = strdup(name);
	if (!copy)
		return error_no_memory();
	char *rest = copy;
	struct pmu pmu = {folder, strsep(&rest, "/"), out};
	char *settings = strsep(&rest, "/");
	if (!rest || *rest || !*pmu.name || !*settings)
		return error_new(ERROR_OTHER, "event '%s' is not of the form PMU/SETTINGS/", name);
	struct sysfs_value type = sysfs_read("%s/%s/type", folder, pmu.name);
	if (!*type.text)
		return error_new(ERROR_NOT_FOUND, "this machine has no PMU named '%s'", pmu.name);
	*out = (struct event_term){.type = sysfs_amount(type.text), .weight = 1};
	return error_wrap(apply_settings(&pmu, settings, true), "event '%s'", name);
}
