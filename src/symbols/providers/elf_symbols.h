/* ELF symbol tables, and the providers made from them. The image must outlive
 * a provider. An opener leaves *out NULL when the image has no such symbols. */
#pragma once

#include "binary/elf_image.h"
#include "symbols/provider.h"

/* A table where it lies in the file. */
struct elf_symbols {
	const struct elf_image *image;
	struct bytes entries, strings; // the strings end with a NUL
};

/* `section` may be NULL or of any type: what is not a sound table is an empty one. */
struct elf_symbols elf_symbols_of_section(const struct elf_image *image,
					  const struct elf_section *section);

/* The name of one entry; NULL if there is none. */
const char *elf_symbols_name(const struct elf_symbols *table, uint32_t index);

/* The image's .symtab, under the provider name given. */
MUST_USE struct error *symtab_provider_open(const struct elf_image *image, const char *name,
					    struct provider **out);

/* Its .dynsym, which is found through PT_DYNAMIC if there are no section headers. */
MUST_USE struct error *dynsym_provider_open(const struct elf_image *image, struct provider **out);
