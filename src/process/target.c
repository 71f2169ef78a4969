#include "process/target.h"

#include "process/module_find.h"

void target_init(struct target *target, const struct symbol_settings *settings, uint32_t pid)
{
	*target = (struct target){.settings = settings, .pid = pid};
	address_space_init(&target->space);
}

void target_fini(struct target *target)
{
	for (uint32_t i = 0; i < target->modules.count; i++) {
		struct target_module *module = target->modules.items[i];
		module_free(module->module);
		error_free(module->failure);
		provider_free(module->stored);
		vec_fini(&module->tried);
		arena_fini(&module->text);
		free(module);
	}
	vec_fini(&target->modules);
	address_space_fini(&target->space);
	map_set_fini(&target->found_maps);
}

static void note_file_tried(void *context, const char *path, const char *outcome)
{
	struct target_module *module = context;
	struct file_tried tried = {arena_strdup(&module->text, path),
				   arena_strdup(&module->text, outcome)};
	if (tried.path && tried.outcome && vec_reserve(&module->tried, 1))
		module->tried.items[module->tried.count++] = tried;
}

struct error *target_add_module(struct target *target, const char *path,
				enum profile_module_kind kind, struct target_module **out)
{
	struct target_module *module = *out = calloc(1, sizeof(*module));
	if (!module || !vec_push(&target->modules, module)) {
		free(module);
		return error_no_memory();
	}
	module->path = arena_strdup(&module->text, path);
	module->kind = kind;
	module->row_to_open = NO_INDEX;
	module->settings = *target->settings;
	if (target->keeps_files_tried) {
		module->settings.search.trace = note_file_tried;
		module->settings.search.trace_context = module;
	}
	return module->path ? NULL : error_no_memory();
}

struct error *target_use_binary(struct target *target, const char *path)
{
	struct target_module *module;
	TRY(target_add_module(target, path, PROFILE_MODULE_FILE, &module));
	return module_open(path, &module->settings, &module->module);
}

void target_locate(const struct target *target, uint64_t addr, struct place *place)
{
	*place = (struct place){.addr = addr, .module_addr = addr};
	if (!target->has_mappings) {
		place->module = target->modules.count ? target->modules.items[0] : NULL;
		return;
	}
	const struct address_space *space = &target->space;
	uint32_t index = address_space_search(space, addr);
	if (index == space->mappings.count || space->mappings.items[index].start > addr)
		return;
	place->mapping = &space->mappings.items[index];
	place->module = target->modules.items[place->mapping->module_id];
	place->module_addr = addr - place->mapping->bias;
	if (place->module->by_file_offset && place->module->module)
		elf_image_offset_to_addr(module_image(place->module->module), place->module_addr,
					 &place->module_addr);
}

static void open_recorded_module(const struct target *target, struct target_module *module)
{
	if (module->row_to_open != NO_INDEX)
		module->failure = module_find(target->profile, module->row_to_open,
					      &module->settings, &module->module);
	module->row_to_open = NO_INDEX;
}

struct error *target_prepare(struct target *target, const uint64_t *addrs, size_t count)
{
	if (!target->has_mappings) {
		if (target->modules.count && !target->keeps_files_tried)
			module_prepare(target->modules.items[0]->module, addrs, count);
		return NULL;
	}
	typedef VEC(uint64_t) address_list;
	AUTO(free) address_list *by_module = calloc(target->modules.count + 1, sizeof(*by_module));
	bool fits = by_module;
	for (size_t i = 0; fits && i < count; i++) {
		struct place place;
		target_locate(target, addrs[i], &place);
		if (!place.mapping)
			continue;
		uint32_t row = place.mapping->module_id;
		open_recorded_module(target, place.module);
		target_locate(target, addrs[i], &place); // a file offset can be converted now
		fits = vec_push(&by_module[row], place.module_addr);
	}
	for (uint32_t i = 0; by_module && i < target->modules.count; i++) {
		struct module *module = target->modules.items[i]->module;
		if (module && by_module[i].count && !target->keeps_files_tried)
			module_prepare(module, by_module[i].items, by_module[i].count);
		vec_fini(&by_module[i]);
	}
	return fits ? NULL : error_no_memory();
}

void target_ask(const struct target *target, const struct place *place, struct choice *choice)
{
	const struct target_module *module = place->module;
	const struct map_set *maps = target->settings->maps;
	uint64_t bias = place->addr - place->module_addr;
	choice->addr = place->module_addr;
	if (module && module->module)
		module_ask(module->module, choice);
	if (module && module->stored)
		choice_ask(choice, "profile", module->stored,
			   place->mapping ? bias - place->mapping->bias : 0);
	if (maps && (module || !target->has_mappings))
		map_set_ask_module(maps, module ? module->path : NULL, choice);

	const struct map_set *sets[] = {maps, &target->found_maps};
	map_sets_ask_process(sets, COUNT_OF(sets), target->pid, bias, choice);
}

struct unknown_reason target_module_why_unknown(struct target_module *module, enum lack lack)
{
	if (module->kind == PROFILE_MODULE_VDSO)
		return why_unknown_in_vdso(lack);
	if (module->module)
		return why_unknown_in_module(module->module, lack);
	if (module->failure)
		return why_unknown_without_file(lack, module->failure);
	if (module->kind == PROFILE_MODULE_KERNEL)
		return why_unknown_in_kernel(lack, NULL);
	return why_unknown_in_generated_code(lack);
}

static bool is_in_image(const struct elf_image *image, uint64_t elf_addr)
{
	for (uint32_t i = 0; i < image->segment_count; i++)
		if (image->segments[i].type == PT_LOAD &&
		    elf_addr - image->segments[i].elf_addr < image->segments[i].memory_size)
			return true;
	return !image->segment_count;
}

struct unknown_reason target_why_unknown(const struct target *target, const struct place *place,
					 const struct choice *choice)
{
	enum lack lack = !choice_has_name(choice)   ? LACKS_NAME
			 : !choice_has_line(choice) ? LACKS_LINE
						    : LACKS_NOTHING;
	struct target_module *module = place->module;
	if (lack == LACKS_NOTHING)
		return (struct unknown_reason){0};
	if (!module)
		return target->has_mappings ? why_unknown_outside_mappings(lack)
					    : why_unknown_outside_maps(lack);
	if (module->module && !is_in_image(module_image(module->module), place->module_addr))
		return why_unknown_outside_module(lack);
	for (enum lack worst = module->lack;
	     worst < lack && !atomic_compare_exchange_weak(&module->lack, &worst, lack);)
		continue;
	return target_module_why_unknown(module, lack);
}
