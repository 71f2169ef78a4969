// Functions that only this unit can call, to which GCC's debug data gives no mangled name.
#include "spin.h"

NOINLINE static void work(int)
{
	SPIN(0.03);
}

NOINLINE static void work(double)
{
	SPIN(0.03);
}

namespace
{
struct Grid {
	NOINLINE void relax()
	{
		SPIN(0.03);
	}
	NOINLINE void relax() const
	{
		SPIN(0.03);
	}
};
} // namespace

static inline __attribute__((always_inline)) void both(long)
{
	SPIN(0.03);
}

static void (*volatile both_called)(long) = both;

int main()
{
	Grid grid;
	work(1);
	work(1.0);
	grid.relax();
	static_cast<const Grid &>(grid).relax();
	both(1);
	both_called(1);
	return 0;
}
