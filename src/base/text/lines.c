#include "base/text/lines.h"

bool lines_next(struct lines *lines)
{
	if (!lines->rest.size)
		return false;
	lines->number++;
	lines->line = piece_take_until(&lines->rest, '\n');
	piece_take_suffix(&lines->line, "\r");
	// Joining files leaves the mark on later lines too.
	piece_take_prefix(&lines->line, "\xef\xbb\xbf");
	return true;
}

struct error *lines_check(struct bytes text)
{
	struct lines lines = lines_of(text);
	if (!lines_next(&lines))
		return NULL;
	if (memchr(text.data, '\0', text.size))
		return error_new(ERROR_UNSUPPORTED, "it is binary or UTF-16, and not UTF-8 text");
	if (memchr(lines.line.data, '\r', piece_trim_end(lines.line).size))
		return error_new(ERROR_UNSUPPORTED,
				 "its lines end in CR alone; save it with LF or CR LF");
	return NULL;
}
