/* Stands in for libFuzzer: gives the entry each named file once. */
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "../entry.h"

/* The copy has the file's exact size, so that ASan sees a read past its end. */
static int replay(const char *path)
{
	struct stat status;
	FILE *file = stat(path, &status) ? NULL : fopen(path, "re");
	if (!file)
		return -1;
	size_t size = (size_t)status.st_size;
	uint8_t *data = malloc(size);
	int result = data && fread(data, 1, size, file) == size ? 0 : -1;
	fclose(file);
	if (result == 0)
		LLVMFuzzerTestOneInput(data, size);
	free(data);
	return result;
}

int main(int argc, char **argv)
{
	for (int i = 1; i < argc; i++) {
		fprintf(stderr, "%s\n", argv[i]);
		if (replay(argv[i])) {
			perror(argv[i]);
			return 1;
		}
	}
	return 0;
}
