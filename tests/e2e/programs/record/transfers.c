/* Makes calls that nothing may cut short, in several threads, while ignored signals rain on it. */
#include <fcntl.h>
#include <netinet/in.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/random.h>
#include <sys/sendfile.h>
#include <sys/socket.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "modes.h"

enum { SIZE = 400000, KINDS = 17 }; // more than a pipe or socket holds

static uint8_t pattern[SIZE];
static atomic_long calls, faults;
static atomic_bool is_over;

static void check(const char *call, long result, long wanted)
{
	calls++;
	if (result != wanted && faults++ < 10)
		fprintf(stderr, "%s gave %ld for %ld (%m)\n", call, result, wanted);
}

#define CHECK(call, wanted) check(#call, call, wanted)

static NOINLINE void computes(void)
{
	for (int round = 0; round < 300000; round++)
		__asm__ volatile("");
}

/* Any byte that is lost or sent twice puts the stream out of step with the pattern. */
static void *verifies(void *fd)
{
	static __thread uint8_t got[SIZE];
	size_t at = 0;
	for (long size; (size = read((int)(intptr_t)fd, got, SIZE - at)) != 0;
	     at = (at + size) % SIZE) {
		check("a stream", size > 0 && memcmp(got, pattern + at, size) == 0, 1);
		size = size > 0 ? size : 0;
	}
	check("the end of a stream", (long)at, 0);
	return NULL;
}

static void *supplies(void *fd)
{
	while (send((int)(intptr_t)fd, pattern, SIZE, MSG_NOSIGNAL) == SIZE)
		calls++;
	check("a send that ended early", is_over, true);
	return NULL;
}

static void *waits(void *milliseconds)
{
	int epoll_fd = epoll_create1(0), length = (int)(intptr_t)milliseconds;
	sigset_t never;
	sigemptyset(&never);
	for (int round = 0; !is_over; round++) {
		double began = wall_seconds();
		if (round % 2)
			CHECK(epoll_wait(epoll_fd, &(struct epoll_event){0}, 1, length), 0);
		else
			CHECK(sigtimedwait(&never, NULL, &(struct timespec){0, length * 1000000L}) <
					      0
				      ? errno
				      : 0,
			      EAGAIN);
		check("a time-out", wall_seconds() - began >= length * 1e-3, 1);
	}
	return NULL;
}

struct channels {
	int pipe[2], unix_out[2], tcp_out[2], in[2], spliced[2];
	int file, copy, zero, random;
	pthread_t partners[4];
	uint8_t got[SIZE];
};

static void tcp_pair(int *ends)
{
	struct sockaddr_in address = {.sin_family = AF_INET,
				      .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
	socklen_t size = sizeof(address);
	int listener = socket(AF_INET, SOCK_STREAM, 0);
	ends[1] = socket(AF_INET, SOCK_STREAM, 0);
	setsockopt(ends[1], SOL_SOCKET, SO_SNDBUF, &(int){65536}, sizeof(int));
	EXPECT(bind(listener, &address, size) == 0 && listen(listener, 1) == 0 &&
	       getsockname(listener, &address, &size) == 0 &&
	       connect(ends[1], &address, size) == 0);
	ends[0] = accept(listener, NULL, NULL);
	close(listener);
}

static struct channels *open_channels(void)
{
	struct channels *c = calloc(1, sizeof(*c));
	EXPECT(pipe(c->pipe) == 0 && pipe(c->spliced) == 0 &&
	       socketpair(AF_UNIX, SOCK_STREAM, 0, c->unix_out) == 0 &&
	       socketpair(AF_UNIX, SOCK_STREAM, 0, c->in) == 0);
	EXPECT(fcntl(c->spliced[1], F_SETPIPE_SZ, 1 << 19) > 0);
	tcp_pair(c->tcp_out);
	c->file = memfd_create("file", 0);
	c->copy = memfd_create("copy", 0);
	c->zero = open("/dev/zero", O_RDONLY);
	c->random = open("/dev/urandom", O_RDONLY);
	EXPECT(write(c->file, pattern, SIZE) == SIZE);
	int ends[] = {c->pipe[0], c->unix_out[0], c->tcp_out[0], c->in[1]};
	for (int i = 0; i < 4; i++)
		pthread_create(&c->partners[i], NULL, i < 3 ? verifies : supplies,
			       (void *)(intptr_t)ends[i]);
	return c;
}

static void close_channels(struct channels *c)
{
	int ends[] = {c->pipe[1], c->unix_out[1], c->tcp_out[1], c->in[0]};
	for (int i = 0; i < 4; i++) {
		close(ends[i]);
		pthread_join(c->partners[i], NULL);
	}
	free(c);
}

static void transfer(struct channels *c, int kind)
{
	enum { PART = 100001 };
	struct iovec out[] = {{pattern, PART}, {pattern + PART, 0}, {pattern + PART, SIZE - PART}};
	struct iovec in[] = {{c->got, PART}, {c->got + PART, SIZE - PART}};
	struct mmsghdr messages[] = {{.msg_hdr = {.msg_iov = out, .msg_iovlen = 1}},
				     {.msg_hdr = {.msg_iov = out + 1, .msg_iovlen = 2}}};
	struct mmsghdr rooms[] = {{.msg_hdr = {.msg_iov = in, .msg_iovlen = 1}},
				  {.msg_hdr = {.msg_iov = in + 1, .msg_iovlen = 1}}};
	off_t from = 0, to = 0;
	switch (kind) {
	case 0:
		return CHECK(write(c->pipe[1], pattern, SIZE), SIZE);
	case 1:
		return CHECK(writev(c->pipe[1], out, 3), SIZE);
	case 2:
		return CHECK(write(c->tcp_out[1], pattern, SIZE), SIZE);
	case 3:
		return CHECK(send(c->unix_out[1], pattern, SIZE, 0), SIZE);
	case 4:
		return CHECK(sendmsg(c->tcp_out[1],
				     &(struct msghdr){.msg_iov = out, .msg_iovlen = 3}, 0),
			     SIZE);
	case 5:
		return CHECK(sendmmsg(c->unix_out[1], messages, 2, 0) == 2
				     ? messages[0].msg_len + messages[1].msg_len
				     : 0,
			     SIZE);
	case 6:
		return CHECK(sendfile(c->unix_out[1], c->file, &from, SIZE), SIZE);
	case 7:
		return CHECK(sendfile(c->copy, c->file, &from, SIZE) + lseek(c->copy, 0, SEEK_SET),
			     SIZE);
	case 8:
		return CHECK(copy_file_range(c->file, &from, c->copy, &to, SIZE, 0), SIZE);
	case 9:
		CHECK(splice(c->file, &from, c->spliced[1], NULL, SIZE, 0), SIZE);
		return CHECK(splice(c->spliced[0], NULL, c->unix_out[1], NULL, SIZE, 0), SIZE);
	case 10:
		return CHECK(getrandom(c->got, SIZE, 0), SIZE);
	case 11:
		return CHECK(readv(c->random, in, 2), SIZE);
	case 12:
		return CHECK(pread(c->zero, c->got, SIZE, 0), SIZE);
	case 13:
		return CHECK(recv(c->in[0], c->got, SIZE, MSG_WAITALL) +
				     !!memcmp(c->got, pattern, SIZE),
			     SIZE);
	case 14:
		return CHECK(recvmsg(c->in[0], &(struct msghdr){.msg_iov = in, .msg_iovlen = 2},
				     MSG_WAITALL) +
				     !!memcmp(c->got, pattern, SIZE),
			     SIZE);
	case 15:
		return CHECK(recvmmsg(c->in[0], rooms, 2, MSG_WAITALL, NULL) +
				     !!memcmp(c->got, pattern, SIZE),
			     2);
	default:
		return CHECK(pwritev2(c->pipe[1], out, 3, -1, 0), SIZE);
	}
}

/* Only after the last thread has been made: that blocks signals, and then none is ignored. */
static void start_rain(void)
{
	static const int ignored[] = {SIGWINCH, SIGURG, SIGUSR2, SIGCHLD};
	signal(SIGUSR2, SIG_IGN);
	pid_t target = getpid();
	if (fork() != 0)
		return;
	closefrom(0);
	for (unsigned i = 0; getppid() == target; i++) {
		kill(target, ignored[i % 4]);
		usleep(100);
	}
	_exit(0);
}

__attribute__((constructor)) static void make_pattern(void)
{
	for (size_t i = 0; i < SIZE; i++)
		pattern[i] = i * 2654435761U >> 13;
}

static void *transfers_until_over(void *channels)
{
	for (int round = 0; !is_over; round++) {
		computes();
		transfer(channels, round % KINDS);
	}
	return NULL;
}

/* storm ROUNDS: the main thread and another each make every kind of transfer that often. */
static void storm(char **arguments)
{
	struct channels *own = open_channels(), *others = open_channels();
	pthread_t threads[3];
	pthread_create(&threads[0], NULL, transfers_until_over, others);
	pthread_create(&threads[1], NULL, waits, (void *)1);
	pthread_create(&threads[2], NULL, waits, (void *)100);
	start_rain();
	for (long round = strtol(arguments[0], NULL, 10) * KINDS; round > 0; round--) {
		computes();
		transfer(own, (int)(round % KINDS));
	}
	is_over = true;
	for (int i = 0; i < 3; i++)
		pthread_join(threads[i], NULL);
	close_channels(own);
	close_channels(others);
	printf("%ld faults in %ld calls\n", faults, calls);
}

/* stream COUNT: writes the pattern to standard output that often, out of reach of its parent's
 * group. */
static void stream(char **arguments)
{
	setpgid(0, 0);
	start_rain();
	for (long left = strtol(arguments[0], NULL, 10); left > 0; left--) {
		computes();
		CHECK(write(STDOUT_FILENO, pattern, SIZE), SIZE);
	}
	EXPECT(faults == 0);
}

static void *times_out_once(void *unused)
{
	int epoll_fd = epoll_create1(0);
	CHECK(epoll_wait(epoll_fd, &(struct epoll_event){0}, 1, 300), 0);
	is_over = true;
	return unused;
}

/* Computes until another thread's wait has timed out, which it would never do if restarts set it
 * back. */
static void deadline(char **unused)
{
	pthread_t thread;
	pthread_create(&thread, NULL, times_out_once, unused);
	start_rain();
	while (!is_over)
		computes();
	printf("%ld faults\n", faults);
}

static void *forks_and_computes(void *unused)
{
	pid_t child = fork();
	if (child == 0) {
		prctl(PR_SET_PDEATHSIG, SIGKILL);
		pause();
	}
	SPIN(0.3);
	kill(child, SIGKILL);
	waitpid(child, NULL, 0);
	return unused;
}

/* A thread other than the main one has a child. */
static void forking_thread(char **unused)
{
	pthread_t thread;
	pthread_create(&thread, NULL, forks_and_computes, unused);
	pthread_join(thread, NULL);
}

static void take_alarm(int number)
{
	(void)number;
	is_over = true;
}

/* A signal with a handler must still end a write, as it does without a tracer. */
static void real_signal(char **unused)
{
	(void)unused;
	static uint8_t block[64 << 20];
	int ends[2];
	EXPECT(pipe(ends) == 0);
	if (fork() == 0) {
		close(ends[1]);
		for (int i = 0; i < 500; i++)
			EXPECT(read(ends[0], block, 65536) > 0);
		prctl(PR_SET_PDEATHSIG, SIGKILL);
		kill(getppid(), SIGALRM);
		pause();
	}
	sigaction(SIGALRM, &(struct sigaction){.sa_handler = take_alarm}, NULL);
	long written = write(ends[1], block, sizeof(block));
	EXPECT(is_over && written > 0 && written <= 500L * 65536 + fcntl(ends[1], F_GETPIPE_SZ));
	say("cut by its handler");
}

enum { PASSES = 3000 };

union control {
	struct cmsghdr header;
	char room[CMSG_SPACE(sizeof(int))];
};

static void *passes_descriptors(void *fd)
{
	union control control = {{CMSG_LEN(sizeof(int)), SOL_SOCKET, SCM_RIGHTS}};
	struct msghdr last = {.msg_iov = &(struct iovec){pattern, 1},
			      .msg_iovlen = 1,
			      .msg_control = &control,
			      .msg_controllen = sizeof(control)};
	for (int pass = 0; pass < PASSES; pass++)
		EXPECT(send((int)(intptr_t)fd, pattern, SIZE - 1, 0) == SIZE - 1 &&
		       sendmsg((int)(intptr_t)fd, &last, 0) == 1);
	close((int)(intptr_t)fd);
	return NULL;
}

/* Each descriptor comes with the last byte of a long message. */
static void descriptors(char **unused)
{
	(void)unused;
	static uint8_t got[SIZE];
	int ends[2], count = 0;
	pthread_t thread;
	EXPECT(socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0);
	pthread_create(&thread, NULL, passes_descriptors, (void *)(intptr_t)ends[1]);
	for (;;) {
		union control control;
		struct msghdr message = {.msg_iov = &(struct iovec){got, SIZE},
					 .msg_iovlen = 1,
					 .msg_control = &control,
					 .msg_controllen = sizeof(control)};
		if (recvmsg(ends[0], &message, MSG_WAITALL) <= 0)
			break;
		count += message.msg_controllen && close(*(int *)CMSG_DATA(&control.header)) == 0;
	}
	printf("%d lost\n", PASSES - count);
}

MAIN(MODE(descriptors), MODE(storm), MODE(stream), MODE(deadline), MODE(forking_thread),
     MODE(real_signal))
