/* perf.data, in file and pipe mode and with zstd. */
#include "entry.h"
#include "import/importers.h"
#include "imported.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct bytes file = {data, size};
	if (perf_data_is(file))
		import_and_export(file);
	return 0;
}
