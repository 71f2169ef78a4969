#include "recorder/copied_code.h"

#include "base/text/text.h"
#include "os/procfs.h"
#include "recorder/mapped_file.h"

enum { PAGE_BYTES = 4096, PAGES_PER_READ = 16, MOST_CHECKS = 10000, LONGEST_PATCH = 8 };

static struct mapping clip(struct mapping mapping, uint64_t start, uint64_t end)
{
	start = MAX(start, mapping.start);
	mapping.file_offset += start - mapping.start;
	mapping.start = start;
	mapping.end = MIN(end, mapping.end);
	return mapping;
}

static struct error *cover(struct address_space *space, struct mapping original)
{
	space->covered_checks = 0;
	vec_each(known, &space->covered)
		if (known->start == original.start && known->end == original.end &&
		    mapping_means_the_same(known, &original))
			return NULL;
	return vec_push(&space->covered, original) ? NULL : error_no_memory();
}

/* Where the kernel would have mapped a segment. */
static struct mapping place_segment(const struct elf_segment *segment, uint64_t bias)
{
	uint64_t lead = segment->elf_addr % PAGE_BYTES;
	return (struct mapping){
		.start = bias + segment->elf_addr - lead,
		.end = roundup(bias + segment->elf_addr + segment->file_size, PAGE_BYTES),
		.file_offset = segment->file_offset - lead};
}

/* A loaded file lies where any one of its mappings says, be that of data. */
static struct error *cover_file_of(const struct raw_map *neighbour,
				   struct module_registry *registry, struct address_space *space,
				   const struct raw_map *map)
{
	AUTO(elf_image_free) struct elf_image *image = NULL;
	error_free(mapped_file_open(space->pid, neighbour, &image));

	for (uint32_t i = 0; image && i < image->segment_count; i++) {
		struct mapping own = place_segment(&image->segments[i], 0);
		if (image->segments[i].type != PT_LOAD ||
		    neighbour->file_offset - own.file_offset >= own.end - own.start)
			continue;
		// Segments can share a page of the file. A wrong choice fails the comparison.
		uint64_t bias =
			neighbour->start - (own.start + neighbour->file_offset - own.file_offset);

		for (uint32_t k = 0; k < image->segment_count; k++) {
			const struct elf_segment *segment = &image->segments[k];
			struct mapping code =
				clip(place_segment(segment, bias), map->start, map->end);
			if (segment->type != PT_LOAD || !(segment->flags & PF_X) ||
			    code.start >= code.end)
				continue;
			struct raw_map original = *neighbour;
			original.start = code.start;
			original.end = code.end;
			original.file_offset = code.file_offset;
			TRY(module_registry_identify(registry, space->pid, &original, &code));
			if (code.module)
				TRY(cover(space, code));
		}
	}
	return NULL;
}

static struct error *cover_by_neighbours(struct nearby_files *nearby,
					 struct module_registry *registry,
					 struct address_space *space, const struct raw_event *event)
{
	const struct raw_map *files[NEARBY_FILE_COUNT];

	TRY(nearby_files_find(nearby, event, files));
	for (size_t i = 0; i < COUNT_OF(files); i++)
		if (files[i])
			TRY(cover_file_of(files[i], registry, space, &event->map));
	return NULL;
}

struct error *copied_code_expect(struct nearby_files *nearby, struct module_registry *registry,
				 struct address_space *space, const struct raw_event *event)
{
	const struct raw_map *map = &event->map;
	uint32_t earlier = space->covered.count;
	if (!space->pid)
		return NULL;

	for (uint32_t i = address_space_search(space, map->start);
	     i < space->mappings.count && space->mappings.items[i].start < map->end; i++)
		if (space->mappings.items[i].module)
			TRY(cover(space, clip(space->mappings.items[i], map->start, map->end)));

	// The name is perf_event's, which would have told of the file too. /proc shows only what
	// is left of it.
	if (text_equal(map->path, "//anon") || space->covered.count > earlier)
		return NULL;
	return cover_by_neighbours(nearby, registry, space, event);
}

enum page_kind { PAGE_COPY, PAGE_BLANK, PAGE_OTHER };

/* A page that is partly copied is blank for now. A few zeros are a patch. */
static enum page_kind compare_page(const struct mapping *original, uint64_t runtime_addr,
				   const uint8_t *page)
{
	// Only the segment counts: loaders differ in what they copy of the rest of its pages.
	const struct elf_image *image = module_image(original->module);
	uint64_t elf_addr = runtime_addr - original->bias, lead = 0;
	for (uint32_t i = 0; i < image->segment_count; i++)
		if (image->segments[i].type == PT_LOAD &&
		    image->segments[i].elf_addr - elf_addr < PAGE_BYTES)
			lead = image->segments[i].elf_addr - elf_addr;

	struct bytes file = elf_image_bytes_at(image, elf_addr + lead);
	size_t size = MIN(file.size, PAGE_BYTES - lead);
	if (!size)
		return PAGE_OTHER;
	if (memcmp(file.data, page + lead, size) == 0)
		return PAGE_COPY;
	size_t missing = 0;
	for (size_t i = 0; i < size; i++) {
		if (page[lead + i] && page[lead + i] != file.data[i])
			return PAGE_OTHER;
		missing += page[lead + i] != file.data[i];
	}
	return missing > LONGEST_PATCH ? PAGE_BLANK : PAGE_OTHER;
}

static bool add_page(const struct mapping *original, uint64_t runtime_addr, mapping_list *copies)
{
	if (!copies->count || vec_last(copies)->end != runtime_addr ||
	    !mapping_means_the_same(vec_last(copies), original))
		return vec_push(copies, clip(*original, runtime_addr, runtime_addr + PAGE_BYTES));
	vec_last(copies)->end += PAGE_BYTES;
	return true;
}

/* Leaves in `original` what is yet to be compared. */
static struct error *compare(const struct address_space *space, struct mapping *original,
			     mapping_list *copies)
{
	uint8_t pages[PAGES_PER_READ * PAGE_BYTES];

	while (original->start < original->end) {
		size_t size =
			procfs_read_memory(space->pid, original->start, pages,
					   MIN(sizeof(pages), original->end - original->start));
		if (size < PAGE_BYTES)
			original->end = original->start;
		for (size_t at = 0; at + PAGE_BYTES <= size; at += PAGE_BYTES) {
			// A file that has been mapped there since needs no finding.
			const struct mapping *now = address_space_find(space, original->start);
			enum page_kind kind =
				now && now->module
					? PAGE_OTHER
					: compare_page(original, original->start, pages + at);
			if (kind == PAGE_BLANK)
				return NULL;
			if (kind == PAGE_COPY && !add_page(original, original->start, copies))
				return error_no_memory();
			*original = clip(*original, original->start + PAGE_BYTES, original->end);
		}
	}
	return NULL;
}

struct error *copied_code_confirm(struct address_space *space, mapping_list *out)
{
	uint32_t waiting = 0;

	vec_each(original, &space->covered) {
		TRY(compare(space, original, out));
		if (original->start < original->end)
			space->covered.items[waiting++] = *original;
	}
	space->covered.count = ++space->covered_checks < MOST_CHECKS ? waiting : 0;
	return NULL;
}
