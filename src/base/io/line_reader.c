#include "base/io/line_reader.h"

#include <errno.h>
#include <poll.h>
#include <unistd.h>

enum { MAX_BATCH_BYTES = 16 << 20, READ_SIZE = 256 << 10 };

void line_reader_fini(struct line_reader *reader)
{
	buffer_fini(&reader->pending);
}

static bool has_more_ready(int fd)
{
	return poll(&(struct pollfd){.fd = fd, .events = POLLIN}, 1, 0) > 0;
}

struct error *line_reader_next(struct line_reader *reader, struct lines *out)
{
	struct buffer *pending = &reader->pending;
	if (reader->given) {
		pending->size -= reader->given;
		memmove(pending->data, pending->data + reader->given, pending->size);
	}
	reader->given = 0;
	while (!reader->at_end && pending->size < MAX_BATCH_BYTES &&
	       (!reader->given || has_more_ready(reader->fd))) {
		uint8_t *room = buffer_room(pending, READ_SIZE);
		if (!room)
			return error_no_memory();
		ssize_t size = TEMP_FAILURE_RETRY(read(reader->fd, room, READ_SIZE));
		if (size < 0)
			return error_system(errno, "cannot read");
		pending->size += size;
		reader->at_end = size == 0;
		const uint8_t *last_end = memrchr(room, '\n', size);
		if (last_end || reader->at_end)
			reader->given =
				last_end ? last_end + 1 - pending->data : (ssize_t)pending->size;
	}
	if (!reader->given && !reader->at_end)
		return error_new(ERROR_LIMIT, "a line is longer than %d MB", MAX_BATCH_BYTES >> 20);
	*out = lines_of((struct bytes){pending->data, reader->given});
	return NULL;
}
