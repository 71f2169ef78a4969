/* dlopen and its kin for the static sonde, which the linker puts in place of libc's.
 *
 * A static program can load a shared library only beside the very libc that it was built with.
 * These never load one: they answer from the optional libraries that were linked in. */
#include <dlfcn.h>

#include "base/text/text.h"

#define FUNCTION(library, name) void name(void);
#include "linked_functions.inc"
#undef FUNCTION

static const struct linked_function {
	const char *library, *name;
	void (*address)(void);
} functions[] = {
#define FUNCTION(library, name) {library, #name, name},
#include "linked_functions.inc"
#undef FUNCTION
	{0},
};

static _Thread_local char reason[128];

// NOLINTBEGIN(bugprone-reserved-identifier): the linker's --wrap wants these names
__typeof__(dlopen) __wrap_dlopen;
__typeof__(dlsym) __wrap_dlsym;
__typeof__(dlerror) __wrap_dlerror;

/* A handle is the library's name. */
void *__wrap_dlopen(const char *file, __attribute__((unused)) int flags)
{
	for (const struct linked_function *function = functions; function->name; function++)
		if (text_starts_with(file, function->library))
			return (void *)function->library;
	snprintf(reason, sizeof(reason), "this sonde is static, and %s is not linked into it",
		 file);
	return NULL;
}

void *__wrap_dlsym(void *handle, const char *name)
{
	for (const struct linked_function *function = functions; function->name; function++)
		if (text_equal(function->library, handle) && text_equal(function->name, name))
			return (void *)function->address;
	snprintf(reason, sizeof(reason), "this sonde is static, and %s is not linked into it",
		 name);
	return NULL;
}

char *__wrap_dlerror(void)
{
	return *reason ? reason : NULL;
}
// NOLINTEND(bugprone-reserved-identifier)
