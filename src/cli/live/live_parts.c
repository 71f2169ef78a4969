#include "cli/live/live_parts.h"

#include <errno.h>
#include <stdio.h>
#include <sys/socket.h>

#include "base/log.h"
#include "load/find_profiles.h"
#include "load/merger.h"
#include "os/output_file.h"

struct envelope {
	char byte;
	struct iovec content;
	_Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof(int))];
	struct msghdr message;
};

static void envelope_init(struct envelope *envelope)
{
	*envelope = (struct envelope){.content = {&envelope->byte, 1},
				      .message = {.msg_iov = &envelope->content,
						  .msg_iovlen = 1,
						  .msg_control = envelope->control,
						  .msg_controllen = sizeof(envelope->control)}};
}

struct error *live_parts_send(void *socket_fd, int fd)
{
	struct envelope envelope;
	envelope_init(&envelope);
	struct cmsghdr *header = CMSG_FIRSTHDR(&envelope.message);
	*header = (struct cmsghdr){.cmsg_len = CMSG_LEN(sizeof(fd)),
				   .cmsg_level = SOL_SOCKET,
				   .cmsg_type = SCM_RIGHTS};
	memcpy(CMSG_DATA(header), &fd, sizeof(fd));
	envelope.message.msg_controllen = fd < 0 ? 0 : envelope.message.msg_controllen;
	return sendmsg(*(int *)socket_fd, &envelope.message, MSG_NOSIGNAL) > 0
		       ? NULL
		       : error_system(errno, "handing samples to the screen");
}

void live_parts_fini(struct live_parts *live)
{
	vec_each(part, &live->parts)
		close(part->fd);
	vec_fini(&live->parts);
	vec_fini(&live->paths);
	close_at(&live->socket_fd);
}

static struct error *keep(struct live_parts *live, int fd)
{
	struct live_part part = {.fd = fd};
	snprintf(part.path, sizeof(part.path), "/proc/self/fd/%d", fd);
	if (!vec_reserve(&live->paths, 1) || !vec_push(&live->parts, part)) {
		close(fd);
		return error_no_memory();
	}
	while (live->parts.count > (live->has_gap ? 1 : live->most)) {
		close(live->parts.items[0].fd);
		memmove(live->parts.items, live->parts.items + 1,
			--live->parts.count * sizeof(part));
	}
	for (live->paths.count = 0; live->paths.count < live->parts.count; live->paths.count++)
		live->paths.items[live->paths.count] = live->parts.items[live->paths.count].path;
	return NULL;
}

struct error *live_parts_receive(struct live_parts *live, bool keeps)
{
	struct envelope envelope;
	envelope_init(&envelope);
	live->has_ended = TEMP_FAILURE_RETRY(recvmsg(live->socket_fd, &envelope.message,
						     MSG_CMSG_CLOEXEC)) <= 0;
	live->has_begun |= !live->has_ended;
	const struct cmsghdr *header = live->has_ended ? NULL : CMSG_FIRSTHDR(&envelope.message);
	AUTO(close) int fd = -1;
	if (header)
		memcpy(&fd, CMSG_DATA(header), sizeof(fd));
	if (fd < 0)
		return NULL;
	TRY(keeps ? keep(live, TAKE_FD(fd)) : NULL);
	live->has_gap = !keeps;
	return NULL;
}

struct error *live_parts_save(const struct live_parts *live, const char *program)
{
	if (!live->parts.count)
		return error_new(ERROR_NOT_FOUND, "there is nothing to save yet");
	SCOPED(profile_paths_fini) struct profile_paths paths = {0};
	SCOPED(output_file_fini) struct output_file file = {0};
	TRY(find_profiles(live->paths.items, live->paths.count, &paths));
	TRY(output_file_open(&file, NULL, program));
	TRY(merger_write(paths.files.items, paths.files.count, true, file.fd, file.path));
	TRY(output_file_begin(&file) ?: output_file_close(&file));
	log_at(LOG_NOTICE, "saved as %s", file.path);
	return NULL;
}
