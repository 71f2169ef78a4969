/* A small gravitational simulation, for `make demo`: stars in a disc, moved by
 * the Barnes-Hut method. It has what real codes have: recursion, inlined
 * arithmetic, a library callback, and one line that costs more than it looks. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { STARS = 6000, STEPS = 30, MOST_CELLS = 8 * STARS };

struct vector {
	double x, y;
};

struct star {
	struct vector position, velocity;
};

struct cell {
	struct vector centre; // of mass
	double mass, width;
	struct cell *halves[2];
};

static struct star stars[STARS];
static struct cell cells[MOST_CELLS];
static int cells_used;

static double square(struct vector v)
{
	return v.x * v.x + v.y * v.y;
}

static struct vector between(struct vector from, struct vector to)
{
	return (struct vector){to.x - from.x, to.y - from.y};
}

static void add_scaled(struct vector *sum, struct vector v, double factor)
{
	sum->x += v.x * factor;
	sum->y += v.y * factor;
}

static int by_x(const void *a, const void *b)
{
	double gap = ((const struct star *)a)->position.x - ((const struct star *)b)->position.x;
	return (gap > 0) - (gap < 0);
}

static int by_y(const void *a, const void *b)
{
	double gap = ((const struct star *)a)->position.y - ((const struct star *)b)->position.y;
	return (gap > 0) - (gap < 0);
}

static struct cell *build_tree(struct star *first, int count, int depth)
{
	struct cell *cell = &cells[cells_used++];
	*cell = (struct cell){.mass = (double)count / STARS};
	for (int i = 0; i < count; i++)
		add_scaled(&cell->centre, first[i].position, 1.0 / count);
	if (count == 1)
		return cell;
	for (int i = 0; i < count; i++)
		cell->width = fmax(cell->width,
				   2 * sqrt(square(between(cell->centre, first[i].position))));
	qsort(first, count, sizeof(*first), depth % 2 ? by_y : by_x);
	cell->halves[0] = build_tree(first, count / 2, depth + 1);
	cell->halves[1] = build_tree(first + count / 2, count - count / 2, depth + 1);
	return cell;
}

static void add_gravity(const struct cell *cell, struct vector position, struct vector *pull)
{
	struct vector offset = between(position, cell->centre);
	double distance_squared = square(offset) + 1e-4;
	if (cell->width * cell->width < 0.5 * distance_squared) {
		add_scaled(pull, offset, cell->mass / pow(distance_squared, 1.5));
		return;
	}
	add_gravity(cell->halves[0], position, pull);
	add_gravity(cell->halves[1], position, pull);
}

static void advance(double time_step)
{
	cells_used = 0;
	const struct cell *root = build_tree(stars, STARS, 0);
	for (struct star *star = stars; star < stars + STARS; star++) {
		struct vector pull = {0};
		add_gravity(root, star->position, &pull);
		add_scaled(&star->velocity, pull, time_step);
		add_scaled(&star->position, star->velocity, time_step);
	}
}

int main(void)
{
	for (int i = 0; i < STARS; i++) {
		double radius = sqrt(drand48()), angle = 2 * M_PI * drand48();
		struct vector at = {radius * cos(angle), radius * sin(angle)};
		stars[i] = (struct star){at, {-at.y, at.x}};
	}
	for (int step = 0; step < STEPS; step++)
		advance(0.01);
	double energy = 0;
	for (int i = 0; i < STARS; i++)
		energy += square(stars[i].velocity) / 2 / STARS;
	printf("%d stars, %d steps, kinetic energy %.4f\n", STARS, STEPS, energy);
}
