/* Where the stepper begins and ends. No analysis takes these for the end of the code. */
#pragma once

#ifdef __aarch64__
#define TRAP() __asm__ volatile("hvc #3")
#else
#define TRAP() __asm__ volatile(".byte 0xcd, 3") // the long form of int3
#endif
