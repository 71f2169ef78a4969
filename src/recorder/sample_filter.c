#include "recorder/sample_filter.h"

#include "base/text/number_list.h"

bool sample_filter_keeps(const struct sample_filter *filter, const struct task_process *process,
			 bool is_wait, uint64_t *time, uint64_t *weight)
{
	const struct task_inheritance *state = &process->inherited;
	if (filter->ranks && state->rank != NO_INDEX &&
	    !number_list_has(filter->ranks, state->rank))
		return false;
	if (state->request == TASK_ASKED_NOTHING)
		return !filter->awaits_resume;
	uint64_t begin = *time - MIN(is_wait ? *weight : 1, *time), end = *time;
	if (state->request == TASK_ASKED_TO_PAUSE)
		end = MIN(end, state->requested_at);
	else
		begin = MAX(begin, state->requested_at);
	if (is_wait && begin < end) {
		*time = end;
		*weight = end - begin;
	}
	return begin < end;
}
