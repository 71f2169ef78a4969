#include "dwarf/outline.h"

#include "base/containers/addr_search.h"

/* Between two entries of an outline lie few others, unless within one of its members. */
enum { MAX_UNNOTED = 64 };

/* The root, each entry with children that only namespaces enclose, and some without. */
struct outline {
	const uint64_t *offsets;
	const uint32_t *parents; // NO_INDEX for the root
	uint32_t count;
};

static const struct outline *read_outline(const struct dwarf_unit *unit)
{
	SCOPED(vec_fini) VEC(uint64_t) offsets = {0};
	SCOPED(vec_fini) VEC(uint32_t) parents = {0};
	uint32_t parent = NO_INDEX;
	size_t depth_in_member = 0, unnoted = 0;
	for (struct cursor c = dwarf_unit_cursor(unit, unit->header.root); cursor_left(&c);) {
		uint64_t offset = cursor_offset(&c);
		const struct abbrev *abbrev = die_begin(unit->abbrevs, &c);
		if (!abbrev) {
			if (depth_in_member)
				depth_in_member--;
			else if (parent == NO_INDEX || (parent = parents.items[parent]) == NO_INDEX)
				break;
			continue;
		}
		uint64_t sibling = die_skip(unit, abbrev, &c);
		if (!depth_in_member && (abbrev->has_children || ++unnoted % MAX_UNNOTED == 0) &&
		    (!vec_push(&offsets, offset) || !vec_push(&parents, parent)))
			return NULL;
		if (!abbrev->has_children)
			continue;
		if (!depth_in_member && (parent == NO_INDEX || abbrev->tag == DW_TAG_namespace ||
					 abbrev->tag == DW_TAG_module))
			parent = offsets.count - 1;
		else if (sibling)
			die_skip_children(&c, sibling);
		else
			depth_in_member++;
	}
	struct shared_arena *shared = &unit->file->store->shared;
	struct outline outline = {shared_arena_copy_vec(shared, &offsets),
				  shared_arena_copy_vec(shared, &parents), offsets.count};
	return outline.offsets && outline.parents
		       ? shared_arena_copy(shared, &outline, sizeof(outline))
		       : NULL;
}

/* Walks from `start` to the entry, keeping `stack` as the entries that are open. */
static unsigned walk_to(struct die_ref entry, uint64_t start, uint64_t *stack, unsigned depth)
{
	const struct dwarf_unit *unit = entry.unit;
	struct cursor c = dwarf_unit_cursor(unit, start);
	enum { STEPS_PAID_AT_ONCE = 1024 };
	size_t steps = 0;
	while (cursor_left(&c) && cursor_offset(&c) < entry.offset) {
		if (++steps % STEPS_PAID_AT_ONCE == 0 &&
		    !dwarf_store_spend(unit->file->store, STEPS_PAID_AT_ONCE))
			return 0;
		uint64_t offset = cursor_offset(&c);
		const struct abbrev *abbrev = die_begin(unit->abbrevs, &c);
		if (!abbrev) {
			if (!depth--)
				return 0;
			continue;
		}
		uint64_t sibling = die_skip(unit, abbrev, &c);
		if (!abbrev->has_children || offset == unit->header.root)
			continue;
		if (sibling && sibling <= entry.offset)
			die_skip_children(&c, sibling);
		else if (depth == MAX_ANCESTORS)
			return 0;
		else
			stack[depth++] = offset;
	}
	return cursor_offset(&c) == entry.offset ? depth : 0;
}

unsigned die_find_ancestors(struct die_ref entry, uint64_t ancestors[MAX_ANCESTORS])
{
	struct dwarf_unit *unit = entry.unit;
	if (once_begin(&unit->outline_once)) {
		unit->outline = read_outline(unit);
		dwarf_store_note(unit->file->store, unit->outline);
		once_end(&unit->outline_once);
	}
	const struct outline *outline = unit->outline;
	uint32_t nearest =
		outline ? addr_search(outline->offsets, outline->count, entry.offset) : NO_INDEX;
	if (nearest == NO_INDEX)
		return 0;

	unsigned depth = 0;
	for (uint32_t at = outline->parents[nearest]; at != NO_INDEX && at;
	     at = outline->parents[at])
		if (++depth > MAX_ANCESTORS)
			return 0;
	for (uint32_t at = nearest, place = depth; place--;) {
		at = outline->parents[at];
		ancestors[place] = outline->offsets[at];
	}
	return walk_to(entry, outline->offsets[nearest], ancestors, depth);
}
