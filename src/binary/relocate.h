/* The debug sections of an object file or a kernel module hold blanks where a
 * linker would put addresses and offsets. This fills them in. */
#pragma once

#include "binary/elf_image.h"

/* `data` is a copy of the section. Knows x86-64, i386, AArch64 and ARM. */
MUST_USE struct error *relocate_section(const struct elf_image *image,
					const struct elf_section *section, uint8_t *data,
					size_t size);
