#include "export/common/nominal.h"

uint64_t nominal_period(const struct view *view)
{
	if (view->event.period)
		return view->event.period;
	struct cost whole = {0};
	vec_each(total, &view->profile->totals)
		cost_add(&whole, cost_of(total));
	return MAX(whole.weight / MAX(whole.samples, 1), 1);
}
