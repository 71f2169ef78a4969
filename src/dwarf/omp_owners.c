#include "dwarf/omp_owners.h"

#include "base/containers/sort.h"
#include "base/text/text.h"
#include "dwarf/omp_name.h"
#include "dwarf/outline.h"

struct die_ref omp_owner_around(struct die_ref body)
{
	uint64_t ancestors[MAX_ANCESTORS];
	for (unsigned count = die_find_ancestors(body, ancestors); count--;) {
		struct die_ref around = {body.unit, ancestors[count]};
		struct dwarf_function function;
		struct die die;
		if (!die_read_at(around, &die) || die.abbrev->tag != DW_TAG_subprogram)
			continue;
		dwarf_function_read(around, LANGUAGE_FLAT, &function, NULL);
		if (!function.is_omp_body)
			return around;
	}
	return (struct die_ref){0};
}

/* A line of the source, and a function that has code for it. */
struct line_use {
	uint64_t line; // the key for sorting
	const char *file;
	uint32_t function;
};

struct owner_search {
	struct dwarf_store *store;
	const struct unit_code *code;
	VEC(struct line_use) uses;
};

static const char *symbol_of(const struct dwarf_function *function)
{
	return function->linkage_name ?: function->name ?: "";
}

static bool list_uses(struct owner_search *search)
{
	const struct unit_code *code = search->code;
	uint32_t hint = 0;
	for (uint32_t row = 0; row < code->map.rows.count; row++) {
		struct source_position at = code->map.rows.positions[row];
		uint32_t scope =
			span_map_find(&code->map.innermost, code->map.rows.starts[row], &hint);
		if (scope != NO_INDEX && at.line && at.file < code->file_count &&
		    code->files[at.file] &&
		    !vec_push(&search->uses, (struct line_use){at.line, code->files[at.file],
							       code->map.scopes[scope].function}))
			return false;
	}
	return sort_by_key(search->uses.items, search->uses.count, sizeof(struct line_use));
}

static uint32_t owner_by_name(const struct owner_search *search, const char *name, size_t length)
{
	const struct unit_code *code = search->code;
	if (!dwarf_store_spend(search->store, code->function_count))
		return NO_INDEX;
	for (uint32_t i = 0; i < code->function_count; i++) {
		const char *symbol = symbol_of(&code->functions[i]);
		if (!strncmp(symbol, name, length) && !symbol[length])
			return i;
	}
	return NO_INDEX;
}

/* What begins on a body's first line is the body's own, unless it is a function of one line. */
static bool may_enclose(const struct dwarf_function *function, const struct dwarf_function *body)
{
	if (function->decl_line != body->decl_line)
		return function->decl_line < body->decl_line;
	return !function->is_omp_body && !text_starts_with(function->name ?: "", "operator()");
}

/* The first use that lies past a line. */
static uint32_t uses_through(const struct owner_search *search, uint64_t line)
{
	uint32_t low = 0;
	for (uint32_t high = search->uses.count; low < high;) {
		uint32_t middle = low + (high - low) / 2;
		if (search->uses.items[middle].line <= line)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

/* Whoever has code on the last line up to the body's first. If that is an outer body, its owner. */
static uint32_t owner_by_line(const struct owner_search *search, const struct dwarf_function *body)
{
	const struct dwarf_function *functions = search->code->functions;
	uint32_t owner = NO_INDEX;
	uint64_t line = 0;
	for (uint32_t i = body->decl_file ? uses_through(search, body->decl_line) : 0; i--;) {
		const struct line_use *use = &search->uses.items[i];
		const struct dwarf_function *user = &functions[use->function];
		if (use->line < line)
			break;
		if (!dwarf_store_spend(search->store, 1))
			return NO_INDEX;
		if (!may_enclose(user, body) || !text_equal(use->file, body->decl_file))
			continue;
		uint32_t candidate = user->is_omp_body ? user->owner : use->function;
		if (candidate == NO_INDEX || (line && !text_equal(symbol_of(&functions[candidate]),
								  symbol_of(&functions[owner]))))
			return NO_INDEX;
		owner = candidate;
		line = use->line;
	}
	return owner;
}

/* Newer versions of clang give the body of a task no line, but inline it into an entry with one. */
static void inherit_owners(const struct code_map *map, struct dwarf_function *functions)
{
	for (const struct code_scope *at = map->scopes; at < map->scopes + map->scope_count; at++) {
		struct dwarf_function *body = &functions[at->function];
		if (body->is_omp_body && !body->decl_line && body->owner == NO_INDEX &&
		    at->parent != NO_INDEX)
			body->owner = functions[map->scopes[at->parent].function].owner;
	}
}

struct error *omp_owners_find(struct dwarf_store *store, const struct unit_code *code,
			      struct dwarf_function *functions)
{
	SCOPED(vec_fini) VEC(struct line_use) bodies = {0};
	for (uint32_t i = 0; i < code->function_count; i++)
		if (functions[i].is_omp_body && functions[i].owner == NO_INDEX &&
		    !vec_push(&bodies,
			      (struct line_use){.line = functions[i].decl_line, .function = i}))
			return error_no_memory();
	if (!bodies.count)
		return NULL;

	// In the order of their lines, outer bodies come before those within them.
	struct owner_search search = {.store = store, .code = code};
	bool has_memory = list_uses(&search) &&
			  sort_by_key(bodies.items, bodies.count, sizeof(*bodies.items));
	for (uint32_t i = 0; has_memory && i < bodies.count; i++) {
		struct dwarf_function *body = &functions[bodies.items[i].function];
		size_t length = 0;
		omp_name_split(symbol_of(body), &length);
		body->owner = length ? owner_by_name(&search, symbol_of(body), length)
				     : owner_by_line(&search, body);
	}
	inherit_owners(&code->map, functions);
	vec_fini(&search.uses);
	return has_memory ? NULL : error_no_memory();
}
