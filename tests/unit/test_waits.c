#include <fcntl.h>
#include <sys/socket.h>

#include "base/cleanup.h"
#include "base/clock.h"
#include "check.h"
#include "os/descriptor_watch.h"
#include "sampling/wait_counter.h"

static struct wait_object find(struct descriptor_watch *watch, int fd, uint64_t time)
{
	return descriptor_watch_find(watch, getpid(), getpid(), fd, time);
}

static void reopen(int fd, const char *path)
{
	close(fd);
	assert_int_equal(open(path, O_RDONLY), fd);
}

TEST(a_file_is_named_only_between_two_looks_with_no_opening_between)
{
	char path[] = "/tmp/sonde-watch-XXXXXX";
	int fd = mkstemp(path);
	SCOPED(descriptor_watch_fini) struct descriptor_watch watch = {0};
	assert_int_equal(find(&watch, fd, clock_now()).kind, PROFILE_OBJECT_DESCRIPTOR);
	// The user's other programs may have taken all the instances of inotify.
	bool can_prove = watch.inotify_fd >= 0;
	assert_string_equal(find(&watch, fd, clock_now()).name, can_prove ? path : "");

	reopen(fd, "/dev/null");
	uint64_t meanwhile = clock_now();
	reopen(fd, path);
	assert_int_equal(find(&watch, fd, meanwhile).kind, PROFILE_OBJECT_DESCRIPTOR);
	assert_string_equal(find(&watch, fd, clock_now()).name, can_prove ? path : "");
	unlink(path);
	close(fd);
	assert_int_equal(find(&watch, fd, clock_now()).kind, PROFILE_OBJECT_DESCRIPTOR);
}

TEST(a_socket_needs_no_inotify_and_its_successor_is_not_taken_for_it)
{
	SCOPED(descriptor_watch_fini) struct descriptor_watch watch = {.avoids_inotify = true};
	int fd = socket(AF_UNIX, SOCK_STREAM, 0), ends[2];
	find(&watch, fd, clock_now());
	assert_string_equal(find(&watch, fd, clock_now()).name, "Unix");
	uint64_t before = clock_now();
	assert_int_equal(pipe(ends), 0);
	dup2(ends[0], fd);
	assert_int_equal(find(&watch, fd, before).kind, PROFILE_OBJECT_DESCRIPTOR);
	assert_int_equal(find(&watch, fd, clock_now()).kind, PROFILE_OBJECT_PIPE);
	close(fd);
	close(ends[0]);
	close(ends[1]);
}

/* One wait, whose stack is read so long after its start; 0 for never. */
static struct raw_wait wait_once(struct wait_counter *counter, const struct sampler_host *host,
				 uint64_t length_ns, uint64_t read_after_ns)
{
	struct raw_wait wait = {0};
	wait_counter_begin(counter, NS_PER_SECOND);
	counter->read_at = read_after_ns ? NS_PER_SECOND + read_after_ns : 0;
	wait_counter_end(counter, host, NS_PER_SECOND + length_ns);
	if (read_after_ns)
		wait_counter_report(counter, host, NS_PER_SECOND + length_ns, &wait);
	return wait;
}

TEST(missed_waits_go_to_the_next_of_their_length_and_make_it_an_estimate)
{
	struct sampler_host host = {.options = &(struct record_options){0}, .period_ns = NS_PER_MS};
	struct wait_counter counter = {0};
	for (int i = 0; i < 9; i++)
		wait_once(&counter, &host, 100 * NS_PER_US, 0);
	struct raw_wait wait = wait_once(&counter, &host, 50 * NS_PER_MS, 1);
	assert_true(wait.count == 1 && !wait.flags && wait.length_ns == 50 * NS_PER_MS);
	wait = wait_once(&counter, &host, 110 * NS_PER_US, 1);
	assert_true(wait.count == 10 && wait.flags == PROFILE_WAIT_ESTIMATED);
	// A stack that came too late gets neither this wait nor its length.
	wait = wait_once(&counter, &host, 50 * NS_PER_MS, 51 * NS_PER_MS);
	assert_true(!wait.count && !wait.length_ns);
}

static uint64_t always(void *context, uint32_t tid)
{
	(void)context, (void)tid;
	return NEVER;
}

TEST(a_wait_that_our_stops_cut_up_counts_once)
{
	struct sampler_host host = {.options = &(struct record_options){.sampler = SAMPLER_STOP},
				    .period_ns = NS_PER_MS,
				    .stopped_until = always};
	struct wait_counter counter = {.leader = 7};
	uint64_t count = 0;
	for (int i = 0; i < 5; i++) {
		struct raw_wait wait = wait_once(&counter, &host, 3 * NS_PER_MS, 1);
		assert_int_equal(wait.flags, PROFILE_WAIT_LOWER_BOUND);
		count += wait.count;
		wait_once(&counter, &host, 20 * NS_PER_US, 0);
	}
	assert_int_equal(count, 1);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_file_is_named_only_between_two_looks_with_no_opening_between),
		cmocka_unit_test(a_socket_needs_no_inotify_and_its_successor_is_not_taken_for_it),
		cmocka_unit_test(
			missed_waits_go_to_the_next_of_their_length_and_make_it_an_estimate),
		cmocka_unit_test(a_wait_that_our_stops_cut_up_counts_once),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
