/* Names an address twice with libsonde. With a third argument it truncates the file in between. */
#include <signal.h>
#include <sonde/symbolize.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static int failed(struct sonde_error *error)
{
	if (!error)
		return 0;
	fprintf(stderr, "%s\n", sonde_error_message(error));
	sonde_error_free(error);
	return 1;
}

static int show(struct sonde_symbolizer *symbolizer, uint64_t addr)
{
	struct sonde_location *location;
	if (failed(sonde_symbolize(symbolizer, addr, &location)))
		return 1;
	for (size_t i = 0; i < location->frame_count; i++) {
		const struct sonde_frame *frame = location->frames[i];
		printf("%s %s:%u\n", frame->function ?: "?", frame->file ?: "?", frame->line);
	}
	sonde_location_free(location);
	if (sonde_symbolizer_problem(symbolizer))
		fprintf(stderr, "%s\n", sonde_symbolizer_problem(symbolizer));
	return 0;
}

int main(int argc, char **argv)
{
	struct sigaction before, after;
	struct sonde_symbolizer *symbolizer;
	uint64_t addr = strtoull(argv[2], NULL, 16);
	sigaction(SIGBUS, NULL, &before);
	if (failed(sonde_symbolizer_open(argv[1], NULL, &symbolizer)))
		return 1;
	int status = show(symbolizer, addr) || (argc > 3 && truncate(argv[1], 0)) ||
		     show(symbolizer, addr);
	sigaction(SIGBUS, NULL, &after);
	sonde_symbolizer_free(symbolizer);
	return before.sa_handler == after.sa_handler ? status : 2;
}
