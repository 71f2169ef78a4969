/* Rank 2 computes three times as long as the others, which wait for it in MPI_Barrier. With an
 * argument, rank 1 then has its recorder and itself killed. */
#include <mpi.h>
#include <signal.h>
#include <unistd.h>

#include "spin.h"

static NOINLINE void solve(double seconds)
{
	SPIN(seconds);
}

int main(int argc, char **argv)
{
	int rank;
	MPI_Init(&argc, &argv);
	MPI_Comm_rank(MPI_COMM_WORLD, &rank);
	solve(rank == 2 ? 0.6 : 0.2);
	MPI_Barrier(MPI_COMM_WORLD);
	if (argc > 1 && rank == 1) {
		sleep(1); // for a flush
		kill(getppid(), SIGKILL);
		raise(SIGKILL);
	}
	return MPI_Finalize();
}
