#include "os/descriptor_watch.h"

#include <sys/inotify.h>
#include <unistd.h>

#include "base/cleanup.h"
#include "base/clock.h"
#include "base/text/text.h"
#include "os/descriptor.h"

// Beyond these we start anew. Watches count against a limit that the user's programs share.
enum { MOST_DESCRIPTORS = 16384, MOST_WATCHES = 512 };

static const uint64_t renewal_interval_ns = 2 * NS_PER_MS, recent_ns = 50 * NS_PER_MS;

void descriptor_watch_fini(struct descriptor_watch *watch)
{
	vec_each(entry, &watch->all) {
		free(entry->link);
		free(entry->name);
	}
	vec_fini(&watch->all);
	id_map_fini(&watch->rows);
	id_map_fini(&watch->openings);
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
static void identify(struct descriptor_watch *watch, struct watched_descriptor *entry)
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
	    (is_file && !(entry->watch = watch_file(watch, entry))))
		return;
	entry->openings = openings_of(watch, entry->watch);
	if (has_same_link(entry) && (!is_file || watch_file(watch, entry) == entry->watch))
		entry->since = entry->checked_at = clock_now();
}

/* A file's event is queued before its descriptor exists, so the link is read first. */
static void look(struct descriptor_watch *watch, struct watched_descriptor *entry)
{
	uint64_t now = clock_now();
	if (entry->since && has_same_link(entry) &&
	    openings_of(watch, entry->watch) == entry->openings)
		entry->checked_at = now;
	else
		identify(watch, entry);
}

static struct watched_descriptor *entry_of(struct descriptor_watch *watch, uint32_t tid, int fd)
{
	if (watch->all.count >= MOST_DESCRIPTORS || watch->openings.entries.count >= MOST_WATCHES)
		descriptor_watch_fini(watch);
	uint64_t key = (uint64_t)tid << 32 | (uint32_t)fd;
	uint32_t row = id_map_get(&watch->rows, key);
	if (row == NO_INDEX) {
		row = watch->all.count;
		if (!vec_push(&watch->all, (struct watched_descriptor){.tid = tid, .fd = fd}) ||
		    !id_map_set(&watch->rows, key, row))
			return NULL;
	}
	watch->recent[row % WATCH_RECENT] = row + 1;
	return &watch->all.items[row];
}

struct wait_object descriptor_watch_find(struct descriptor_watch *watch, uint32_t tid, int fd,
					 uint64_t time)
{
	struct wait_object unknown = {.kind = PROFILE_OBJECT_DESCRIPTOR, .name = ""};
	struct watched_descriptor *entry = fd < 0 ? NULL : entry_of(watch, tid, fd);
	if (!entry)
		return unknown;
	entry->asked_at = time;
	if (time > entry->checked_at)
		look(watch, entry);
	return entry->since && entry->since <= time && time <= entry->checked_at
		       ? (struct wait_object){.kind = entry->kind, .name = entry->name}
		       : unknown;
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
			look(watch, entry);
	}
}
