#include "cli/web_browser.h"

#include <errno.h>
#include <fcntl.h>
#include <spawn.h>

static const char *setting(const char *name)
{
	const char *value = getenv(name);
	return value && *value ? value : NULL;
}

/* A browser outlives us, and must hold neither the terminal nor a pipe. Gives an error number. */
static int spawn_detached(char *const *words)
{
	posix_spawn_file_actions_t actions;
	posix_spawnattr_t attributes;
	posix_spawn_file_actions_init(&actions);
	posix_spawnattr_init(&attributes);
	int errnum = posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID);
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO && !errnum; fd++)
		errnum = posix_spawn_file_actions_addopen(&actions, fd, "/dev/null", O_RDWR, 0);
	if (!errnum)
		errnum = posix_spawnp(NULL, words[0], &actions, &attributes, words, environ);
	posix_spawnattr_destroy(&attributes);
	posix_spawn_file_actions_destroy(&actions);
	return errnum;
}

struct error *web_browser_open(const char *path)
{
	const char *program = setting("BROWSER");
	if (!program && !setting("DISPLAY") && !setting("WAYLAND_DISPLAY"))
		return error_new(ERROR_NOT_FOUND, "there is no desktop here");
	// An absolute path is never taken for an option or a host.
	AUTO(free) char *absolute = realpath(path, NULL);
	if (!absolute)
		return error_system(errno, "%s", path);
	char *words[] = {(char *)(program ?: "xdg-open"), absolute, NULL};
	int errnum = spawn_detached(words);
	return errnum ? error_system(errnum, "starting %s", words[0]) : NULL;
}
