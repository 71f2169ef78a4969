/* How a loop is put in words, alike in the report and in listings. */
#pragma once

#include "analysis/loops/loops.h"
#include "report/text/style.h"

/* "8-9", or without lines "0x14a0-0x14d6". */
struct figure loop_extent(const struct loop *loop);

struct loop_mark {
	char text[192];
};

/* "loop 8-9: 30.0% self, 31.0% total; 85% vector (256-bit)", in shares of `whole`. */
struct loop_mark loop_mark(const struct loop *loop, uint64_t whole);
