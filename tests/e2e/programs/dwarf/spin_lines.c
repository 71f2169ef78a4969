static volatile unsigned long sink;

int main(void)
{
	for (int i = 0; i < 50000000; i++) {
		sink += i;
		sink ^= 5;
	}
	return 0;
}
