#include "report/loop_text.h"

#include <inttypes.h>

#define LEAST_WORK_SHOWN 0.05

struct figure loop_extent(const struct loop *loop)
{
	struct figure extent;
	if (!loop->line)
		snprintf(extent.text, sizeof(extent.text), "%#" PRIx64 "-%#" PRIx64, loop->address,
			 loop->end_address - 1);
	else if (loop->end_line > loop->line)
		snprintf(extent.text, sizeof(extent.text), "%u-%u", loop->line, loop->end_line);
	else
		snprintf(extent.text, sizeof(extent.text), "%u", loop->line);
	return extent;
}

static struct figure loop_work(const struct loop *loop)
{
	struct figure work = {""};
	double vector = loop_vector_share(loop), scalar = loop_scalar_share(loop);
	int length = 0;
	if (vector >= LEAST_WORK_SHOWN && !loop->vector_bits)
		length = snprintf(work.text, sizeof(work.text), "%.0f%% vector", 100 * vector);
	else if (vector >= LEAST_WORK_SHOWN)
		length = snprintf(work.text, sizeof(work.text), "%.0f%% vector (%u-bit)",
				  100 * vector, loop->vector_bits);
	if (scalar >= LEAST_WORK_SHOWN && (size_t)length < sizeof(work.text))
		snprintf(work.text + length, sizeof(work.text) - length, "%s%.0f%% scalar",
			 length ? ", " : "", 100 * scalar);
	return work;
}

struct loop_mark loop_mark(const struct loop *loop, uint64_t whole)
{
	struct loop_mark mark;
	struct figure work = loop_work(loop);
	snprintf(mark.text, sizeof(mark.text), "loop %s: %s self, %s total%s%s%s",
		 loop_extent(loop).text,
		 loop->self.weight ? figure_percent(share_of(loop->self.weight, whole)).text : "no",
		 figure_percent(share_of(loop->total.weight, whole)).text, *work.text ? "; " : "",
		 work.text, loop->is_unoptimised ? "; unoptimised" : "");
	return mark;
}
