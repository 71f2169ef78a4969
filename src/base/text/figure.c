#include "base/text/figure.h"

#include <inttypes.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/param.h>

struct figure figure_format(const char *format, ...)
{
	struct figure figure;
	va_list arguments;
	va_start(arguments, format);
	vsnprintf(figure.text, sizeof(figure.text), format, arguments);
	va_end(arguments);
	return figure;
}

struct figure figure_count(uint64_t count)
{
	if (count < 1000)
		return figure_format("%" PRIu64, count);
	return figure_format("%s,%03" PRIu64, figure_count(count / 1000).text, count % 1000);
}

struct figure figure_percent(double share)
{
	if (!(share > 0))
		return figure_format("-");
	// Rounding must not hide that something is there, or that something is missing.
	if (share < 0.0005)
		return figure_format("<0.1%%");
	return figure_format("%.1f%%", share < 1 ? MIN(share * 100, 99.9) : share * 100);
}

struct figure figure_seconds(double seconds)
{
	double size = fabs(seconds);
	if (size >= 0.9995 || size == 0)
		return figure_format("%.*f s", size < 99.995 ? 2 : 0, seconds);
	return figure_format("%.*f ms", size < 0.00995 ? 1 : 0, seconds * 1000);
}

struct figure figure_memory(double bytes)
{
	static const char *const units[] = {"B", "kB", "MB", "GB", "TB", "PB"};
	size_t unit = 0;
	for (; fabs(bytes) >= 999.5 && unit + 1 < COUNT_OF(units); unit++)
		bytes /= 1000;
	int decimals = !unit || fabs(bytes) >= 99.95 ? 0 : fabs(bytes) >= 9.995 ? 1 : 2;
	return figure_format("%.*f %s", decimals, bytes, units[unit]);
}
