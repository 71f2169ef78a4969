// Everything that has hung a profiler, at once: churn LIBRARY ROUNDS. Its output never varies.
#include <atomic>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <dlfcn.h>
#include <execinfo.h>
#include <stdexcept>
#include <string>
#include <sys/wait.h>
#include <thread>
#include <unistd.h>
#include <vector>

static std::atomic<long> handled, checksum;

static void work()
{
	for (int i = 0; i < 200000; i++)
		__asm__ volatile("");
}

static void load_and_throw(const char *library, int rounds)
{
	for (int round = 0; round < rounds; round++) {
		void *handle = dlopen(library, RTLD_NOW), *frames[16];
		checksum += dlsym(handle, "run") != nullptr && backtrace(frames, 16) > 0;
		try {
			throw std::runtime_error(std::string(1000, 'x'));
		} catch (const std::exception &) {
			checksum++;
		}
		dlclose(handle);
		work();
		raise(SIGUSR2);
	}
}

static void have_children(int rounds)
{
	for (int round = 0; round < rounds; round++) {
		work();
		pid_t child = round % 2 ? fork() : vfork();
		if (child == 0) {
			if (round % 4 < 2)
				execl("/bin/false", "false", nullptr);
			_exit(1);
		}
		int status = 0;
		checksum += waitpid(child, &status, 0) == child && WEXITSTATUS(status) == 1;
	}
}

static void keep_busy(int count)
{
	while (count--)
		std::thread([] {
			for (;;)
				work();
		}).detach();
}

int main(int argc, char **argv)
{
	if (argc < 3) {
		keep_busy(3);
		for (int i = 0; i < 30; i++)
			work();
		puts("exits under load");
		fflush(stdout);
		_exit(0);
	}
	int rounds = atoi(argv[2]);
	signal(SIGUSR2, [](int) { handled++; });
	std::vector<std::thread> threads;
	threads.emplace_back(load_and_throw, argv[1], rounds);
	threads.emplace_back(load_and_throw, argv[1], rounds);
	threads.emplace_back(have_children, rounds / 2);
	for (auto &thread : threads)
		thread.join();
	printf("%ld %ld\n", handled.load(), checksum.load());
	fflush(stdout);

	keep_busy(2);
	std::thread([&] {
		for (int i = 0; i < 30; i++)
			work();
		execl(argv[0], argv[0], nullptr);
	}).join();
}
