#include "base/progress.h"

static const char *_Atomic latest_step;
static _Atomic int latest_percent;
static void (*way_maker)(void);

void progress_post(const char *step, uint64_t done, uint64_t total)
{
	latest_step = step;
	latest_percent = total ? (int)(100.0 * (double)done / (double)total) : -1;
}

const char *progress_latest(int *percent)
{
	*percent = latest_percent;
	return latest_step;
}

void progress_post_writing(void)
{
	progress_post("writing", 0, 0);
	if (way_maker)
		way_maker();
}

void progress_before_writing(void (*make_way)(void))
{
	way_maker = make_way;
}
