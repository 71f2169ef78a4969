namespace field
{
void scale(double *values, int count)
{
#pragma omp parallel for
	for (int i = 0; i < count; i++)
		values[i] *= 2;
}
} // namespace field
