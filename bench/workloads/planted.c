/* Programs with one planted cause each, and healthy ones: planted MODE. Each prints the elapsed
 * seconds that its cause costs, by its own clocks. With -DWITH_MPI, those of two ranks. */
#include <fcntl.h>
#include <omp.h>
#include <pthread.h>
#include <sched.h>
#include <stdbool.h>
#include <sys/mman.h>
#include <unistd.h>

#include "modes.h"

/* A mode, whose frame stays on the stack. */
#define PROGRAM(name)                               \
	static double name##_cost(void);            \
	static void name(char **unused)             \
	{                                           \
		(void)unused;                       \
		printf("cost %f\n", name##_cost()); \
	}                                           \
	static NOINLINE double name##_cost(void)

#define TIMED(statement)                        \
	({                                      \
		double began_ = wall_seconds(); \
		statement;                      \
		wall_seconds() - began_;        \
	})

static NOINLINE void work(double seconds)
{
	for (double until = thread_seconds() + seconds; thread_seconds() < until;)
		for (int round = 0; round < 200000; round++)
			__asm__ volatile("");
}

#define WORKER(name)                              \
	static NOINLINE void name(double seconds) \
	{                                         \
		work(seconds);                    \
		KEEP_FRAME();                     \
	}

WORKER(prepare)
WORKER(solve)

static void bind_to_one_cpu(void)
{
	cpu_set_t one = {0};
	CPU_SET(0, &one);
	EXPECT(sched_setaffinity(0, sizeof(one), &one) == 0);
}

#ifdef WITH_MPI
#include <mpi.h>

static int begin(void)
{
	int rank;
	MPI_Init(NULL, NULL);
	MPI_Comm_rank(MPI_COMM_WORLD, &rank);
	return rank;
}

static double run_steps(double of_first, double of_second)
{
	int rank = begin();
	for (int step = 0; step < 20; step++) {
		solve(rank ? of_second : of_first);
		MPI_Barrier(MPI_COMM_WORLD);
	}
	MPI_Finalize();
	return 20 * (of_second - of_first) / 2;
}

PROGRAM(late_rank)
{
	return run_steps(0.02, 0.08);
}

PROGRAM(even_ranks)
{
	return run_steps(0.07, 0.07);
}

PROGRAM(lone_setup)
{
	if (!begin())
		prepare(0.8);
	MPI_Bcast(&(int){0}, 1, MPI_INT, 0, MPI_COMM_WORLD);
	solve(0.8);
	MPI_Finalize();
	return 0.4;
}

static NOINLINE double exchange(int rank)
{
	static char out[1 << 20], in[1 << 20];
	return TIMED(MPI_Sendrecv(out, sizeof(out), MPI_CHAR, !rank, 0, in, sizeof(in), MPI_CHAR,
				  !rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE));
}

PROGRAM(large_messages)
{
	int rank = begin();
	double cost = 0;
	solve(0.5);
	for (int step = 0; step < 10000; step++)
		cost += exchange(rank);
	MPI_Finalize();
	return cost;
}

PROGRAM(ranks_on_one_cpu)
{
	bind_to_one_cpu();
	begin();
	solve(1);
	MPI_Finalize();
	return 1;
}

MAIN(MODE(late_rank), MODE(even_ranks), MODE(lone_setup), MODE(large_messages),
     MODE(ranks_on_one_cpu))
#else
static NOINLINE void sweep(double of_first, double of_second)
{
#pragma omp parallel num_threads(2)
	work(omp_get_thread_num() ? of_second : of_first);
	KEEP_FRAME();
}

static NOINLINE void triangle(void)
{
#pragma omp parallel for schedule(static) num_threads(2)
	for (int row = 0; row < 20; row++)
		work(row * 0.0005);
	KEEP_FRAME();
}

PROGRAM(triangular_loop)
{
	for (int step = 0; step < 20; step++)
		triangle();
	return 20 * 0.0005 * (145 - 45) / 2;
}

PROGRAM(slow_leader)
{
	for (int step = 0; step < 100; step++)
		sweep(0.012, 0.006);
	return 0.3;
}

PROGRAM(slow_in_turn)
{
	for (int step = 0; step < 400; step++)
		sweep(step % 2 * 0.003, !(step % 2) * 0.003);
	return 0.6;
}

PROGRAM(serial_steps)
{
	for (int step = 0; step < 10; step++) {
		prepare(0.06);
		sweep(0.06, 0.06);
	}
	return 0.3;
}

PROGRAM(serial_start)
{
	prepare(0.5);
	sweep(1, 1);
	return 0.25;
}

PROGRAM(even_regions)
{
	for (int step = 0; step < 20; step++)
		sweep(0.06, 0.06);
	return 0;
}

static NOINLINE void accumulate(void)
{
#pragma omp parallel for schedule(dynamic) num_threads(2)
	for (int i = 0; i < 1500; i++) {
#pragma omp critical
		work(0.0007);
	}
	KEEP_FRAME();
}

PROGRAM(critical_section)
{
	return TIMED(accumulate()) / 2;
}

static NOINLINE void spawn_tasks(void)
{
#pragma omp parallel num_threads(1)
	for (int i = 0; i < 20000000; i++) {
#pragma omp task
		KEEP_FRAME();
	}
	KEEP_FRAME();
}

PROGRAM(tiny_tasks)
{
	return TIMED(spawn_tasks());
}

static double run_pair(void *(*function)(void *), double *first, double *second)
{
	pthread_t threads[2];
	double began = wall_seconds();
	pthread_create(&threads[0], NULL, function, first);
	pthread_create(&threads[1], NULL, function, second);
	pthread_join(threads[0], NULL);
	pthread_join(threads[1], NULL);
	return wall_seconds() - began;
}

static void *take_part(void *seconds)
{
	SPIN(*(double *)seconds);
	return NULL;
}

PROGRAM(uneven_threads)
{
	run_pair(take_part, &(double){1.2}, &(double){0.4});
	return 0.4;
}

PROGRAM(even_threads)
{
	run_pair(take_part, &(double){1}, &(double){1});
	return 0;
}

PROGRAM(threads_on_one_cpu)
{
	bind_to_one_cpu();
	return run_pair(take_part, &(double){0.6}, &(double){0.6}) - 0.6;
}

static pthread_mutex_t ledger = PTHREAD_MUTEX_INITIALIZER;
static pthread_spinlock_t counter;

static void *book(void *waited)
{
	for (int i = 0; i < 100; i++) {
		*(double *)waited += TIMED(pthread_mutex_lock(&ledger));
		work(0.005);
		pthread_mutex_unlock(&ledger);
		work(0.001);
	}
	return NULL;
}

static void *count(void *waited)
{
	for (int i = 0; i < 500; i++) {
		*(double *)waited += TIMED(pthread_spin_lock(&counter));
		work(0.001);
		pthread_spin_unlock(&counter);
		work(0.0002);
	}
	return NULL;
}

static double mean_wait(void *(*function)(void *))
{
	double waits[2] = {0};
	run_pair(function, &waits[0], &waits[1]);
	return (waits[0] + waits[1]) / 2;
}

PROGRAM(held_mutex)
{
	return mean_wait(book);
}

PROGRAM(held_spin_lock)
{
	pthread_spin_init(&counter, 0);
	return mean_wait(count);
}

static NOINLINE double save(size_t size, bool syncs)
{
	static char block[1 << 20];
	int fd = open("planted.dat", O_WRONLY | O_CREAT, 0600);
	double cost = 0;
	while (cost < 1)
		cost += TIMED(EXPECT(pwrite(fd, block, size, 0) > 0 && (!syncs || fsync(fd) == 0)));
	close(fd);
	unlink("planted.dat");
	return cost;
}

PROGRAM(large_writes)
{
	solve(0.7);
	return save(1 << 20, false);
}

PROGRAM(synced_writes)
{
	solve(0.7);
	return save(4096, true);
}

static NOINLINE double fill_fresh_memory(void)
{
	enum { SIZE = 64 << 20, PAGE = 4096 };
	char *memory = mmap(NULL, SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	madvise(memory, SIZE, MADV_NOHUGEPAGE);
	double cost = TIMED(for (size_t at = 0; at < SIZE; at += PAGE) memory[at] = 1);
	munmap(memory, SIZE);
	return cost;
}

PROGRAM(fresh_memory)
{
	double cost = 0;
	solve(0.5);
	while (cost < 0.8)
		cost += fill_fresh_memory();
	return cost;
}

enum { LENGTH = 2000 };
static double xs[LENGTH], ys[LENGTH];

/* The compiler may not reorder a sum. */
static NOINLINE double dot(const double *x, const double *y)
{
	double sum = 0;
	for (int i = 0; i < LENGTH; i++)
		sum += x[i] * y[i] * (x[i] + 1);
	return sum;
}

static NOINLINE void scale(double *restrict y, const double *restrict x)
{
#pragma omp simd
	for (int i = 0; i < LENGTH; i++)
		y[i] = 0.5 * y[i] + x[i];
}

static double repeat_dot(void)
{
	double cost = 0;
	while (cost < 0.8)
		cost += TIMED(for (int i = 0; i < 1000; i++) ys[0] = dot(xs, ys));
	return cost;
}

static void repeat_scale(double seconds)
{
	for (double until = thread_seconds() + seconds; thread_seconds() < until;)
		for (int i = 0; i < 1000; i++)
			scale(ys, xs);
}

PROGRAM(scalar_sum)
{
	repeat_scale(0.5);
	return repeat_dot();
}

/* For a build without optimisation. */
PROGRAM(any_code)
{
	return repeat_dot();
}

PROGRAM(vector_loop)
{
	repeat_scale(1);
	return 0;
}

static int compare(const void *a, const void *b)
{
	return *(const int *)a - *(const int *)b;
}

PROGRAM(sorting)
{
	static int numbers[10000];
	while (thread_seconds() < 1) {
		for (size_t i = 0; i < sizeof(numbers) / sizeof(*numbers); i++)
			numbers[i] = (int)(i * 7919 % 10007);
		qsort(numbers, sizeof(numbers) / sizeof(*numbers), sizeof(*numbers), compare);
	}
	return 0;
}

MAIN(MODE(triangular_loop), MODE(slow_leader), MODE(slow_in_turn), MODE(serial_steps),
     MODE(serial_start), MODE(even_regions), MODE(critical_section), MODE(tiny_tasks),
     MODE(uneven_threads), MODE(even_threads), MODE(threads_on_one_cpu), MODE(held_mutex),
     MODE(held_spin_lock), MODE(large_writes), MODE(synced_writes), MODE(fresh_memory),
     MODE(scalar_sum), MODE(any_code), MODE(vector_loop), MODE(sorting))
#endif
