/* Keeps a command from replacing a file that it reads. Inputs are named by operands, options,
 * settings and profiles, so each file is compared with the output as it is read. */
#pragma once

#include "base/error.h"

/* Call it before reading anything, and before starting threads. `output` must stay valid. */
void input_guard_begin(const char *output);

/* For the functions that read whole files. On any thread. */
void input_guard_note(int fd);

/* Fails if the output has been read. */
MUST_USE struct error *input_guard_check(void);
