/* Fortran's strings, which are padded with blanks and come with a hidden length. */
#pragma once

#include <string.h>

/* For the caller to free, or NULL without memory. Compilers pass the length as an int or as a
 * size_t, in a register, and so its low half serves for both. */
static inline char *fortran_text_copy(const char *text, unsigned length)
{
	while (length && text[length - 1] == ' ')
		length--;
	return strndup(text, length);
}
