#include "shapes.h"

namespace survey
{
__attribute__((noinline)) long walk(int count)
{
	auto step = [count](int i) __attribute__((noinline))
	{
		return geometry::point<long>{i, count}.norm(); // calls norm
	};
	return geometry::sum(count, step);
}
} // namespace survey

int main(int argc, char **)
{
	return (survey::walk(argc) + area(argc) + geometry::perimeter(argc)) & 1;
}
