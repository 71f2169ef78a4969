/* Reduces an instruction to what it does to the stack, the registers and the flow
 * of control. Capstone does the decoding, and is loaded only when first needed. */
#pragma once

#include <stdbool.h>

#include "arch/operations.h"
#include "base/bytes.h"

#define LONGEST_INSTRUCTION 15

struct decoder;

/* NULL without memory or without Capstone. */
struct decoder *decoder_new(void);
void decoder_free(struct decoder *decoder);

/* Decodes the start of `code`. `addr` serves only to find what was decoded before. */
struct instruction decoder_read(struct decoder *decoder, struct bytes code, uint64_t addr);
