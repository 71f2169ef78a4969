/* A small stencil code in the shape of a real one: it computes, sorts, exchanges halos and reduces.
 * The argument is the number of steps. */
#include <math.h>
#include <mpi.h>
#include <stdlib.h>

enum { CELLS = 20000, HALO = 2000 };

static double cells[CELLS], halo[HALO], sorted[HALO];

static __attribute__((noinline)) double relax(int rank)
{
	double sum = 0;
	for (int i = 1; i < CELLS - 1 - rank % 2 * CELLS / 4; i++) {
		cells[i] = sin(cells[i - 1] + i) * exp(-fabs(cells[i + 1])) + pow(i, 0.1);
		sum += cells[i];
	}
	return sum;
}

static int compare(const void *a, const void *b)
{
	return (*(const double *)a > *(const double *)b) -
	       (*(const double *)a < *(const double *)b);
}

static __attribute__((noinline)) void exchange(int rank, int size)
{
	MPI_Sendrecv(cells, HALO, MPI_DOUBLE, (rank + 1) % size, 0, halo, HALO, MPI_DOUBLE,
		     (rank + size - 1) % size, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
	for (int i = 0; i < HALO; i++)
		sorted[i] = halo[i];
	qsort(sorted, HALO, sizeof(*sorted), compare);
}

int main(int argc, char **argv)
{
	int rank, size;
	MPI_Init(&argc, &argv);
	MPI_Comm_rank(MPI_COMM_WORLD, &rank);
	MPI_Comm_size(MPI_COMM_WORLD, &size);
	for (long step = argc > 1 ? strtol(argv[1], NULL, 10) : 0; step > 0; step--) {
		double sum = relax(rank);
		exchange(rank, size);
		MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
	}
	return MPI_Finalize();
}
