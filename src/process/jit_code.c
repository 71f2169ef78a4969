#include "process/jit_code.h"

#include <fnmatch.h>
#include <sys/stat.h>

#include "base/clock.h"
#include "base/io/buffer.h"
#include "base/log.h"
#include "base/text/text.h"
#include "binary/jitdump.h"

#define READ_SIZE (1U << 20)
#define LARGEST_RECORD (256U << 20)
#define COMPARED_BYTES 16

/* Epochs grow with the run, so that their number stays small. */
#define SHORTEST_EPOCH (50 * NS_PER_MS)
#define EPOCHS_IN_AGE 8

bool jit_code_is_dump(const char *path)
{
	return fnmatch("jit-[0-9]*.dump", text_base_name(path), 0) == 0;
}

struct error *jit_code_open(int fd, const char *path, struct jit_code **out)
{
	AUTO(jit_code_free) struct jit_code *jit = calloc(1, sizeof(*jit));
	if (!jit) {
		close(fd);
		return error_no_memory();
	}
	jit->fd = fd;
	jit->path = strdup(path);
	if (!jit->path)
		return error_no_memory();
	*out = TAKE(jit);
	return NULL;
}

void jit_code_free(struct jit_code *jit)
{
	if (!jit)
		return;
	close(jit->fd);
	free(jit->path);
	jit_history_fini(&jit->history);
	free(jit);
}

/* The file is read and not mapped, since its owner could truncate it under us. */
static struct error *read_up_to(struct jit_code *jit, uint64_t file_size)
{
	SCOPED(buffer_fini) struct buffer buffer = {0};

	for (size_t wanted = READ_SIZE; jit->history.bytes_read < file_size;) {
		uint64_t offset = jit->history.bytes_read;
		size_t size = MIN(wanted, file_size - offset);
		uint8_t *room = buffer_room(&buffer, size);
		if (!room)
			return error_no_memory();

		ssize_t got = pread(jit->fd, room, size, (off_t)offset);
		if (got <= 0)
			break;
		TRY(jit_history_read(&jit->history, (struct bytes){room, got}, jit->now));
		if ((size_t)got < wanted)
			break;
		if (jit->history.bytes_read == offset) // one record is larger than that
			wanted *= 2;
		if (wanted > LARGEST_RECORD)
			return error_new(ERROR_LIMIT, "a record is larger than %u MB",
					 LARGEST_RECORD >> 20);
	}
	return NULL;
}

static struct error *read_on(struct jit_code *jit)
{
	struct stat status;
	if (jit->has_failed || fstat(jit->fd, &status) || status.st_size < JITDUMP_HEADER_SIZE ||
	    (uint64_t)status.st_size == jit->size_seen)
		return NULL;
	jit->size_seen = status.st_size;

	AUTO(error_free) struct error *err = read_up_to(jit, status.st_size);
	if (!err || err->code == ERROR_NO_MEMORY)
		return TAKE(err);
	log_at(LOG_NOTICE, "%s: %s; code announced from there on stays unnamed", jit->path,
	       err->message);
	jit->has_failed = true;
	return NULL;
}

struct error *jit_code_advance(struct jit_code *jit, uint64_t time)
{
	if (!jit->first_time)
		jit->first_time = time;
	jit->now = MAX(jit->now, time);
	if (jit->now >= jit->epoch_end) {
		jit->epoch++;
		jit->epoch_end = jit->now +
				 MAX(SHORTEST_EPOCH, (jit->now - jit->first_time) / EPOCHS_IN_AGE);
	}
	TRY(read_on(jit));
	while (jit->pieces_born < jit->history.pieces.count &&
	       jit->history.pieces.items[jit->pieces_born].born <= jit->now)
		jit->pieces_born++;
	return NULL;
}

const struct jit_piece *jit_code_find(const struct jit_code *jit, uint64_t runtime_addr)
{
	uint32_t index = jit_history_find(&jit->history, runtime_addr, jit->now);
	return index == NO_INDEX ? NULL : &jit->history.pieces.items[index];
}

bool jit_code_matches(const struct jit_code *jit, const struct jit_piece *piece,
		      uint64_t runtime_addr, struct bytes live_code)
{
	uint8_t announced[COMPARED_BYTES];
	size_t size = MIN(MIN(sizeof(announced), live_code.size), piece->end - runtime_addr);
	uint64_t offset = piece->code_offset + (runtime_addr - piece->start);

	return !size || (pread(jit->fd, announced, size, (off_t)offset) == (ssize_t)size &&
			 memcmp(announced, live_code.data, size) == 0);
}
