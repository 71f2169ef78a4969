#include "base/log.h"

#include "base/cleanup.h"
#include "base/text/text.h"

static log_sink *current_sink;
static enum log_level current_level;

void log_configure(log_sink *sink, enum log_level most_detailed)
{
	current_sink = sink;
	current_level = most_detailed;
}

log_sink *log_redirect(log_sink *sink)
{
	log_sink *last = current_sink;
	current_sink = sink;
	return last;
}

bool log_enabled(enum log_level level)
{
	return current_sink && level <= current_level;
}

void log_at(enum log_level level, const char *format, ...)
{
	if (!log_enabled(level))
		return;
	AUTO(free) char *message = TEXT_FORMAT_ARGUMENTS(format);
	if (message)
		current_sink(message);
}
