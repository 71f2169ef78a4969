#include "import/stack_text.h"

enum { LINES_TESTED = 40 };

/* A name can begin with #, but seldom with "# ". */
bool stack_text_is_comment(struct bytes line)
{
	return piece_is(line, "#") || piece_take_prefix(&line, "# ");
}

bool stack_text_next(struct lines *lines)
{
	while (lines_next(lines)) {
		lines->line = piece_trim_end(lines->line);
		if (!stack_text_is_comment(lines->line))
			return true;
	}
	return false;
}

bool stack_text_mostly(struct bytes text, bool (*passes)(struct bytes line))
{
	unsigned tested = 0, passed = 0;
	for (struct lines lines = lines_of(text);
	     tested < LINES_TESTED && stack_text_next(&lines);) {
		tested += lines.line.size > 0;
		passed += lines.line.size && passes(lines.line);
	}
	return passed && 2 * passed >= tested;
}
