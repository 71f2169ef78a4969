#include "dwarf/producer.h"

#include "base/text/text.h"

enum { LONGEST_PRODUCER = 8192 };

enum optimisation producer_optimisation(const char *producer)
{
	if (!producer || !text_starts_with(producer, "GNU ") ||
	    strnlen(producer, LONGEST_PRODUCER) == LONGEST_PRODUCER || !strstr(producer, " -"))
		return OPTIMISATION_UNKNOWN;
	// After link-time optimization these are the linker's options, and functions keep their
	// own.
	if (text_starts_with(producer, "GNU GIMPLE"))
		return OPTIMISATION_UNKNOWN;
	const char *level = "0";
	for (const char *at = producer; (at = strstr(at, " -O")); level = at)
		at += strlen(" -O");
	return *level == '0' ? OPTIMISATION_OFF : OPTIMISATION_ON;
}
