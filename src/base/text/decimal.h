/* Numbers as text, for output of millions of them, where printf would take most of the time. */
#pragma once

#include <stdint.h>
#include <stdio.h>

void decimal_write_unsigned(FILE *stream, uint64_t value);

/* A finite number, rounded to nine decimals and without trailing zeros. */
void decimal_write(FILE *stream, double value);
