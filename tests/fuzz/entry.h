/* What each file of this folder defines, for libFuzzer or replay/main.c to call. */
#pragma once

#include <stddef.h>
#include <stdint.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
