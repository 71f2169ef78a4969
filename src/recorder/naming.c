#include "recorder/naming.h"

struct error *naming_run(struct naming *naming)
{
	return resolve_profile(naming->profile,
			       &(struct resolve_options){.settings = naming->settings,
							 .vector_bits = naming->vector_bits,
							 .held = naming->sources.items,
							 .kernel_symbols = naming->kernel_symbols});
}

void naming_fini(struct naming *naming)
{
	vec_each(source, &naming->sources)
		close_at(&source->perf_map_fd);
	vec_fini(&naming->sources);
}
