#include "lib/public.h"

#include <errno.h>
#include <string.h>

enum { MAX_OPTIONS_SIZE = 4096 };

const char *sonde_error_message(const struct sonde_error *error)
{
	return ((const struct error *)error)->message;
}

int sonde_error_errno(const struct sonde_error *error)
{
	const struct error *err = (const struct error *)error;
	return err->code == ERROR_NO_MEMORY ? ENOMEM : err->errnum;
}

void sonde_error_free(struct sonde_error *error)
{
	error_free((struct error *)error);
}

struct error *public_options_read(const void *given, void *out, size_t out_size)
{
	if (!given)
		return NULL;
	size_t size = *(const size_t *)given;
	if (size < sizeof(size) || size > MAX_OPTIONS_SIZE)
		return error_new(ERROR_USAGE, "set the options' size to sizeof their struct");
	for (size_t i = out_size; i < size; i++)
		if (((const char *)given)[i])
			return error_new(ERROR_UNSUPPORTED,
					 "the options need a later libsonde than " SONDE_VERSION);
	memcpy(out, given, MIN(size, out_size));
	return NULL;
}
