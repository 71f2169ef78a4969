/* Finds what encloses an entry. DWARF has no links to parents, so the first
 * question about a unit notes where its namespaces and their members begin,
 * and each question walks on from the nearest of these. */
#pragma once

#include "dwarf/die.h"

enum { MAX_ANCESTORS = 64 };

/* Stores the offsets of the entries around `entry`, outermost first and without
 * the root, and returns their number. 0 also where the unit is damaged or nested deeper. */
unsigned die_find_ancestors(struct die_ref entry, uint64_t ancestors[MAX_ANCESTORS]);
