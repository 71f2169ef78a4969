#include "os/descriptor_watch.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/inotify.h>
#include <unistd.h>

#include "base/cleanup.h"
#include "base/clock.h"
#include "base/text/text.h"
#include "os/descriptor.h"
#include "os/procfs.h"

// Beyond these we start anew. Watches count against a limit that the user's programs share.
enum { MOST_DESCRIPTORS = 16384, MOST_WATCHES = 512 };

enum { SURVEYS_TAKE_ONE_IN = 100 };
static const uint64_t longest_survey_ns = 2 * NS_PER_MS, most_survey_debt_ns = 2 * NS_PER_SECOND;
static const uint64_t survey_interval_ns = 100 * NS_PER_MS;
static const uint64_t youth_ns = 4 * NS_PER_MS; // the shortest processes are not worth a survey

static const uint64_t renewal_interval_ns = NS_PER_MS / 2, recent_ns = 50 * NS_PER_MS;

void descriptor_watch_fini(struct descriptor_watch *watch)
{
	vec_each(entry, &watch->all) {
		free(entry->link);
		free(entry->name);
	}
	vec_fini(&watch->all);
	id_map_fini(&watch->rows);
	id_map_fini(&watch->openings);
	vec_fini(&watch->surveys);
	id_map_fini(&watch->survey_rows);
	if (watch->has_tried_inotify && watch->inotify_fd >= 0)
		close(watch->inotify_fd);
	*watch = (struct descriptor_watch){0};
}

/* Any event counts: the other kinds say that a watch has ended, or that events were lost. */
static void count_openings(struct descriptor_watch *watch)
{
	char events[4096] __attribute__((aligned(__alignof__(struct inotify_event))));
	for (ssize_t size; (size = read(watch->inotify_fd, events, sizeof(events))) > 0;) {
		for (const char *at = events; at < events + size;) {
			const struct inotify_event *event = (const void *)at;
			at += sizeof(*event) + event->len;
			vec_each(file, &watch->openings.entries)
				file->value += event->wd < 0 || file->key == (uint64_t)event->wd;
		}
	}
}

/* Gives the number of the watch on what the descriptor is now, or 0. */
static int watch_file(struct descriptor_watch *watch, const struct watched_descriptor *entry)
{
	if (watch->avoids_inotify)
		return 0;
	if (!watch->has_tried_inotify)
		watch->inotify_fd = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
	watch->has_tried_inotify = true;
	int number = inotify_add_watch(watch->inotify_fd,
				       descriptor_path(entry->tid, entry->fd).text, IN_OPEN);
	return number > 0 && (id_map_get(&watch->openings, number) != NO_INDEX ||
			      id_map_set(&watch->openings, number, 0))
		       ? number
		       : 0;
}

static uint32_t openings_of(struct descriptor_watch *watch, int number)
{
	if (!number)
		return 0;
	count_openings(watch);
	return id_map_get(&watch->openings, number);
}

static bool has_same_link(const struct watched_descriptor *entry)
{
	char link[PATH_MAX];
	return descriptor_read_link(entry->tid, entry->fd, link) && text_equal(link, entry->link);
}

/* Each fact is read twice, around the others, so that all are of one file. */
static void identify(struct descriptor_watch *watch, struct watched_descriptor *entry,
		     bool may_watch)
{
	char link[PATH_MAX];
	entry->since = entry->checked_at = entry->watch = 0;
	free(TAKE(entry->link));
	free(TAKE(entry->name));
	if (!descriptor_read_link(entry->tid, entry->fd, link) || !(entry->link = strdup(link)))
		return;
	bool is_file = link[0] == '/';
	struct wait_object object = descriptor_object(entry->tid, entry->fd, link);
	entry->kind = object.kind;
	if (!(entry->name = strdup(object.name)) ||
	    (is_file && !(may_watch && (entry->watch = watch_file(watch, entry)))))
		return;
	entry->openings = openings_of(watch, entry->watch);
	if (has_same_link(entry) && (!is_file || watch_file(watch, entry) == entry->watch))
		entry->since = entry->checked_at = clock_now();
}

/* A file's event is queued before its descriptor exists, so the link is read first. */
static void look(struct descriptor_watch *watch, struct watched_descriptor *entry, bool may_watch)
{
	uint64_t now = clock_now();
	if (entry->since && has_same_link(entry) &&
	    openings_of(watch, entry->watch) == entry->openings)
		entry->checked_at = now;
	else
		identify(watch, entry, may_watch);
}

static struct watched_descriptor *entry_of(struct descriptor_watch *watch, uint32_t pid,
					   uint32_t tid, int fd)
{
	uint64_t key = (uint64_t)pid << 32 | (uint32_t)fd;
	uint32_t row = id_map_get(&watch->rows, key);
	if (row == NO_INDEX) {
		row = watch->all.count;
		if (!vec_push(&watch->all, (struct watched_descriptor){.tid = tid, .fd = fd}) ||
		    !id_map_set(&watch->rows, key, row))
			return NULL;
	}
	watch->all.items[row].tid = tid;
	return &watch->all.items[row];
}

static void make_room(struct descriptor_watch *watch)
{
	if (watch->all.count + watch->surveys.count < MOST_DESCRIPTORS &&
	    watch->openings.entries.count < MOST_WATCHES)
		return;
	struct descriptor_watch empty = {.avoids_inotify = watch->avoids_inotify,
					 .survey_debt_until = watch->survey_debt_until};
	descriptor_watch_fini(watch);
	*watch = empty;
}

/* Goes on from a position in the folder, and gives the next, or 0 at its end. */
static long survey_folder(struct descriptor_watch *watch, uint32_t pid, uint32_t tid, long position,
			  uint64_t until)
{
	int folder_fd = procfs_open(tid, "fd", O_RDONLY | O_DIRECTORY);
	DIR *folder = folder_fd < 0 ? NULL : fdopendir(folder_fd);
	if (!folder) {
		close_at(&folder_fd);
		return 0;
	}
	seekdir(folder, position);
	position = 0;
	for (struct dirent *name; !position && (name = readdir(folder));) {
		char *end;
		int fd = (int)strtol(name->d_name, &end, 10);
		struct watched_descriptor *entry = *end ? NULL : entry_of(watch, pid, tid, fd);
		if (!entry)
			continue;
		// Half of the watches are left to the files that are asked for.
		look(watch, entry,
		     entry->watch || watch->openings.entries.count < MOST_WATCHES / 2);
		position = clock_now() > until ? telldir(folder) : 0;
	}
	closedir(folder);
	return position;
}

void descriptor_watch_survey(struct descriptor_watch *watch, uint32_t pid, uint32_t tid)
{
	make_room(watch);
	uint64_t now = clock_now();
	uint32_t row = id_map_get(&watch->survey_rows, pid);
	if (row == NO_INDEX) {
		if (vec_push(&watch->surveys,
			     (struct descriptor_survey){.due_at = now + youth_ns}) &&
		    !id_map_set(&watch->survey_rows, pid, watch->surveys.count - 1))
			watch->surveys.count--;
		return;
	}
	struct descriptor_survey *survey = &watch->surveys.items[row];
	if (now < survey->due_at || watch->survey_debt_until > now + most_survey_debt_ns)
		return;
	survey->position =
		survey_folder(watch, pid, tid, survey->position, now + longest_survey_ns);
	survey->due_at = now + (survey->position ? 2 * longest_survey_ns : survey_interval_ns);
	watch->survey_debt_until =
		MAX(watch->survey_debt_until, now) + SURVEYS_TAKE_ONE_IN * (clock_now() - now);
}

struct wait_object descriptor_watch_find(struct descriptor_watch *watch, uint32_t pid, uint32_t tid,
					 int fd, uint64_t time)
{
	make_room(watch);
	struct watched_descriptor *entry = fd < 0 ? NULL : entry_of(watch, pid, tid, fd);
	if (entry) {
		uint32_t row = entry - watch->all.items;
		watch->recent[row % WATCH_RECENT] = row + 1;
		entry->asked_at = time;
		if (time > entry->checked_at)
			look(watch, entry, true);
		if (entry->since && entry->since <= time && time <= entry->checked_at)
			return (struct wait_object){.kind = entry->kind, .name = entry->name};
	}
	return (struct wait_object){.kind = PROFILE_OBJECT_DESCRIPTOR, .name = ""};
}

void descriptor_watch_renew(struct descriptor_watch *watch)
{
	uint64_t now = watch->all.count ? clock_now() : 0;
	if (now < watch->renewed_at + renewal_interval_ns)
		return;
	watch->renewed_at = now;
	for (size_t i = 0; i < WATCH_RECENT; i++) {
		struct watched_descriptor *entry =
			watch->recent[i] ? &watch->all.items[watch->recent[i] - 1] : NULL;
		if (entry && now < entry->asked_at + recent_ns)
			look(watch, entry, true);
	}
}
