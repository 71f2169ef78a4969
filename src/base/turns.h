/* Choices that must be spread evenly, and never fall into step with the program. */
#pragma once

#include <math.h>

/* Moves *turn on, from 0 to 1, and returns it. Steps of the golden ratio spread any run of turns.
 */
static inline double turn_advance(double *turn)
{
	return *turn = fmod(*turn + 0.6180339887498949, 1);
}
