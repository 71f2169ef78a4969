#include "base/error.h"

#include <stdarg.h>
#include <string.h>

#include "base/text/text.h"

static struct error no_memory = {.code = ERROR_NO_MEMORY, .message = "out of memory"};

/* Takes message over; NULL means that there was no memory for it. */
static struct error *error_make(enum error_code code, int errnum, char *message)
{
	struct error *err = message ? malloc(sizeof(*err)) : NULL;
	if (!err) {
		free(message);
		return &no_memory;
	}
	*err = (struct error){code, errnum, message};
	return err;
}

static struct error *error_reword(struct error *err, char *message)
{
	if (!message || err == &no_memory) {
		free(message);
		return err;
	}
	free(err->message);
	err->message = message;
	return err;
}

struct error *error_new(enum error_code code, const char *format, ...)
{
	return error_make(code, 0, TEXT_FORMAT_ARGUMENTS(format));
}

struct error *error_system(int errnum, const char *format, ...)
{
	AUTO(free) char *what = TEXT_FORMAT_ARGUMENTS(format);
	return error_make(ERROR_SYSTEM, errnum,
			  what ? text_format("%s: %s", what, strerror(errnum)) : NULL);
}

struct error *error_no_memory(void)
{
	return &no_memory;
}

struct error *error_wrap(struct error *err, const char *format, ...)
{
	if (!err)
		return NULL;
	AUTO(free) char *context = TEXT_FORMAT_ARGUMENTS(format);
	return error_reword(err, context ? text_format("%s: %s", context, err->message) : NULL);
}

struct error *error_advise(struct error *err, const char *format, ...)
{
	if (!err)
		return NULL;
	AUTO(free) char *advice = TEXT_FORMAT_ARGUMENTS(format);
	return error_reword(err, advice ? text_format("%s; %s", err->message, advice) : NULL);
}

void error_free(struct error *err)
{
	if (!err || err == &no_memory)
		return;
	free(err->message);
	free(err);
}
