#include "runtimes/interpreters.h"

#include <elf.h>

#include "runtimes/python/python.h"
#include "symbols/module.h"

static const struct interpreter_ops *const kinds[] = {&python_ops};

void interpreters_fini(struct interpreters *interpreters)
{
	vec_each(interpreter, &interpreters->of_modules)
		free(*interpreter);
	vec_fini(&interpreters->of_modules);
	id_map_fini(&interpreters->places);
	script_functions_fini(&interpreters->functions);
}

static struct address_range code_of(const struct elf_image *image)
{
	struct address_range code = {.start = UINT64_MAX};
	for (uint32_t i = 0; i < image->segment_count; i++) {
		const struct elf_segment *segment = &image->segments[i];
		if (segment->type != PT_LOAD || !(segment->flags & PF_X))
			continue;
		code.start = MIN(code.start, segment->elf_addr);
		code.end = MAX(code.end, segment->elf_addr + segment->memory_size);
	}
	return code;
}

static struct error *add_module(struct interpreters *interpreters, const struct mapping *mapping)
{
	if (!vec_push(&interpreters->of_modules, NULL) ||
	    !id_map_set(&interpreters->places, mapping->module_id,
			interpreters->of_modules.count - 1))
		return error_no_memory();
	const struct elf_image *image = module_image(mapping->module);
	struct interpreter **found = vec_last(&interpreters->of_modules);
	for (size_t i = 0; i < COUNT_OF(kinds) && !*found; i++)
		TRY(kinds[i]->open(image, found));
	if (*found) {
		(*found)->code = code_of(image);
		(*found)->functions = &interpreters->functions;
	}
	return NULL;
}

struct error *interpreters_observe(struct interpreters *interpreters, struct address_space *space,
				   const struct mapping *mapping,
				   const struct interpreter **unknown)
{
	*unknown = NULL;
	if (!mapping->module)
		return NULL;
	if (id_map_get(&interpreters->places, mapping->module_id) == NO_INDEX)
		TRY(add_module(interpreters, mapping));
	const struct interpreter *found =
		interpreters->of_modules
			.items[id_map_get(&interpreters->places, mapping->module_id)];
	// A second one is loaded only as some library's dependency, and the first one's symbols
	// win.
	if (!found || (space->interpreter && space->interpreter != found))
		return NULL;
	if (found->is_known) {
		space->interpreter = found;
		space->interpreter_bias = mapping->bias;
	} else {
		*unknown = found;
	}
	return NULL;
}
