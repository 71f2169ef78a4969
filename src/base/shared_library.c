#include "base/shared_library.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>

static const char *load(const struct shared_library *library)
{
	void *handle = dlopen(library->file, RTLD_LAZY);
	if (!handle)
		return dlerror() ?: "it cannot be loaded";
	char *slot = library->table;
	for (const char *name = library->names; *name; name += strlen(name) + 1) {
		void *address = dlsym(handle, name);
		if (!address)
			return dlerror() ?: "it cannot be loaded";
		slot = mempcpy(slot, &address, sizeof(address));
	}
	return library->initialize && !library->initialize() ? "it failed to start" : NULL;
}

const char *shared_library_missing(struct shared_library *library)
{
	static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
	pthread_mutex_lock(&lock);
	if (!library->is_tried)
		snprintf(library->why_missing, sizeof(library->why_missing), "%s",
			 load(library) ?: "");
	library->is_tried = true;
	pthread_mutex_unlock(&lock);
	return *library->why_missing ? library->why_missing : NULL;
}
