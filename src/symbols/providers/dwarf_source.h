/* The DWARF of one program, gathered from all the files that it is spread over:
 * the debug file, dwz's shared file, and .dwo files or a .dwp package.
 *
 * A unit is decoded when it is first asked for, and then kept. Damage costs only
 * the unit that has it. All functions but dwarf_source_free are thread-safe. */
#pragma once

#include "binary/debug_file.h"
#include "dwarf/unit_code.h"

struct dwarf_source;

/* `debug` holds the DWARF of `program`, and may be the same image. Both, and
 * `search`, must outlive the source. */
MUST_USE struct error *dwarf_source_open(const struct elf_image *program,
					 const struct elf_image *debug,
					 const struct debug_search *search,
					 struct dwarf_source **out);

void dwarf_source_free(struct dwarf_source *source);
DEFINE_AUTO(dwarf_source_free, struct dwarf_source)

/* From addresses to the numbers of units. */
const struct span_map *dwarf_source_units(const struct dwarf_source *source);

const struct unit_code *dwarf_source_unit(struct dwarf_source *source, uint32_t unit);

/* Decodes, on all cores, the units that hold these addresses. */
void dwarf_source_prepare(struct dwarf_source *source, const uint64_t *elf_addrs, size_t count);

/* The first damage or missing file that has been met, as a message, or NULL. */
const char *dwarf_source_problem(const struct dwarf_source *source);

/* elf_image_check_unchanged, for each file that has been read. */
MUST_USE struct error *dwarf_source_check_unchanged(struct dwarf_source *source);

/* The most bytes that may be made of what has been read so far. */
uint64_t dwarf_source_allowance(const struct dwarf_source *source);

/* In bytes of .debug_info. */
struct dwarf_effort {
	uint64_t total, inflated, decoded;
};

struct dwarf_effort dwarf_source_effort(const struct dwarf_source *source);
