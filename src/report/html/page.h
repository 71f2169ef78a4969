/* The page of `sonde view`: the files of viewer/, which the build embeds, and then the profile.
 *
 * The page works out every figure itself, from call trees by line (forest.h) and their samples
 * by thread and time (timeline.h); those of an analysis it only sums (tallies.h). All that comes
 * from a profile is inside blocks of base64 (blocks.h), so no name can be taken for markup.
 * viewer/src/types.d.ts describes the rest.
 * A page holds its own reader, and so this layout is free to change. */
#pragma once

#include <stdio.h>

#include "load/load.h"

/* Zero it, and set the first three fields. */
struct html_page {
	/* Its own. Either one run, loaded with its timeline, or those of a comparison. */
	VEC(struct loaded *) runs;
	uint32_t base_runs; // how many, at the front, are from before the change
	bool has_source;

	VEC(char *) source_paths; // once it is written: the files that it quotes, in order
};

struct error *html_page_write(struct html_page *page, FILE *stream);
void html_page_fini(struct html_page *page);
