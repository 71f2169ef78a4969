#include "dwarf/abbrev.h"

#include "base/cleanup.h"

enum { MAX_ATTRIBUTES = UINT8_MAX, MAX_FORM = 0x7fff };

struct table_builder {
	VEC(struct abbrev) abbrevs;
	VEC(struct abbrev_step) steps;
};

static void table_builder_fini(struct table_builder *builder)
{
	vec_fini(&builder->abbrevs);
	vec_fini(&builder->steps);
}

/* `steps` has room for MAX_ATTRIBUTES. */
static void read_attributes(struct cursor *c, struct dwarf_encoding encoding, struct abbrev *abbrev,
			    struct abbrev_step *steps)
{
	bool is_scope =
		abbrev->tag == DW_TAG_subprogram || abbrev->tag == DW_TAG_inlined_subroutine;
	for (unsigned count = 0; count < MAX_ATTRIBUTES; count++) {
		uint64_t name = cursor_uleb(c);
		uint64_t form = cursor_uleb(c);
		if (!name && !form)
			return;
		if (form == DW_FORM_implicit_const)
			cursor_sleb(c);
		abbrev->has_code |= is_scope && (name == DW_AT_low_pc || name == DW_AT_ranges);

		bool is_sibling = name == DW_AT_sibling && form_is_local_reference(form);
		int size = form_fixed_size(form, encoding);
		if (size == FORM_SIZE_VARIES || is_sibling) {
			steps[abbrev->step_count++] =
				(struct abbrev_step){abbrev->tail, MIN(form, MAX_FORM), is_sibling};
			abbrev->tail = 0;
		} else {
			abbrev->tail += size;
		}
	}
	cursor_fail(c);
}

static int compare_codes(const void *a, const void *b)
{
	return COMPARE(((const struct abbrev *)a)->code, ((const struct abbrev *)b)->code);
}

bool abbrev_table_read(struct bytes section, uint64_t offset, struct dwarf_encoding encoding,
		       struct dwarf_store *store, struct abbrev_table *out)
{
	if (store->overspent)
		return false;
	struct bytes bytes = bytes_slice(section, offset, MIN(section.size - offset, UINT32_MAX));
	struct cursor c = cursor_over(bytes);
	SCOPED(table_builder_fini) struct table_builder builder = {0};
	bool is_sorted = true;
	for (uint64_t code; cursor_left(&c) && (code = cursor_uleb(&c));) {
		if (!vec_reserve(&builder.abbrevs, 1) ||
		    !vec_reserve(&builder.steps, MAX_ATTRIBUTES))
			return dwarf_store_note(store, false);
		is_sorted &= !builder.abbrevs.count || vec_last(&builder.abbrevs)->code < code;
		struct abbrev abbrev = {.code = code, .first_step = builder.steps.count};
		abbrev.tag = cursor_uleb(&c);
		abbrev.has_children = cursor_u8(&c);
		abbrev.attributes = cursor_offset(&c);
		read_attributes(&c, encoding, &abbrev, builder.steps.items + builder.steps.count);
		builder.steps.count += abbrev.step_count;
		builder.abbrevs.items[builder.abbrevs.count++] = abbrev;
	}
	uint64_t cost = cursor_offset(&c) + builder.abbrevs.count * sizeof(struct abbrev) +
			builder.steps.count * sizeof(struct abbrev_step);
	if (!dwarf_store_spend(store, cost) || c.failed || !builder.abbrevs.count)
		return false;
	if (!is_sorted)
		vec_sort(&builder.abbrevs, compare_codes);

	*out = (struct abbrev_table){
		.bytes = bytes,
		.abbrevs = shared_arena_copy_vec(&store->shared, &builder.abbrevs),
		.steps = shared_arena_copy_vec(&store->shared, &builder.steps),
		.count = builder.abbrevs.count};
	return dwarf_store_note(store, out->abbrevs && out->steps);
}

const struct abbrev *abbrev_search(const struct abbrev_table *table, uint64_t code)
{
	struct abbrev key = {.code = code};
	if (key.code != code)
		return NULL;
	return bsearch(&key, table->abbrevs, table->count, sizeof(key), compare_codes);
}
