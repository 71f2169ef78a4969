#include "dwarf/omp_name.h"

#include "base/text/piece.h"

bool omp_name_split(const char *name, size_t *owner_length)
{
	// GCC's, clang's for regions and for tasks, and flang's.
	static const char *const marks[] = {"._omp_fn.", "._omp_cpyfn.", ".omp_outlined",
					    ".omp_task_entry.", "..omp_par"};
	for (const char *dot = name; (dot = strchr(dot, '.')); dot++) {
		for (size_t i = 0; i < COUNT_OF(marks); i++) {
			if (dot[1] != marks[i][1] || !text_starts_with(dot, marks[i]))
				continue;
			struct bytes owner = {(const uint8_t *)name, dot - name};
			piece_take_suffix(&owner, " [clone "); // as a demangler leaves it
			*owner_length = owner.size;
			return true;
		}
	}
	return false;
}
