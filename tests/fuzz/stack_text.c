/* Folded stacks and the text of perf script. */
#include "entry.h"
#include "import/importers.h"
#include "imported.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct bytes file = {data, size};
	if (perf_script_is(file) || folded_is(file))
		import_and_export(file);
	return 0;
}
