#include "symbols/providers/dwarf_source.h"

#include "base/containers/sort.h"
#include "base/log.h"
#include "base/parallel.h"
#include "dwarf/ranges.h"
#include "symbols/providers/split_files.h"

/* Below this, starting a thread costs more than it saves. */
enum { PARALLEL_MIN_BYTES = 64 << 10 };

struct lazy_unit {
	struct unit_code code;
	struct once once;
};

struct dwarf_source {
	const struct elf_image *debug;
	struct elf_image *shared_image;
	struct split_files split_files;
	struct dwarf_store store;
	struct dwarf_file file, shared;
	struct lazy_unit *units;
	_Atomic uint64_t decoded_bytes;
	_Atomic(struct error *) problem;
};

/* Takes err over. */
static void note_problem(struct dwarf_source *source, struct error *err)
{
	if (!err)
		return;
	dwarf_store_note(&source->store, err->code != ERROR_NO_MEMORY);
	err = error_wrap(err, "%s", source->debug->path);
	log_at(LOG_FILES, "%s", err->message);
	struct error *none = NULL;
	if (!atomic_compare_exchange_strong(&source->problem, &none, err))
		error_free(err);
}

struct section_job {
	const struct elf_image *image;
	const struct elf_section *section;
	struct bytes *out;
	struct error *failure;
};

/* Those of the debug file and of dwz's, in turns, and so roughly the largest first. */
struct section_jobs {
	struct section_job items[2 * DWARF_SECTION_COUNT];
	size_t count;
	uint64_t compressed_size;
};

static void add_section_job(struct section_jobs *jobs, const struct elf_image *image,
			    enum dwarf_section which, struct dwarf_file *file)
{
	const struct elf_section *section =
		image ? elf_image_find_section(image, dwarf_section_names[which]) : NULL;
	if (!section)
		return;
	jobs->items[jobs->count++] = (struct section_job){
		.image = image, .section = section, .out = &file->sections[which]};
	if (elf_section_is_compressed(section))
		jobs->compressed_size += section->size;
}

static void load_section(void *context, size_t item, unsigned worker)
{
	(void)worker;
	struct section_job *job = &((struct section_jobs *)context)->items[item];
	job->failure = elf_image_section_data(job->image, job->section, job->out);
}

static void run_jobs(size_t count, uint64_t bytes, parallel_job *job, void *context)
{
	if (bytes >= PARALLEL_MIN_BYTES)
		parallel_for(count, job, context);
	else
		for (size_t item = 0; item < count; item++)
			job(context, item, 0);
}

static void load_sections(struct dwarf_source *source)
{
	struct section_jobs jobs = {0};
	for (enum dwarf_section which = 0; which < DWARF_SECTION_COUNT; which++) {
		add_section_job(&jobs, source->debug, which, &source->file);
		add_section_job(&jobs, source->shared_image, which, &source->shared);
	}
	run_jobs(jobs.count, jobs.compressed_size, load_section, &jobs);
	for (size_t i = 0; i < jobs.count; i++) {
		note_problem(source, jobs.items[i].failure);
		dwarf_store_allow(&source->store, jobs.items[i].out->size);
	}
}

/* A debug file keeps the headers of the code sections, though not their bytes. */
static void find_code_bounds(const struct elf_image *image, struct dwarf_file *file)
{
	file->code_start = UINT64_MAX;
	for (uint32_t i = 0; i < image->section_count; i++) {
		const struct elf_section *section = &image->sections[i];
		if ((section->flags & SHF_EXECINSTR) && section->size) {
			file->code_start = MIN(file->code_start, section->elf_addr);
			file->code_end = MAX(file->code_end, section->elf_addr + section->size);
		}
	}
}

struct error *dwarf_source_open(const struct elf_image *program, const struct elf_image *debug,
				const struct debug_search *search, struct dwarf_source **out)
{
	AUTO(dwarf_source_free) struct dwarf_source *source = calloc(1, sizeof(*source));
	if (!source)
		return error_no_memory();
	source->debug = debug;
	source->split_files =
		(struct split_files){.program = program, .debug = debug, .search = search};
	source->file.store = source->shared.store = &source->store;
	find_code_bounds(debug, &source->file);
	note_problem(source, debug_file_find_shared(debug, search, &source->shared_image));
	load_sections(source);
	if (source->shared_image) {
		note_problem(source, error_wrap(dwarf_file_open(&source->shared), "%s",
						source->shared_image->path));
		source->file.shared = &source->shared;
	}
	note_problem(source, dwarf_file_open(&source->file));
	note_problem(source, dwarf_map_units(&source->file));
	source->units = calloc(source->file.unit_count + 1, sizeof(*source->units));
	if (!source->units)
		return error_no_memory();
	*out = TAKE(source);
	return NULL;
}

void dwarf_source_free(struct dwarf_source *source)
{
	if (!source)
		return;
	error_free(source->problem);
	free(source->units);
	dwarf_store_fini(&source->store);
	split_files_fini(&source->split_files);
	elf_image_free(source->shared_image);
	free(source);
}

const struct span_map *dwarf_source_units(const struct dwarf_source *source)
{
	return &source->file.unit_map;
}

static uint64_t unit_size(const struct dwarf_unit *unit)
{
	return unit->header.end - unit->header.offset;
}

static void decode_unit(struct dwarf_source *source, uint32_t index)
{
	struct dwarf_unit *unit = &source->file.units[index];
	source->decoded_bytes += unit_size(unit);
	// Without its other half a skeleton still gives lines, and clang's may hold inlined calls.
	if (!source->store.overspent && dwarf_unit_open(unit) && unit->split_name)
		note_problem(source, split_files_find(&source->split_files, unit, &unit));
	note_problem(source, unit_code_read(unit, &source->units[index].code));
}

const struct unit_code *dwarf_source_unit(struct dwarf_source *source, uint32_t unit)
{
	struct lazy_unit *lazy = &source->units[unit];
	if (once_begin(&lazy->once)) {
		decode_unit(source, unit);
		once_end(&lazy->once);
	}
	return &lazy->code;
}

struct unit_job {
	uint64_t order;
	uint32_t unit;
};

struct unit_jobs {
	struct dwarf_source *source;
	struct unit_job *items;
};

static void prepare_unit(void *context, size_t item, unsigned worker)
{
	(void)worker;
	struct unit_jobs *jobs = context;
	dwarf_source_unit(jobs->source, jobs->items[item].unit);
}

void dwarf_source_prepare(struct dwarf_source *source, const uint64_t *elf_addrs, size_t count)
{
	if (count < 2)
		return;
	AUTO(free) bool *is_listed = calloc(source->file.unit_count + 1, sizeof(*is_listed));
	SCOPED(vec_fini) VEC(struct unit_job) wanted = {0};
	uint64_t bytes = 0;
	for (size_t i = 0; is_listed && i < count; i++) {
		uint32_t unit = span_map_find(&source->file.unit_map, elf_addrs[i], &(uint32_t){0});
		if (unit == NO_INDEX || is_listed[unit] || source->units[unit].once.done)
			continue;
		is_listed[unit] = true;
		uint64_t size = unit_size(&source->file.units[unit]);
		// The largest go first, so that no core is left alone with one at the end.
		if (!vec_push(&wanted, (struct unit_job){~size, unit}))
			return;
		bytes += size;
	}
	if (sort_by_key(wanted.items, wanted.count, sizeof(*wanted.items)))
		run_jobs(wanted.count, bytes, prepare_unit,
			 &(struct unit_jobs){source, wanted.items});
}

const char *dwarf_source_problem(const struct dwarf_source *source)
{
	const struct error *problem = source->problem;
	return dwarf_store_problem(&source->store) ?: problem ? problem->message : NULL;
}

struct error *dwarf_source_check_unchanged(struct dwarf_source *source)
{
	return elf_image_check_unchanged(source->debug)
		       ?: elf_image_check_unchanged(source->shared_image)
		       ?: split_files_check_unchanged(&source->split_files);
}

struct dwarf_effort dwarf_source_effort(const struct dwarf_source *source)
{
	uint64_t total = source->file.sections[DEBUG_INFO].size;
	const struct elf_section *info = elf_image_find_section(source->debug, ".debug_info");
	return (struct dwarf_effort){total, info && elf_section_is_compressed(info) ? total : 0,
				     source->decoded_bytes};
}

uint64_t dwarf_source_allowance(const struct dwarf_source *source)
{
	return dwarf_store_allowance(&source->store);
}
