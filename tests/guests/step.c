/* step copy|fetch|blocked|whole PROGRAM...: prints the stepper's counts for each program, as a line
 * of its name, steps, wrong, cut, switching and inferred. `whole` goes from exec to exit. */
#include <stdio.h>

#include "base/text/text.h"
#include "stepper.h"

int main(int argc, char **argv)
{
	for (int i = 2; i < argc; i++) {
		bool is_whole = text_equal(argv[1], "whole");
		enum stepper_input input = text_equal(argv[1], "fetch")	    ? STEPPER_FETCH
					   : text_equal(argv[1], "blocked") ? STEPPER_BLOCKED
									    : STEPPER_COPY;
		struct stepper_counts counts = stepper_run(
			(char *[]){argv[i], is_whole ? NULL : "traps", NULL}, input, !is_whole);

		printf("= %s %u %u %u %u %u\n", argv[i], counts.steps, counts.wrong, counts.cut,
		       counts.switching, counts.inferred);
		fflush(stdout);
	}
	return 0;
}
