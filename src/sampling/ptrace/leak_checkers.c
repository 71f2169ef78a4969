#include "sampling/ptrace/leak_checkers.h"

#include "symbols/module.h"

static bool names_checker(const struct elf_image *image, const char *string_table)
{
	// Not every __lsan_ symbol counts: GLib refers weakly to some.
	static const char *const signs[] = {"__asan_init", "__lsan_init", "libasan.so",
					    "liblsan.so"};
	struct bytes names = {0};
	error_free(
		elf_image_section_data(image, elf_image_find_section(image, string_table), &names));
	for (size_t i = 0; i < COUNT_OF(signs); i++)
		if (names.size && memmem(names.data, names.size, signs[i], strlen(signs[i])))
			return true;
	return false;
}

static bool holds_checker(const struct elf_image *image)
{
	// The run-time library is linked statically only into programs.
	return names_checker(image, ".dynstr") ||
	       (elf_image_find_segment(image, PT_INTERP) && names_checker(image, ".strtab"));
}

bool leak_checkers_in(struct leak_checkers *known, const struct address_space *space)
{
	vec_each(mapping, &space->mappings) {
		if (!mapping->module)
			continue;
		uint32_t holds = id_map_get(&known->by_module_id, mapping->module_id);
		if (holds == NO_INDEX)
			holds = holds_checker(module_image(mapping->module));
		// Without memory, it is safer not to trace.
		if (!id_map_set(&known->by_module_id, mapping->module_id, holds) || holds)
			return true;
	}
	return false;
}
