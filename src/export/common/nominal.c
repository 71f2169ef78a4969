#include "export/common/nominal.h"

#include "analysis/view_totals.h"

uint64_t nominal_period(const struct view *view)
{
	if (view->event.period)
		return view->event.period;
	struct cost whole = view_whole(view);
	return MAX(whole.weight / MAX(whole.samples, 1), 1);
}
