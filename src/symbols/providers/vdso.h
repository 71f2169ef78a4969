/* The vDSO is always stripped, and in many kernels a function that it exports is a
 * single jump to a static one that does all the work. That one gets the name of
 * the function that jumps to it, or time in clock_gettime would have none. */
#pragma once

#include "binary/elf_image.h"
#include "symbols/provider.h"

bool image_is_vdso(const struct elf_image *image);

/* `exported` and `bounds` are the vDSO's .dynsym and unwind tables; either may be
 * NULL. *out is NULL if there is no such jump. */
MUST_USE struct error *vdso_provider_open(const struct elf_image *image, struct provider *exported,
					  struct provider *bounds, struct provider **out);
