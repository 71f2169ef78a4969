/* Names an address twice with libsonde. With a third argument it truncates the file in between.
 * In the end it says what has become of its handler of SIGBUS. */
#include <signal.h>
#include <sonde/symbolize.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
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

static volatile sig_atomic_t bus_errors;

static void count_bus_error(int number)
{
	bus_errors += number == SIGBUS;
}

/* Also reads the strings of an earlier answer, which lie in the file. */
static int truncate_under(struct sonde_symbolizer *symbolizer, const char *path, uint64_t addr)
{
	struct sonde_location *location;
	if (failed(sonde_symbolize(symbolizer, addr, &location)) || truncate(path, 0))
		return 1;
	for (size_t i = 0; i < location->frame_count; i++) {
		volatile size_t length = strlen(location->frames[i]->linkage_name ?: "");
		(void)length;
	}
	sonde_location_free(location);
	return 0;
}

int main(int argc, char **argv)
{
	struct sigaction own = {.sa_handler = count_bus_error}, after;
	struct sonde_symbolizer *symbolizer;
	uint64_t addr = strtoull(argv[2], NULL, 16);
	sigaction(SIGBUS, &own, NULL);
	if (failed(sonde_symbolizer_open(argv[1], NULL, &symbolizer)))
		return 1;
	int status = show(symbolizer, addr) ||
		     (argc > 3 && truncate_under(symbolizer, argv[1], addr)) ||
		     show(symbolizer, addr);
	raise(SIGBUS);
	raise(SIGBUS);
	sigaction(SIGBUS, NULL, &after);
	sonde_symbolizer_free(symbolizer);
	printf("%s handler, called %d times\n",
	       after.sa_handler == own.sa_handler ? "own" : "chained", bus_errors);
	return status;
}
