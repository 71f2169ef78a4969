/* Tells what a running thread's descriptor was at a past moment, or that this cannot be known.
 *
 * By the time that we see a sample, its descriptor may have been closed and given to another file.
 * So the moment must lie between two looks that agree. For a socket or a pipe that is proof, since
 * one that was closed never comes back. A file can, so inotify must also say that nobody has opened
 * it in between. Nothing here holds a file open. */
#pragma once

#include "base/containers/id_map.h"
#include "os/wait_object.h"

enum { WATCH_RECENT = 4 };

struct watched_descriptor {
	uint32_t tid; // through which it is read
	int fd;
	int watch;		    // inotify's number for its file, or 0
	uint32_t openings;	    // of that file, before `since`
	uint64_t since, checked_at; // it was `link` throughout; 0 if nothing is known
	uint64_t asked_at;
	char *link, *name;
	enum profile_object_kind kind;
};

struct descriptor_survey {
	uint64_t due_at;
	long position;
};

/* Set the first field, and zero the rest. */
struct descriptor_watch {
	bool avoids_inotify; // of which a user has few, and the program may want one

	VEC(struct descriptor_survey) surveys;
	struct id_map survey_rows; // by process
	VEC(struct watched_descriptor) all;
	struct id_map rows;	       // by process and descriptor
	struct id_map openings;	       // by watch: how often its file has been opened
	uint32_t recent[WATCH_RECENT]; // rows plus 1
	uint64_t renewed_at, survey_debt_until;
	bool has_tried_inotify;
	int inotify_fd;
};

void descriptor_watch_fini(struct descriptor_watch *watch);

/* PROFILE_OBJECT_DESCRIPTOR if it is not known, as without memory. The name is valid until the
 * next call here. */
struct wait_object descriptor_watch_find(struct descriptor_watch *watch, uint32_t pid, uint32_t tid,
					 int fd, uint64_t time);

/* For a process that may soon be asked about: takes a look at its descriptors, since a
 * server's samples seldom meet one twice. Call it often; it keeps to 1% of the time. */
void descriptor_watch_survey(struct descriptor_watch *watch, uint32_t pid, uint32_t tid);

/* Looks again at the few that were asked for last, so that a file which has taken the place of one
 * is known before its first sample. */
void descriptor_watch_renew(struct descriptor_watch *watch);
