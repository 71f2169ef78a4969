#include <cstdio>
#include <cstdlib>

namespace solver
{
template <typename T> struct Grid {
	__attribute__((noinline)) T step(T value) const
	{
		if (value > 1000) {
			std::fprintf(stderr, "overflow in %d\n", int(value));
			std::abort();
		}
		return value * 3;
	}
};
} // namespace solver

int main(int argc, char **)
{
	return solver::Grid<int>().step(argc);
}
