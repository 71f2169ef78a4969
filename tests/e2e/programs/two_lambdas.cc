/* GCC gives the two lambdas one name. The first does five times the work of the second. */
static volatile long sink;

int main()
{
	const long steps = 40000000;
	auto heavy = [] {
		for (long i = 0; i < 5 * steps; i++)
			sink = sink * i + 1;
	};
	auto light = [] {
		for (long i = 0; i < steps; i++)
			sink = sink * i + 2;
	};
	heavy();
	light();
}
