#include "symbols/maps/map_parse.h"

#include <ctype.h>

#include "base/text/hex.h"
#include "base/text/lines.h"

/* Link-time optimization leaves such symbols. Their values are offsets in the debug data. */
#define DEBUGGING_TYPE 'N'

/* What is left of a line. It has no blanks at either end. */
struct span {
	char *pos, *end;
};

static void skip_blanks(struct span *span)
{
	while (span->pos < span->end && is_blank(*span->pos))
		span->pos++;
}

static bool next_line(struct lines *lines, struct span *line)
{
	if (!lines_next(lines))
		return false;
	struct bytes trimmed = piece_trim(lines->line);
	*line = (struct span){(char *)trimmed.data, (char *)piece_end(trimmed)};
	return true;
}

/* Takes a hexadecimal field that something follows. Returns its digits, 0 if there is none. */
static size_t take_number(struct span *span, uint64_t *out)
{
	const char *pos = span->pos;
	size_t digits = hex_parse(&pos, span->end, out);
	if (!digits || pos == span->end || !is_blank(*pos))
		return 0;
	span->pos += pos - span->pos;
	skip_blanks(span);
	return digits;
}

/* Takes nm's one-letter field if a name follows. Returns it, or 0. */
static char take_type(struct span *span)
{
	if (span->end - span->pos < 3 || !is_blank(span->pos[1]))
		return 0;
	char type = *span->pos;
	if (!isalpha((unsigned char)type) && type != '?')
		return 0;
	span->pos++;
	skip_blanks(span);
	return type;
}

/* Above 0 for a line that only nm writes, below for one that only a perf map has. */
static int format_evidence(struct span line)
{
	enum { CERTAIN = 100 };
	uint64_t number;
	size_t address_digits = take_number(&line, &number);
	if (!address_digits)
		return 0;
	struct span as_type = line;
	char type = take_type(&as_type);
	if (type && !strchr("abcdABCD", type))
		return isxdigit((unsigned char)type) ? -CERTAIN : CERTAIN;
	if (type) // nm pads its addresses, and most JIT compilers do not
		return address_digits == 8 || address_digits == 16 ? 1 : -1;

	size_t size_digits = take_number(&line, &number);
	if (!size_digits)
		return 0;
	type = take_type(&line);
	bool has_type = type && (size_digits == address_digits || strchr("TtWwDdBbRrVv", type));
	return has_type ? CERTAIN : -CERTAIN;
}

static enum map_format detect_format(struct lines lines)
{
	enum { ENOUGH = 20000 };
	int evidence = 0;
	for (struct span line; abs(evidence) < ENOUGH && next_line(&lines, &line);)
		evidence += format_evidence(line);
	return evidence > 0 ? MAP_NM : MAP_PERF;
}

static uint64_t range_end(uint64_t start, uint64_t size)
{
	return start + MIN(size, UINT64_MAX - start);
}

static bool parse_perf_line(struct span line, struct symbol *out)
{
	uint64_t start, size;
	if (!take_number(&line, &start) || !take_number(&line, &size))
		return false;
	*line.end = '\0';
	*out = (struct symbol){
		.start = start, .end = range_end(start, size), .name = line.pos, .verbatim = true};
	return true;
}

static enum symbol_binding binding_of_type(char type)
{
	if (type == 'W' || type == 'w' || type == 'V' || type == 'v')
		return BINDING_WEAK;
	return islower((unsigned char)type) ? BINDING_LOCAL : BINDING_GLOBAL;
}

/* nm lists thread-local variables as data, at their offsets from 0, which can fall among code. */
struct nm_layout {
	uint64_t first_code, last_code;
	bool has_data_at_zero;
	VEC(uint32_t) data; // indices of symbols
};

static void nm_layout_fini(struct nm_layout *layout)
{
	vec_fini(&layout->data);
}

static bool nm_layout_add(struct nm_layout *layout, char type, uint64_t start, uint32_t index)
{
	if (type == 'T' || type == 't') {
		layout->first_code = MIN(layout->first_code, start);
		layout->last_code = MAX(layout->last_code, start);
	}
	if (!strchr("BbDd", type) || start > UINT32_MAX)
		return true;
	layout->has_data_at_zero |= !start;
	return vec_push(&layout->data, index);
}

static void drop_thread_locals(const struct nm_layout *layout, struct symbol_list *list)
{
	if (!layout->has_data_at_zero)
		return;
	vec_each(index, &layout->data) {
		struct symbol *symbol = &list->symbols.items[*index];
		if (symbol->start >= layout->first_code && symbol->start <= layout->last_code)
			symbol->name = NULL;
	}
	uint32_t kept = 0;
	vec_each(symbol, &list->symbols)
		if (symbol->name)
			list->symbols.items[kept++] = *symbol;
	list->symbols.count = kept;
}

/* Returns the line's type, or 0 if it has no symbol. */
static char parse_nm_line(struct span line, struct symbol *out)
{
	uint64_t start, size = 0;
	if (!take_number(&line, &start))
		return 0;
	char type = take_type(&line);
	if (!type && take_number(&line, &size))
		type = take_type(&line);
	if (!type || type == DEBUGGING_TYPE)
		return 0;
	*line.end = '\0';
	// After a tab, kallsyms gives a module and nm -l a source line.
	char *tab = strchr(line.pos, '\t');
	if (tab && (tab[1] == '[' || tab[1] == '/'))
		*tab = '\0';

	*out = (struct symbol){.start = start,
			       .end = range_end(start, size),
			       .name = line.pos,
			       .binding = binding_of_type(type),
			       .verbatim = true};
	if (!size) {
		// Versions and file names are listed as absolute symbols at 0.
		bool is_point =
			text_ends_with(line.pos, "END__") || (!start && tolower(type) == 'a');
		out->end = is_point ? range_end(start, 1) : UINT64_MAX;
		out->flags = SYMBOL_UNSIZED;
	}
	return type;
}

/* Whether a line without a symbol is one that mapping files are expected to have. */
static bool is_harmless(struct span line, bool before_symbols)
{
	size_t length = line.end - line.pos;
	if (!length || *line.pos == '#' || line.end[-1] == ':') // nm puts "file.o:" above a list
		return true;
	if (strchr("Uwv", *line.pos) && (length == 1 || is_blank(line.pos[1])))
		return true; // an undefined symbol
	struct span rest = line;
	uint64_t value;
	if (take_number(&rest, &value) && *rest.pos == DEBUGGING_TYPE &&
	    (rest.end - rest.pos == 1 || is_blank(rest.pos[1])))
		return true;
	return before_symbols && !isdigit((unsigned char)*line.pos);
}

/* As from nm -td: no address has a letter, and they are better aligned if read as decimal. */
static bool has_decimal_addresses(const struct symbol_list *list)
{
	enum { ALIGNMENT = 8, ENOUGH = 4 };
	int64_t evidence = 0;
	vec_each(symbol, &list->symbols) {
		uint64_t as_decimal = 0;
		for (int shift = 60; shift >= 0; shift -= 4) {
			unsigned digit = symbol->start >> shift & 0xf;
			if (digit > 9)
				return false;
			as_decimal = as_decimal * 10 + digit;
		}
		evidence += !(as_decimal % ALIGNMENT) - !(symbol->start % ALIGNMENT);
	}
	return evidence >= ENOUGH;
}

static struct error *check_start(struct bytes text)
{
	enum { BYTES_CHECKED = 512 }; // a map that is being written can have holes further on
	if (!text.size)
		return error_new(ERROR_DAMAGED, "it is empty");
	if (piece_is(bytes_slice(text, 0, 4), "\177ELF"))
		return error_new(ERROR_UNSUPPORTED, "it is an ELF file; list its symbols with nm");
	return lines_check((struct bytes){text.data, MIN(text.size, BYTES_CHECKED)});
}

struct error *map_parse(struct buffer *text, struct symbol_list *list, struct map_summary *summary)
{
	if (!buffer_text(text))
		return error_no_memory();
	struct bytes whole = buffer_bytes(text);
	list->text = text->data;
	*text = (struct buffer){0};
	TRY(check_start(whole));

	enum { USUAL_LINE = 32 };
	if (!symbol_list_reserve(list, whole.size / USUAL_LINE))
		return error_no_memory();
	struct lines lines = lines_of(whole);
	*summary = (struct map_summary){.format = detect_format(lines)};
	SCOPED(nm_layout_fini) struct nm_layout layout = {.first_code = UINT64_MAX};
	for (struct span line; next_line(&lines, &line);) {
		struct symbol symbol;
		char type = '\0';
		if (summary->format == MAP_NM ? (type = parse_nm_line(line, &symbol))
					      : parse_perf_line(line, &symbol)) {
			summary->usable_lines++;
			if (symbol.end <= symbol.start)
				continue;
			if ((type &&
			     !nm_layout_add(&layout, type, symbol.start, list->symbols.count)) ||
			    !vec_push(&list->symbols, symbol))
				return error_no_memory();
		} else if (!is_harmless(line, !summary->usable_lines) && !summary->bad_lines++) {
			summary->first_bad_line = lines.number;
		}
	}
	if (summary->format == MAP_NM && has_decimal_addresses(list))
		return error_new(
			ERROR_UNSUPPORTED,
			"its addresses are decimal; list them in hexadecimal, with nm -tx");
	drop_thread_locals(&layout, list);
	if (list->symbols.count)
		return NULL;
	return error_new(ERROR_DAMAGED, "no line reads 'ADDRESS TYPE NAME', as from nm, or "
					"'START SIZE NAME', as in a perf map");
}
