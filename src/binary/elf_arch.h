/* The architecture of an ELF file's code. */
#pragma once

#include "arch/arch.h"
#include "binary/elf_image.h"

/* NULL for one whose code we do not read. */
static inline const struct arch *elf_image_arch(const struct elf_image *image)
{
	return arch_of_elf(image->machine, image->is_64bit);
}
