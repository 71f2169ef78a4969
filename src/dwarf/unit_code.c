#include "dwarf/unit_code.h"

#include <inttypes.h>

#include "base/containers/id_map.h"
#include "dwarf/line_program.h"
#include "dwarf/omp_owners.h"
#include "dwarf/producer.h"
#include "dwarf/ranges.h"

/* In place of a scope: the entry lies in a function that has no code in this file. */
#define DISCARDED (NO_INDEX - 1)

struct scope_builder {
	struct dwarf_unit *unit;
	const struct line_header *lines;
	bool *file_is_used;
	VEC(struct code_scope) scopes;
	VEC(struct die_ref) functions; // their entries, and once they are read, their declarations
	VEC(struct dwarf_function) details;
	struct id_map function_by_origin;
	addr_ranges ranges, function_ranges;
	VEC(uint32_t) enclosing; // the scope around each open entry
};

static void scope_builder_fini(struct scope_builder *builder)
{
	vec_fini(&builder->scopes);
	vec_fini(&builder->functions);
	vec_fini(&builder->details);
	id_map_fini(&builder->function_by_origin);
	vec_fini(&builder->ranges);
	vec_fini(&builder->function_ranges);
	vec_fini(&builder->enclosing);
}

/* All inlined copies of a function share one number. NO_INDEX without memory. */
static uint32_t number_function(struct scope_builder *builder, const struct die *die,
				uint64_t offset)
{
	uint32_t number = builder->functions.count;
	struct die_ref entry = {builder->unit, offset};
	if (die->abbrev->tag == DW_TAG_inlined_subroutine && die_has(die, DIE_ORIGIN)) {
		struct dwarf_value origin = die_value(die, DIE_ORIGIN);
		uint64_t key = origin.number << 16 | origin.form;
		uint32_t known = id_map_get(&builder->function_by_origin, key);
		if (known != NO_INDEX)
			return known;
		if (!id_map_set(&builder->function_by_origin, key, number))
			return NO_INDEX;
		entry = die_follow(builder->unit, origin);
	}
	return vec_push(&builder->functions, entry) ? number : NO_INDEX;
}

static struct source_position call_position(struct scope_builder *builder, const struct die *die)
{
	uint64_t column = die_number(die, DIE_CALL_COLUMN);
	struct source_position call = {
		.line = die_number(die, DIE_CALL_LINE),
		.discriminator = die_number(die, DIE_DISCRIMINATOR),
		.file = die_has(die, DIE_CALL_FILE)
				? line_file_number(builder->lines, die_number(die, DIE_CALL_FILE))
				: NO_FILE,
		.column = column <= UINT16_MAX ? column : 0,
	};
	if (call.file != NO_FILE)
		builder->file_is_used[call.file] = true;
	return call;
}

static bool any_is_reachable(const struct scope_builder *builder, uint32_t first_range)
{
	for (uint32_t i = first_range; i < builder->ranges.count; i++)
		if (!dwarf_unit_is_shadowed(builder->unit, builder->ranges.items[i].start,
					    builder->ranges.items[i].end))
			return true;
	return false;
}

/* Entries may share a list, so a small file could otherwise ask for any amount of memory. */
static uint64_t most_ranges(const struct dwarf_unit *unit)
{
	const struct bytes *sections = unit->file->sections;
	return unit->header.end - unit->header.offset + sections[DEBUG_RANGES].size +
	       sections[DEBUG_RNGLISTS].size;
}

/* Turns *scope from the scope around the entry into the scope of its children. */
static struct error *add_scope(struct scope_builder *builder, const struct die *die,
			       uint64_t offset, uint32_t *scope)
{
	bool is_inlined = die->abbrev->tag == DW_TAG_inlined_subroutine;
	uint32_t index = builder->scopes.count, first_range = builder->ranges.count;
	TRY(die_read_ranges(builder->unit, die, index, &builder->ranges));
	if (builder->ranges.count > most_ranges(builder->unit))
		return dwarf_unit_damage(builder->unit, "more address ranges than it has bytes");
	if (!is_inlined && !any_is_reachable(builder, first_range)) {
		builder->ranges.count = first_range;
		*scope = DISCARDED;
		return NULL;
	}

	struct code_scope added = {is_inlined ? *scope : NO_INDEX,
				   number_function(builder, die, offset),
				   call_position(builder, die)};
	if (added.function == NO_INDEX || !vec_push(&builder->scopes, added))
		return error_no_memory();
	for (uint32_t i = first_range; !is_inlined && i < builder->ranges.count; i++)
		if (!vec_push(&builder->function_ranges, builder->ranges.items[i]))
			return error_no_memory();
	*scope = index;
	return NULL;
}

/* GCC, which alone writes links to siblings, puts code within a type only where
 * the type is local to a function, as a lambda's is. */
static bool may_hold_code(const struct abbrev *abbrev, bool is_in_function)
{
	switch (abbrev->tag) {
	case DW_TAG_class_type:
	case DW_TAG_structure_type:
	case DW_TAG_union_type:
		return is_in_function;
	case DW_TAG_inlined_subroutine: // of a discarded function
	case DW_TAG_array_type:
	case DW_TAG_enumeration_type:
	case DW_TAG_subroutine_type:
	case DW_TAG_call_site:
	case DW_TAG_GNU_call_site:
		return false;
	default:
		return true;
	}
}

static struct error *read_scopes(struct scope_builder *builder)
{
	const struct dwarf_unit *unit = builder->unit;
	const struct abbrev_table abbrevs = *unit->abbrevs;
	bool skips_types = unit->language == LANGUAGE_FLAT || unit->language == LANGUAGE_CXX;
	struct cursor c = dwarf_unit_cursor(unit, unit->header.root);
	uint32_t scope = NO_INDEX;
	do {
		uint64_t offset = cursor_offset(&c);
		const struct abbrev *abbrev = die_begin(&abbrevs, &c);
		uint32_t inner = scope;
		if (!abbrev) {
			if (builder->enclosing.count)
				scope = builder->enclosing.items[--builder->enclosing.count];
			continue;
		}
		if (abbrev->has_code && (scope < DISCARDED || abbrev->tag == DW_TAG_subprogram)) {
			struct die die;
			c = die_read(unit, abbrev, c, &die);
			TRY(c.failed ? NULL : add_scope(builder, &die, offset, &inner));
		} else {
			uint64_t sibling = die_skip(unit, abbrev, &c);
			if (sibling && !may_hold_code(abbrev, scope != NO_INDEX || !skips_types)) {
				die_skip_children(&c, sibling);
				continue;
			}
			if (abbrev->tag == DW_TAG_subprogram)
				inner = DISCARDED;
		}
		if (abbrev->has_children) {
			if (!vec_push(&builder->enclosing, scope))
				return error_no_memory();
			scope = inner;
		}
	} while (builder->enclosing.count && cursor_left(&c));

	while (cursor_left(&c) && !*c.pos)
		c.pos++;
	return c.failed || cursor_left(&c) ? dwarf_unit_damage(unit, "damaged entries") : NULL;
}

/* An owner is added to the functions, since it may have no code of its own in the unit. */
static struct error *read_details(struct scope_builder *builder, bool *is_whole)
{
	enum optimisation optimisation = producer_optimisation(builder->unit->producer);
	for (uint32_t i = 0; i < builder->functions.count; i++) {
		struct die_ref *entry = &builder->functions.items[i];
		struct dwarf_function function;
		*is_whole &= dwarf_function_read(*entry, builder->unit->language, &function, entry);
		function.optimisation = optimisation;
		struct die_ref owner =
			function.is_omp_body ? omp_owner_around(*entry) : (struct die_ref){0};
		if (owner.unit)
			function.owner = builder->functions.count;
		if ((owner.unit && !vec_push(&builder->functions, owner)) ||
		    !vec_push(&builder->details, function))
			return error_no_memory();
	}
	return NULL;
}

/* 0 unless the function lacks the mangled name that its language calls for. */
static uint64_t unmangled_key(const struct scope_builder *builder, uint32_t number)
{
	const struct dwarf_function *function = &builder->details.items[number];
	struct die_ref declaration = builder->functions.items[number];
	if (!function->is_mangled || function->linkage_name || function->is_omp_body ||
	    !declaration.unit)
		return 0;
	return (uintptr_t)declaration.unit->file->sections[DEBUG_INFO].data + declaration.offset;
}

/* An inlined copy gets the same span as the function's own code, and so the same name. */
static struct error *find_code_spans(struct scope_builder *builder, const struct code_map *map)
{
	SCOPED(id_map_fini) struct id_map spans = {0};
	for (uint32_t span = 0; span < map->outermost.count; span++) {
		uint32_t scope = map->outermost.values[span];
		uint32_t number = scope == NO_INDEX ? NO_INDEX : map->scopes[scope].function;
		uint64_t key = number == NO_INDEX ? 0 : unmangled_key(builder, number);
		if (key && !id_map_set(&spans, key, span))
			return error_no_memory();
		if (key)
			builder->details.items[number].code_span = span;
	}
	for (uint32_t i = 0; spans.entries.count && i < builder->details.count; i++) {
		uint64_t key = unmangled_key(builder, i);
		if (key && builder->details.items[i].code_span == NO_INDEX)
			builder->details.items[i].code_span = id_map_get(&spans, key);
	}
	return NULL;
}

static struct error *read_functions(struct scope_builder *builder, struct unit_code *out,
				    struct dwarf_function **functions)
{
	struct shared_arena *shared = &builder->unit->file->store->shared;
	struct code_map map = {.rows = out->map.rows, .scope_count = builder->scopes.count};
	map.scopes = shared_arena_copy_vec(shared, &builder->scopes);
	// Children come after their parents, so the highest scope is the innermost.
	if (!map.scopes ||
	    !span_map_build(&builder->ranges, HIGHEST_VALUE_WINS, shared, &map.innermost) ||
	    !span_map_build(&builder->function_ranges, HIGHEST_VALUE_WINS, shared, &map.outermost))
		return error_no_memory();

	bool is_whole = true;
	TRY(read_details(builder, &is_whole));
	TRY(find_code_spans(builder, &map));
	*functions = shared_arena_copy_vec(shared, &builder->details);
	if (!*functions)
		return error_no_memory();
	out->map = map;
	out->functions = *functions;
	out->function_count = builder->functions.count;
	return is_whole ? NULL : dwarf_unit_damage(builder->unit, "a function's name is missing");
}

static struct error *read_files(struct line_header *lines, const bool *is_used,
				struct unit_code *out)
{
	uint32_t count = MIN(lines->file_count, NO_FILE);
	while (count && !is_used[count - 1])
		count--;
	const char **files =
		shared_arena_alloc(&lines->unit->file->store->shared, count * sizeof(*files));
	if (!files)
		return error_no_memory();
	for (uint32_t i = 0; i < count; i++)
		files[i] = is_used[i] ? line_header_path(lines, i) : NULL;
	out->files = files;
	out->file_count = count;
	return NULL;
}

struct error *unit_code_read(struct dwarf_unit *unit, struct unit_code *out)
{
	*out = (struct unit_code){0};
	if (!dwarf_unit_open(unit))
		return dwarf_unit_damage(unit, "damaged root entry or abbreviations");
	// Many skeletons may name one split unit.
	if (!dwarf_store_spend(unit->file->store, unit->header.end - unit->header.offset))
		return error_new(ERROR_LIMIT, "too many entries");
	struct line_header *lines = dwarf_unit_lines(unit);
	AUTO(free) bool *file_is_used = calloc(lines ? lines->file_count + 1 : 1, sizeof(bool));
	if (!file_is_used)
		return error_no_memory();

	struct dwarf_value line_offset = (unit->skeleton ? unit->skeleton : unit)->line_offset;
	struct error *first = NULL;
	if (lines)
		first = line_program_run(lines, file_is_used, &out->map.rows);
	else if (line_offset.form)
		first = error_new(ERROR_DAMAGED, ".debug_line+0x%" PRIx64 ": damaged header",
				  line_offset.number);

	SCOPED(scope_builder_fini)
	struct scope_builder builder = {.unit = unit, .lines = lines, .file_is_used = file_is_used};
	struct error *err = read_scopes(&builder);
	struct dwarf_function *functions = NULL;
	error_keep_first(&first, err ? err : read_functions(&builder, out, &functions));
	if (lines)
		error_keep_first(&first, read_files(lines, file_is_used, out));
	if (functions)
		error_keep_first(&first, omp_owners_find(unit->file->store, out, functions));
	return first;
}
