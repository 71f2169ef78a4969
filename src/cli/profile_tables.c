#include "cli/profile_tables.h"

#include "base/file.h"
#include "profile/reader.h"

struct error *profile_tables_read(const char *path, struct profile **out)
{
	SCOPED(file_unmap) struct bytes file = {0};
	TRY(file_map(path, &file));
	AUTO(profile_reader_free) struct profile_reader *reader = NULL;
	return error_wrap(profile_reader_new(file, out, &reader), "%s", path);
}
