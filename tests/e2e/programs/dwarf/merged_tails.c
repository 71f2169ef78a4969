/* clang merges the two calls into one, which then belongs to no line. */
volatile int sink;

__attribute__((noinline)) void consume(int value)
{
	sink = value;
}

__attribute__((noinline)) void choose(int value)
{
	if (value & 1) {
		sink = value * 3;
		sink = 5;
		consume(value + 1);
	} else {
		sink += value;
		consume(value + 1);
	}
	sink = 9;
}

int main(int argc, char **argv)
{
	(void)argv;
	choose(argc);
	return 0;
}
