#include "import/perf/kernel.h"

#include "base/io/file.h"
#include "base/text/text.h"
#include "process/frame_names.h"
#include "symbols/maps/map_file.h"
#include "symbols/unknown_reason.h"

#define KERNEL_NAME "[kernel.kallsyms]"
#define RUNNING_KALLSYMS "/proc/kallsyms"

enum { LARGEST_NOTES = 1 << 16, SYMBOL_SEARCH_LINES = 4096 };

/* perf appends the symbol to the mapping's name, and gives its address as the file offset. */
void perf_kernel_map(struct perf_kernel *kernel, const struct raw_map *map)
{
	if (!text_starts_with(map->path, KERNEL_NAME))
		return;
	snprintf(kernel->symbol, sizeof(kernel->symbol), " %s\n", map->path + strlen(KERNEL_NAME));
	kernel->start = map->start;
	kernel->end = map->end;
	kernel->symbol_address = map->file_offset;
	kernel->build_id_size = map->build_id.size;
	if (map->build_id.size)
		memcpy(kernel->build_id, map->build_id.data, map->build_id.size);
}

/* Where a list of the kernel's symbols has the one that the recording placed, or 0. */
static uint64_t find_symbol(const struct perf_kernel *kernel, const char *path)
{
	FILE *list = kernel->symbol_address ? fopen(path, "re") : NULL;
	if (!list)
		return 0;
	uint64_t address = 0;
	char line[256];
	for (int i = 0; !address && i < SYMBOL_SEARCH_LINES && fgets(line, sizeof(line), list); i++)
		if (text_ends_with(line, kernel->symbol))
			address = strtoull(line, NULL, 16);
	fclose(list);
	return address;
}

static bool is_the_running_kernel(const struct perf_header *header, struct bytes build_id)
{
	SCOPED(buffer_fini) struct buffer notes = {0};
	error_free(file_read("/sys/kernel/notes", LARGEST_NOTES, &notes));
	if (!build_id.size || !notes.size)
		return perf_is_this_machine(header);
	return memmem(notes.data, notes.size, build_id.data, build_id.size);
}

/* *slide is how much higher the symbols lie than in the recording: each boot moves the kernel. */
static struct error *open_symbols(const struct perf_kernel *kernel,
				  const struct perf_header *header, struct provider **out,
				  uint64_t *slide)
{
	struct bytes build_id = kernel->build_id_size
					? (struct bytes){kernel->build_id, kernel->build_id_size}
					: perf_header_build_id(header, KERNEL_NAME);
	char cached[PATH_MAX];
	uint64_t address =
		is_the_running_kernel(header, build_id) ? find_symbol(kernel, RUNNING_KALLSYMS) : 0;
	bool is_running = address;
	if (!address && perf_cache_path(build_id, "kallsyms", cached))
		address = find_symbol(kernel, cached);
	*slide = address - kernel->symbol_address;
	if (!address)
		return error_new(ERROR_NOT_FOUND, "neither " RUNNING_KALLSYMS
						  " nor perf's cache has that kernel's symbols");
	if (is_running)
		return kallsyms_read(out);
	AUTO(close) int fd = -1;
	TRY(file_open_regular(cached, &fd));
	return map_file_read(fd, cached, out);
}

static struct error *name_module(const struct perf_kernel *kernel, struct profile *profile,
				 uint32_t module, struct provider *symbols, uint64_t slide,
				 enum lack *lack)
{
	SCOPED(frame_namer_fini) struct frame_namer namer = {0};
	TRY(frame_namer_init(&namer, profile));
	vec_each(frame, &profile->frames) {
		if (frame->module != module)
			continue;
		struct symbol_answer answer;
		struct choice choice = {.addr = frame->address, .best = &answer};
		// Its modules do not move by the same amount.
		if (symbols &&
		    (!slide || (kernel->start <= frame->address && frame->address < kernel->end)))
			choice_ask(&choice, symbols->ops->name, symbols, slide);
		TRY(frame_namer_apply(&namer, &choice, 0, frame));
		*lack = MAX(*lack, choice_has_name(&choice) ? LACKS_LINE : LACKS_NAME);
	}
	return NULL;
}

struct error *perf_kernel_name_frames(const struct perf_kernel *kernel,
				      const struct perf_header *header, struct profile *profile)
{
	vec_each(module, &profile->modules) {
		if (module->kind != PROFILE_MODULE_KERNEL)
			continue;
		struct provider *symbols = NULL;
		uint64_t slide;
		enum lack lack = LACKS_NOTHING;
		AUTO(error_free)
		struct error *why_not = open_symbols(kernel, header, &symbols, &slide);
		struct error *err = name_module(kernel, profile, module - profile->modules.items,
						symbols, slide, &lack);
		provider_free(symbols);
		TRY(err);
		struct unknown_reason gap = why_unknown_in_kernel(lack, NULL);
		AUTO(free)
		char *detail =
			why_not ? text_format("%s (%s)", gap.detail, why_not->message) : NULL;
		TRY(profile_intern_string(profile, gap.reason, &module->symbol_reason));
		TRY(profile_intern_string(profile, detail ?: gap.detail, &module->symbol_detail));
		TRY(profile_intern_string(profile, gap.advice, &module->symbol_advice));
	}
	return NULL;
}
