/* Floating-point work on one variable of the stack, which vectors cannot speed up. */
#include <time.h>

int main(void)
{
	volatile double x = 1;
	while (clock() < CLOCKS_PER_SEC * 3 / 10)
		for (int i = 0; i < 1000000; i++)
			x = x * 1.0000001 + 1e-9;
	return 0;
}
