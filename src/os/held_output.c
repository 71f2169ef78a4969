#include "os/held_output.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <termios.h>

#include "base/io/file.h"
#include "base/text/text.h"

enum { BLOCK_SIZE = 64 << 10, MOST_LAST_BLOCKS = 64 };

static struct error *open_file(struct held_output *held)
{
	AUTO(free) char *path = text_format("%s/sonde-output-XXXXXX", getenv("TMPDIR") ?: "/tmp");
	if (!path)
		return error_no_memory();
	if ((held->file_fd = mkostemp(path, O_CLOEXEC)) < 0)
		return error_advise(error_system(errno, "%s", path),
				    "set TMPDIR to a folder for the program's output");
	unlink(path);
	return NULL;
}

struct error *held_output_open(struct held_output *held)
{
	*held = (struct held_output){.their_fd = -1, .file_fd = -1};
	held->our_fd = posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC | O_NONBLOCK);
	if (held->our_fd < 0 || unlockpt(held->our_fd) != 0 ||
	    (held->their_fd = open(ptsname(held->our_fd) ?: "", O_RDWR | O_NOCTTY | O_CLOEXEC)) < 0)
		return error_system(errno, "opening a terminal for the program");
	struct winsize size;
	struct termios modes;
	if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0)
		ioctl(held->their_fd, TIOCSWINSZ, &size);
	// Our own terminal will do both, as the bytes pass through it.
	if (tcgetattr(STDOUT_FILENO, &modes) == 0) {
		modes.c_oflag &= ~OPOST;
		modes.c_lflag &= ~ECHO;
		tcsetattr(held->their_fd, TCSANOW, &modes);
	}
	return open_file(held);
}

void held_output_close(struct held_output *held)
{
	close_at(&held->our_fd);
	close_at(&held->their_fd);
	close_at(&held->file_fd);
	buffer_fini(&held->unwritten);
	*held = (struct held_output){.our_fd = -1, .their_fd = -1, .file_fd = -1};
}

/* It does not become the session's own, whose end would hang up on the program's daemons. */
void held_output_adopt(struct held_output *held)
{
	setsid();
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
		if (isatty(fd))
			dup2(held->their_fd, fd);
	held_output_close(held);
}

static void pass_on(struct bytes bytes)
{
	error_free(file_write_all(STDOUT_FILENO, "standard output", bytes));
}

bool held_output_take(struct held_output *held)
{
	uint8_t block[BLOCK_SIZE];
	ssize_t size = read(held->our_fd, block, sizeof(block));
	if (size <= 0)
		return false;
	if (held->file_fd < 0) {
		pass_on((struct bytes){block, size});
		return true;
	}
	ssize_t written = held->unwritten.size ? 0 : write(held->file_fd, block, size);
	written = MAX(written, 0);
	held->size += written;
	buffer_put(&held->unwritten, block + written, size - written);
	return true;
}

void held_output_tail(const struct held_output *held, size_t most, struct buffer *out)
{
	size_t in_memory = MIN(held->unwritten.size, most),
	       in_file = MIN(held->size, most - in_memory);
	uint8_t *room = buffer_room(out, in_file);
	ssize_t got = room ? pread(held->file_fd, room, in_file, (off_t)(held->size - in_file)) : 0;
	out->size += MAX(got, 0);
	if (in_memory)
		buffer_put(out, held->unwritten.data + held->unwritten.size - in_memory, in_memory);
}

void held_output_release(struct held_output *held)
{
	AUTO(close) int fd = TAKE_FD(held->file_fd);
	uint8_t block[BLOCK_SIZE];
	for (off_t at = 0, size; (size = pread(fd, block, sizeof(block), at)) > 0; at += size)
		pass_on((struct bytes){block, size});
	pass_on(buffer_bytes(&held->unwritten));
	held->unwritten.size = 0;
}

static bool is_hung_up(const struct held_output *held, int patience_ms)
{
	struct pollfd end = {.fd = held->our_fd, .events = POLLIN};
	return poll(&end, 1, patience_ms) > 0 && !(end.revents & POLLIN);
}

void held_output_finish(struct held_output *held)
{
	close_at(&held->their_fd);
	for (int blocks = 0; blocks < MOST_LAST_BLOCKS && held_output_take(held);)
		blocks++;
	if (is_hung_up(held, 0) || fork() != 0)
		return;
	// Like the daemon that it serves, it takes no notice of the terminal's signals.
	setsid();
	signal(SIGTERM, SIG_DFL);
	sigprocmask(SIG_SETMASK, &(sigset_t){0}, NULL);
	while (!is_hung_up(held, -1))
		held_output_take(held);
	_exit(0);
}
