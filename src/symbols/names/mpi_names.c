#include "symbols/names/mpi_names.h"

#include <ctype.h>
#include <strings.h>

#include "base/text/piece.h"

bool mpi_name_is_profiling(const char *name)
{
	return strncasecmp(name, "pmpi_", strlen("pmpi_")) == 0;
}

/* Cuts off what the compiler and the binding have added. True if there was a binding's mark. */
static bool take_binding(struct bytes *call)
{
	static const char *const marks[] = {"_f08ts_large", "_f08_large", "_f08ts",
					    "_f08",	    "_fts",	  "_f"};
	while (piece_take_suffix(call, "_"))
		continue;
	for (size_t i = 0; i < COUNT_OF(marks); i++)
		if (piece_take_suffix(call, marks[i]))
			return true;
	return false;
}

bool mpi_name_standardize(const char *name, bool in_library, struct buffer *out)
{
	struct bytes call = text_bytes(name);
	bool is_open_mpi = piece_take_prefix(&call, "ompi_");
	bool is_reserved = !is_open_mpi && (piece_take_prefix(&call, "pmpi_") ||
					    piece_take_prefix(&call, "PMPI_") ||
					    piece_take_prefix(&call, "pmpir_"));
	if (!is_open_mpi && !is_reserved && !piece_take_prefix(&call, "mpi_") &&
	    !piece_take_prefix(&call, "MPI_"))
		return false;
	bool is_f08 = strstr(name, "_f08"), is_binding = take_binding(&call);
	if (!call.size || (is_open_mpi ? !is_binding : !is_reserved && !is_f08 && !in_library))
		return false;
	buffer_put_text(out, "MPI_");
	buffer_put_u8(out, toupper(call.data[0]));
	for (size_t i = 1; i < call.size; i++)
		buffer_put_u8(out, tolower(call.data[i]));
	return true;
}
