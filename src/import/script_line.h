/* The lines of `perf script`. Its -F option can leave out any field, and both a thread's name and a
 * symbol can hold spaces, so each field is told by its shape and its neighbours. */
#pragma once

#include "import/named_stacks.h"

/* NAME [PID/]TID [[CPU]] [MODE] [TIME:] [PERIOD] [EVENT:] [REST] */
struct script_head {
	struct bytes name, event, rest;
	uint64_t time, period;
	uint32_t pid, tid, cpu; // cpu is NO_INDEX if it is left out
	bool has_task, has_time, has_period;
};

bool script_parse_head(struct bytes line, struct script_head *out);

/* Whether it has all the signs of a head, so that it is one whatever else it looks like. */
bool script_head_is_certain(const struct script_head *head);

/* ADDRESS [SYMBOL[+0xOFFSET]] [(MODULE)] */
struct script_frame {
	uint64_t address;
	struct named_text name, module; // empty if unknown
	struct named_text file;		// this and `line` come on a line of their own
	uint32_t line;
	bool is_inlined;
};

bool script_parse_frame(struct bytes line, struct script_frame *out);

/* FILE:LINE [(inlined)], or what perf prints for want of one, about the frame before. */
void script_parse_source(struct bytes line, struct script_frame *frame);
