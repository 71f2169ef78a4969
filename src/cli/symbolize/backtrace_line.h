/* A frame of a backtrace, as gdb and the sanitizers print it:
 *
 *     #1  0x0000555555555149 in solve (n=3) at sim.c:12
 *     #1 0x555555555149  (/home/me/sim+0x1149) (BuildId: 15dfff32) */
#pragma once

#include "base/text/piece.h"

/* False for any other line, and for a frame that shows no address. If the frame gives its place in
 * `binary`, which may be NULL, that is the address. */
bool backtrace_line_address(struct bytes line, const char *binary, uint64_t *out);
