#include "events/mark.h"

#include <sys/mman.h>

#include "base/cleanup.h"
#include "base/text/text.h"
#include "os/procfs.h"

/* Libraries and recorders of different releases meet, so the form is fixed: PREFIX KIND : NAME. */
#define PREFIX "sonde-mark:"
#define PATH_BEFORE "/memfd:" PREFIX

static const char kind_letters[] = {
	[PROFILE_MARK_REGION_BEGIN] = 'b',
	[PROFILE_MARK_REGION_END] = 'e',
	[PROFILE_MARK_PAUSE] = 'p',
	[PROFILE_MARK_RESUME] = 'r',
};

bool mark_send(enum profile_mark_kind kind, const char *name)
{
	char message[250]; // the most that memfd_create takes
	snprintf(message, sizeof(message), PREFIX "%c:%s", kind_letters[kind], name);
	AUTO(close) int fd = memfd_create(message, MFD_CLOEXEC);
	void *page = fd < 0 ? MAP_FAILED : mmap(NULL, 1, PROT_READ | PROT_EXEC, MAP_PRIVATE, fd, 0);
	return page != MAP_FAILED && munmap(page, 1) == 0;
}

bool mark_parse(const char *path, enum profile_mark_kind *kind, struct bytes *name)
{
	if (!text_starts_with(path, PATH_BEFORE))
		return false;
	const char *rest = path + strlen(PATH_BEFORE);
	const char *letter = memchr(kind_letters, *rest, sizeof(kind_letters));
	if (!letter || rest[1] != ':' || !text_ends_with(rest + 2, PROCFS_DELETED))
		return false;
	*kind = letter - kind_letters;
	*name = (struct bytes){(const uint8_t *)rest + 2,
			       strlen(rest + 2) - strlen(PROCFS_DELETED)};
	return true;
}
