/* Much inlining, shared by several files as a library's header would be. */
#pragma once

#define INLINE inline __attribute__((always_inline))

extern volatile long sink;

namespace geometry
{
template <typename T> struct point {
	T x, y;

	INLINE T dot(const point &other) const
	{
		sink = x; // in dot
		return x * other.x + y * other.y;
	}

	INLINE T norm() const
	{
		return dot(*this) + 1; // calls dot
	}
};

template <typename F> INLINE long sum(int count, F term)
{
	long total = 0;
	for (int i = 0; i < count; i++)
		total += term(i);
	return total;
}

// Each file that calls it emits a copy, and the linker keeps one.
inline __attribute__((noinline)) long perimeter(long side)
{
	return 4 * point<long>{side, side}.norm();
}
} // namespace geometry

long area(int count);
