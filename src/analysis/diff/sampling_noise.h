/* How much the figures of one run would vary if that very run were sampled again. */
#pragma once

#include "analysis/calls/flat.h"

/* Variances, in the unit of view_amount(). */
struct sampling_noise {
	double of_whole;
	double *of_group; // its self cost, or its total
};

struct error *sampling_noise_init(struct sampling_noise *noise, const struct view *view,
				  const struct flat *flat, bool is_of_totals);
void sampling_noise_fini(struct sampling_noise *noise);
