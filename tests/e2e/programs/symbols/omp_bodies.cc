// All the time is spent in the bodies of OpenMP constructs. Run it on one thread.
#include "spin.h"

namespace field
{
struct Grid {
	void relax(int rounds);
};

NOINLINE void Grid::relax(int rounds)
{
#pragma omp parallel for
	for (int i = 0; i < rounds; i++)
		SPIN(0.03); // relax
	KEEP_FRAME();
}
} // namespace field

NOINLINE static void nest(double seconds)
{
#pragma omp parallel
	{
#pragma omp task
		SPIN(seconds); // task
#pragma omp parallel
		SPIN(seconds); // nested
	}
	KEEP_FRAME();
}

int main(int count, char **)
{
	auto earlier = [](int rounds) { field::Grid().relax(rounds); };
	earlier(count);
	nest(0.03 * count);
#pragma omp parallel
	SPIN(0.03); // main
	return 0;
}
