/* MiniDebugInfo: an xz-compressed ELF file in .gnu_debugdata, in which Fedora,
 * RHEL and Android keep the function symbols that .dynsym lacks. */
#pragma once

#include "binary/elf_image.h"

/* The embedded file, for the caller to free. *out is NULL if there is none. */
MUST_USE struct error *mini_debug_info_open(const struct elf_image *image, struct elf_image **out);
