/* Instructions with a VEX or EVEX prefix. Capstone 4 knows only part of AVX-512, which is what
 * hand-written code without unwind tables is full of. Their encoding is regular enough that the
 * length, and the general registers written, follow without knowing each instruction. */
#pragma once

#include "unwind/arch/x86_64_decoder.h"

/* An OPERATION_OTHER; its size is 0 if `code` begins with no whole instruction of this kind. */
struct instruction vector_instruction_read(struct bytes code);
