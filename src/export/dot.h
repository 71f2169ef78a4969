/* The call graph for Graphviz. A box's colour shows its total, and its type size its self cost. */
#pragma once

#include <stdio.h>

#include "analysis/view.h"

/* Leaves out the functions with less than `least_share` in total, and arcs with a fifth of that. */
struct error *dot_write(const struct view *view, double least_share, FILE *stream);
