/* A sum that no compiler vectorises without leave to reorder it. */
#include <stdio.h>
#include <time.h>

enum { COUNT = 2048, ROUNDS = 2000 };

double left[COUNT], right[COUNT];

__attribute__((noinline)) double dot(const double *a, const double *b, int count)
{
	double sum = 0;
	for (int i = 0; i < count; i++)
		sum += a[i] * b[i];
	return sum;
}

int main(void)
{
	double sum = 0;
	while (clock() < CLOCKS_PER_SEC * 4 / 10)
		for (int round = 0; round < ROUNDS; round++)
			sum += dot(left, right, COUNT);
	printf("%g\n", sum);
	return 0;
}
