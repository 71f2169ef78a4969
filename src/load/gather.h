/* Reads many files and joins their tables into one profile.
 *
 * Files are read in batches on all cores while the batch before is being joined. Joining goes in
 * the order of the files, so the result is the same on any number of cores, and only a few files
 * are open at a time. */
#pragma once

#include "load/input.h"

struct gathering {
	struct input *inputs; // of which `path` and `folder` are set, and the rest zeroed
	size_t count;
	struct profile *profile; // NULL to have the first file's taken over; the caller frees it

	/* Optional: called on any thread for each input that has been read. */
	struct error *(*prepare)(void *context, struct input *input);

	/* Called in order, one call at a time, for inputs whose tables have just been joined. The
	 * `profile` of each is still its own, or is the joined one. Some may be closed and empty.
	 */
	struct error *(*finish)(void *context, struct profile *joined, struct input *batch,
				size_t count);
	void *context;
	bool keeps_inputs_open; // for streaming; the caller closes them in any case
};

/* A file in a folder that cannot be read becomes a note, unless none can be. Files of different
 * parallel jobs in one folder are an error. */
struct error *gather(struct gathering *gathering);
