/* pprof's protocol buffer, plain and in gzip. */
#include "entry.h"
#include "import/gunzip.h"
#include "import/importers.h"
#include "imported.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct bytes file = {data, size};
	if (gzip_is(file) || pprof_is(file))
		import_and_export(file);
	return 0;
}
