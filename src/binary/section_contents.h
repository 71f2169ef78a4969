/* What an elf_image keeps of the sections that cannot be used as they are stored. */
#pragma once

#include "binary/elf_image.h"

/* One slot for each section; NULL without memory. */
struct section_contents *section_contents_new(uint32_t section_count);
void section_contents_free(struct section_contents *contents, uint32_t section_count);
