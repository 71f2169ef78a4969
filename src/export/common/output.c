#include "export/common/output.h"

#include <errno.h>

void output_fini(struct output *output)
{
	buffer_fini(&output->text);
}

struct error *output_flush(struct output *output)
{
	if (output->text.failed)
		return error_no_memory();
	if (output->text.size)
		fwrite_unlocked(output->text.data, 1, output->text.size, output->stream);
	output->text.size = 0;
	return ferror(output->stream) ? error_system(errno, "writing the export") : NULL;
}
