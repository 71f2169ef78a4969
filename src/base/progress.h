/* How far a long job has come. The lower layers post it here, which costs next to nothing, and the
 * command line shows it on a terminal. Any thread may post and look. */
#pragma once

#include <stdint.h>

/* `step` must live for ever. `total` is 0 if it is unknown. */
void progress_post(const char *step, uint64_t done, uint64_t total);

/* The latest step, or NULL. *percent is negative if it is unknown. */
const char *progress_latest(int *percent);

/* Says that results are about to go to standard output, where they must not mix with progress.
 * It calls the function last given to progress_before_writing(). Both are for the main thread. */
void progress_post_writing(void);
void progress_before_writing(void (*make_way)(void));
