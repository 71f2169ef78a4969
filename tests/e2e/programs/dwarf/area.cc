#include "shapes.h"

volatile long sink;

namespace
{
struct ruler {
	long unit;

	__attribute__((noinline)) long measure(long length) const
	{
		return sink = length * unit;
	}
};
} // namespace

long area(int count)
{
	if (__builtin_expect(count > 1000, 0))
		__builtin_abort();
	return ruler{count}.measure(geometry::point<int>{count, 2}.norm()) +
	       geometry::perimeter(count);
}
