/* Prints the functions and source lines at addresses of an ELF file.
 *
 *	cc examples/symbolize.c -Iinclude -Lbuild/lib -lsonde -Wl,-rpath,"$PWD/build/lib"
 *	./a.out /lib/x86_64-linux-gnu/libc.so.6 0x98940
 */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include <sonde/symbolize.h>

static struct sonde_error *print_address(struct sonde_symbolizer *symbolizer, uint64_t elf_addr)
{
	struct sonde_location *location;
	struct sonde_error *error = sonde_symbolize(symbolizer, elf_addr, &location);
	if (error)
		return error;
	printf("0x%" PRIx64 "%s\n", elf_addr, location->frame_count ? "" : " is unknown");
	for (size_t i = 0; i < location->frame_count; i++) {
		const struct sonde_frame *frame = location->frames[i];
		printf("  %s", frame->function ? frame->function : "an unnamed function");
		if (frame->file)
			printf(" at %s:%" PRIu32, frame->file, frame->line);
		puts(i + 1 < location->frame_count ? ", inlined into" : "");
	}
	sonde_location_free(location);
	return NULL;
}

int main(int argc, char **argv)
{
	if (argc < 3) {
		fprintf(stderr, "usage: %s FILE ADDRESS...\n", argv[0]);
		return 2;
	}
	struct sonde_symbolizer *symbolizer;
	struct sonde_error *error = sonde_symbolizer_open(argv[1], NULL, &symbolizer);
	for (int i = 2; i < argc && !error; i++)
		error = print_address(symbolizer, strtoull(argv[i], NULL, 16));

	int status = error ? 1 : 0;
	const char *message =
		error ? sonde_error_message(error) : sonde_symbolizer_problem(symbolizer);
	if (message)
		fprintf(stderr, "%s\n", message);
	sonde_error_free(error);
	sonde_symbolizer_free(symbolizer);
	return status;
}
