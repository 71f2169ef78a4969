#include <cstdio>
#include <cstdlib>

namespace solver
{
__attribute__((cold, noinline)) void complain(int value)
{
	std::fprintf(stderr, "overflow in %d\n", value);
}

template <typename T> struct Grid {
	__attribute__((noinline)) T step(T value) const
	{
		if (value > 1000) {
			complain(value);
			value = std::rand();
		}
		return value * 3;
	}
};
} // namespace solver

int main(int argc, char **)
{
	return solver::Grid<int>().step(argc);
}
