#include "base/text/time_text.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

static const char *skip_blanks(const char *text)
{
	return text + strspn(text, " \t");
}

static bool begins_number(const char *text)
{
	return isdigit((unsigned char)text[text[0] == '.']);
}

/* NULL if the text does not begin with one. */
static const char *read_unit(const char *text, double *seconds)
{
	static const struct {
		const char *name;
		double seconds;
	} units[] = {{"ms", 1e-3}, {"min", 60}, {"m", 60},   {"sec", 1},
		     {"s", 1},	   {"h", 3600}, {"d", 86400}};
	for (size_t i = 0; i < COUNT_OF(units); i++) {
		*seconds = units[i].seconds;
		if (strncasecmp(text, units[i].name, strlen(units[i].name)) == 0)
			return text + strlen(units[i].name);
	}
	*seconds = 1;
	return NULL;
}

const char *time_text_read_length(const char *text, uint64_t *ns)
{
	const char *at = skip_blanks(text);
	if (!begins_number(at))
		return text;
	double sum_ns = 0, unit_seconds;
	for (const char *after_unit = at; after_unit && begins_number(at);) {
		char *end;
		double number = strtod(at, &end);
		after_unit = read_unit(skip_blanks(end), &unit_seconds);
		// "1h30" is more likely to mean minutes than seconds.
		if (!after_unit && sum_ns > 0)
			return text;
		sum_ns += number * (unit_seconds * NS_PER_SECOND);
		at = skip_blanks(after_unit ?: end);
	}
	*ns = sum_ns < 0x1p63 ? (uint64_t)(sum_ns + 0.5) : UINT64_MAX;
	return at;
}

const char *time_text_read_clock(const char *text, struct clock_time *out)
{
	struct clock_time time = {.is_set = true};
	const char *at = skip_blanks(text), *after_date = NULL;
	if (strspn(at, "0123456789") == 4 && (after_date = strptime(at, "%Y-%m-%d", &time.fields)))
		at = skip_blanks(after_date + (toupper((unsigned char)*after_date) == 'T'));
	time.has_date = after_date;
	if (!(at = strptime(at, "%H:%M", &time.fields)) ||
	    (*at == ':' && !(at = strptime(at, ":%S", &time.fields))))
		return text;
	*out = time;
	return skip_blanks(at);
}

static struct tm local_time(uint64_t unix_ns)
{
	struct tm fields = {0};
	localtime_r(&(time_t){(time_t)(unix_ns / NS_PER_SECOND)}, &fields);
	return fields;
}

uint64_t clock_time_near(const struct clock_time *time, uint64_t unix_ns, int days_later)
{
	struct tm day = time->has_date ? time->fields : local_time(unix_ns);
	time_t seconds =
		mktime(&(struct tm){.tm_year = day.tm_year,
				    .tm_mon = day.tm_mon,
				    .tm_mday = day.tm_mday + (time->has_date ? 0 : days_later),
				    .tm_hour = time->fields.tm_hour,
				    .tm_min = time->fields.tm_min,
				    .tm_sec = time->fields.tm_sec,
				    .tm_isdst = -1});
	return MIN((uint64_t)MAX(seconds, 0), UINT64_MAX / NS_PER_SECOND) * NS_PER_SECOND;
}

/* A moment that is round already stays; any other is rounded to ten units. */
static double rounded_seconds(uint64_t ns, uint64_t unit_ns, bool rounds_up)
{
	uint64_t coarse_ns = 10 * unit_ns;
	if (ns % unit_ns)
		ns = (ns / coarse_ns + rounds_up) * coarse_ns;
	return (double)ns / NS_PER_SECOND;
}

struct figure figure_span(uint64_t from_ns, uint64_t to_ns)
{
	uint64_t unit_ns = NS_PER_SECOND;
	while (unit_ns > 1 && unit_ns > (to_ns - from_ns) / 1000)
		unit_ns /= 10;
	return figure_format("%.13g-%.13g", rounded_seconds(from_ns, unit_ns, false),
			     rounded_seconds(to_ns, unit_ns, true));
}

struct figure figure_date(uint64_t unix_ns)
{
	struct figure figure = {""};
	struct tm fields = local_time(unix_ns);
	strftime(figure.text, sizeof(figure.text), "%F %T %Z", &fields);
	return figure;
}

struct figure figure_time_of_day(uint64_t unix_ns)
{
	struct tm fields = local_time(unix_ns);
	return figure_format("%02d:%02d:%02d", fields.tm_hour, fields.tm_min, fields.tm_sec);
}

struct figure figure_utc(uint64_t unix_ns)
{
	struct tm fields = {0};
	char seconds[24] = "";
	gmtime_r(&(time_t){(time_t)(unix_ns / NS_PER_SECOND)}, &fields);
	strftime(seconds, sizeof(seconds), "%FT%T", &fields);
	return figure_format("%s.%03uZ", seconds, (unsigned)(unix_ns / NS_PER_MS % 1000));
}
