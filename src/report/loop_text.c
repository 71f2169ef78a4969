#include "report/loop_text.h"

#include <inttypes.h>

#define LEAST_WORK_SHOWN 0.05

struct figure loop_extent(const struct loop *loop)
{
	if (!loop->line)
		return figure_format("%#" PRIx64 "-%#" PRIx64, loop->address,
				     loop->end_address - 1);
	return loop->end_line > loop->line ? figure_format("%u-%u", loop->line, loop->end_line)
					   : figure_format("%u", loop->line);
}

static struct figure loop_work(const struct loop *loop)
{
	struct figure work = {""};
	double vector = loop_vector_share(loop), scalar = loop_scalar_share(loop);
	if (vector >= LEAST_WORK_SHOWN)
		work = figure_format("%.0f%% vector%s", 100 * vector,
				     loop->vector_bits
					     ? figure_format(" (%u-bit)", loop->vector_bits).text
					     : "");
	if (scalar >= LEAST_WORK_SHOWN)
		return figure_format("%s%s%.0f%% scalar", work.text, *work.text ? ", " : "",
				     100 * scalar);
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
