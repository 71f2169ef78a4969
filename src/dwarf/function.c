#include "dwarf/function.h"

#include "base/io/buffer.h"
#include "base/text/text.h"
#include "dwarf/line_header.h"
#include "dwarf/omp_name.h"
#include "dwarf/outline.h"

enum { MAX_CHAIN_LENGTH = 16, MAX_FUNCTION_NESTING = 8, MAX_SCOPES_LENGTH = 1 << 20 };

struct chain {
	const char *name, *linkage_name;
	struct dwarf_unit *decl_unit; // whose files decl_file counts in
	uint64_t decl_file, decl_line;
	struct die_ref last;
	uint16_t tag;
	bool is_whole;
};

/* False if the entry has the attribute, but its string cannot be found. */
static bool take_string(const struct dwarf_unit *unit, const struct die *die, enum die_field field,
			const char **string)
{
	if (*string || !die_has(die, field))
		return true;
	*string = dwarf_unit_string(unit, DEBUG_INFO, die_value(die, field));
	return *string != NULL;
}

/* Each attribute is taken from the first entry that has it. */
static struct chain follow_chain(struct die_ref entry)
{
	struct chain chain = {0};
	bool has_strings = true;
	struct die die;
	for (unsigned length = 0; length < MAX_CHAIN_LENGTH && die_read_at(entry, &die); length++) {
		has_strings &= take_string(entry.unit, &die, DIE_NAME, &chain.name);
		has_strings &= take_string(entry.unit, &die, DIE_LINKAGE_NAME, &chain.linkage_name);
		if (!chain.decl_unit && die_has(&die, DIE_DECL_FILE)) {
			chain.decl_unit = entry.unit;
			chain.decl_file = die_number(&die, DIE_DECL_FILE);
		}
		if (!chain.decl_line)
			chain.decl_line = die_number(&die, DIE_DECL_LINE);
		chain.last = entry;
		chain.tag = die.abbrev->tag;
		if (!die_has(&die, DIE_ORIGIN)) {
			chain.is_whole = has_strings;
			break;
		}
		entry = die_follow(entry.unit, die_value(&die, DIE_ORIGIN));
	}
	return chain;
}

/* What an enclosing entry adds to a name; NULL for a block and the like. */
static const char *scope_name(const struct chain *scope, const char *member)
{
	switch (scope->tag) {
	case DW_TAG_namespace:
		return scope->name ? scope->name : "(anonymous namespace)";
	case DW_TAG_class_type:
	case DW_TAG_structure_type:
	case DW_TAG_union_type:
		if (scope->name)
			return scope->name;
		return text_starts_with(member, "operator()") ? "{lambda}" : "{unnamed type}";
	case DW_TAG_module:
	case DW_TAG_subprogram:
		return scope->name;
	default:
		return NULL;
	}
}

/* Writes "outer::inner::" for the scopes around a declaration. */
static void put_scopes(struct die_ref declaration, const char *member, unsigned nesting,
		       struct buffer *out)
{
	uint64_t ancestors[MAX_ANCESTORS];
	unsigned count = die_find_ancestors(declaration, ancestors);
	const char *names[MAX_ANCESTORS];
	unsigned name_count = 0;
	while (count--) {
		struct chain scope =
			follow_chain((struct die_ref){declaration.unit, ancestors[count]});
		const char *name = scope_name(&scope, member);
		if (!name)
			continue;
		member = names[name_count++] = name;
		// A definition stands outside the class or namespace that declares it.
		if (scope.last.unit != declaration.unit || scope.last.offset != ancestors[count]) {
			if (nesting < MAX_FUNCTION_NESTING)
				put_scopes(scope.last, name, nesting + 1, out);
			break;
		}
	}
	while (name_count-- && out->size <= MAX_SCOPES_LENGTH) {
		buffer_put_text(out, names[name_count]);
		buffer_put_text(out, "::");
	}
}

static const char *qualify(const struct chain *chain)
{
	SCOPED(buffer_fini) struct buffer name = {0};
	put_scopes(chain->last, chain->name, 0, &name);
	if (!name.size && !name.failed)
		return chain->name;
	buffer_put_text(&name, chain->name);
	return dwarf_store_intern(chain->last.unit->file->store, &name);
}

/* GCC names a function that it outlined, as for OpenMP, after the symbol of the
 * one that it came from. Such a name holds its scopes already. */
static bool is_symbol_name(const char *name)
{
	return text_starts_with(name, "_Z") || strstr(name, "._omp_") || strstr(name, "._loopfn.");
}

/* GCC says where a lambda stands only in the class around its call operator. Without that, the
 * lambdas of one function could not be told apart. */
static void place_lambda(struct chain *chain)
{
	if (chain->decl_line || !chain->name || !text_starts_with(chain->name, "operator()") ||
	    !chain->last.unit)
		return;
	uint64_t ancestors[MAX_ANCESTORS];
	unsigned count = die_find_ancestors(chain->last, ancestors);
	if (!count)
		return;
	struct chain closure =
		follow_chain((struct die_ref){chain->last.unit, ancestors[count - 1]});
	chain->decl_unit = closure.decl_unit;
	chain->decl_file = closure.decl_file;
	chain->decl_line = closure.decl_line;
}

bool dwarf_function_read(struct die_ref entry, enum language_family language,
			 struct dwarf_function *out, struct die_ref *declaration)
{
	struct chain chain = follow_chain(entry);
	place_lambda(&chain);
	if (declaration)
		*declaration = chain.last;
	// After link-time optimization, only the declaration's unit knows the language.
	if (chain.last.unit && chain.last.unit->has_language)
		language = chain.last.unit->language;
	*out = (struct dwarf_function){
		.name = chain.name,
		.linkage_name = chain.linkage_name,
		.decl_line = chain.decl_line,
		.owner = NO_INDEX,
		.code_span = NO_INDEX,
		.is_mangled = language == LANGUAGE_CXX || language == LANGUAGE_RUST,
	};
	// No body has both names, which spares reading the text of most.
	if (!chain.name != !chain.linkage_name)
		out->is_omp_body = omp_name_is_body(chain.name ?: chain.linkage_name);
	struct line_header *lines = chain.decl_unit ? dwarf_unit_lines(chain.decl_unit) : NULL;
	out->decl_file = line_header_path(lines, chain.decl_file);
	if (lines && out->decl_file)
		out->decl_md5 = lines->files[chain.decl_file].md5;
	if (language == LANGUAGE_FLAT)
		out->qualified_name = chain.name;
	else if (chain.name && chain.last.unit && !(out->is_mangled && chain.linkage_name) &&
		 dwarf_store_spend(chain.last.unit->file->store, strlen(chain.name)))
		out->qualified_name = is_symbol_name(chain.name) ? chain.name : qualify(&chain);
	return chain.is_whole;
}
