#include "analysis/diff/estimate.h"

#include <math.h>

/* Three runs would give one degree of freedom, and an interval that no change could leave. But real
 * runs do not vary without bound. */
#define LEAST_FREEDOM 3

/* The z beyond which both tails of the normal distribution together hold `risk`. */
static double normal_quantile(double risk)
{
	double z = sqrt(-2 * log(risk));
	for (int i = 0; i < 6; i++) { // Newton's method, on the logarithm of the tails
		double tails = erfc(z / M_SQRT2);
		z += log(tails / risk) * tails / (sqrt(M_2_PI) * exp(-z * z / 2));
	}
	return z;
}

/* The same for Student's t, by Wallace's approximation, which errs on the safe side. */
static double student_quantile(double risk, double freedom)
{
	double z = normal_quantile(risk);
	return freedom > 1e6 ? z : sqrt(freedom * expm1(z * z / (freedom - 0.5)));
}

double estimate_noise(const struct series sides[2], const uint32_t runs[2])
{
	double excess = 0, scale = 0;
	for (int side = 0; side < 2; side++) {
		double n = runs[side], mean = sides[side].sum / n;
		double scatter = sides[side].sum_of_squares - n * mean * mean;
		excess += scatter - (n - 1) * sides[side].sampling_variance / n;
		scale += (n - 1) * mean * mean;
	}
	return excess > 0 && scale > 0 ? sqrt(excess / scale) : 0;
}

struct estimate estimate_change(const struct series sides[2], const uint32_t runs[2], double risk,
				double least_noise)
{
	double means[2], sampling = 0, scale = 0;
	for (int side = 0; side < 2; side++) {
		double n = runs[side];
		means[side] = sides[side].sum / n;
		sampling += sides[side].sampling_variance / (n * n);
		scale += means[side] * means[side] / n;
	}
	double noise = fmax(estimate_noise(sides, runs), least_noise);
	double variance = sampling + noise * noise * scale;
	// Only the part that was estimated from the runs is uncertain itself (Satterthwaite).
	double estimated = (noise * noise - least_noise * least_noise) * scale;
	double freedom = estimated > 0 ? fmax(runs[0] + runs[1] - 2.0, LEAST_FREEDOM) *
						 pow(variance / estimated, 2)
				       : INFINITY;
	double change = means[1] - means[0];
	double margin = student_quantile(risk, freedom) * sqrt(variance);
	return (struct estimate){.before = means[0],
				 .after = means[1],
				 .low = change - margin,
				 .high = change + margin,
				 .significant = fabs(change) > margin};
}
