#include "base/io/buffer_stream.h"

static ssize_t append(void *buffer, const char *data, size_t size)
{
	buffer_put(buffer, data, size);
	return (ssize_t)size;
}

FILE *buffer_open_stream(struct buffer *buffer)
{
	return fopencookie(buffer, "w", (cookie_io_functions_t){.write = append});
}
