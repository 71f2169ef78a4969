#include "cli/addr2line/answer.h"

#include <ctype.h>

#include "base/text/buffer_text.h"
#include "base/text/escape.h"
#include "base/text/hex.h"
#include "base/text/text.h"

static uint64_t parse_number(const char *text)
{
	uint64_t value;
	if (hex_parse(&text, text + strlen(text), &value))
		return value;
	// Digits that do not parse are too many.
	return strtoull(text, NULL, 16) == UINT64_MAX ? UINT64_MAX : 0;
}

static uint64_t parse_symbol(struct answerer *answerer, char *text)
{
	const char *plus = strchr(text, '+');
	uint64_t elf_addr, offset = plus ? strtoull(plus + 1, NULL, 0) : 0;
	text[strcspn(text, "+ \t\r")] = '\0';
	if (!raw_symbols_find(&answerer->symbols, text, &elf_addr))
		return 0;
	return elf_addr + offset - (answerer->section ? answerer->section->elf_addr : 0);
}

uint64_t answerer_parse(struct answerer *answerer, char *text)
{
	while (isspace((unsigned char)*text))
		text++;
	// "add" is a number, and "add+0" a symbol.
	bool is_symbol = !isdigit((unsigned char)*text) &&
			 (toupper((unsigned char)*text) > 'F' || strchr(text, '+'));
	uint64_t addr = is_symbol ? parse_symbol(answerer, text) : parse_number(text);
	return module_image(answerer->module)->is_64bit ? addr : (uint32_t)addr;
}

static void put_address(struct buffer *out, uint64_t addr, unsigned digits)
{
	buffer_put_text(out, "0x");
	uint8_t *room = buffer_room(out, digits);
	if (!room)
		return;
	out->size += digits;
	for (; digits--; addr >>= 4)
		room[digits] = "0123456789abcdef"[addr & 15];
}

static inline void put_name(const struct answerer *answerer, const char *name,
			    struct batch_output *out)
{
	if (answerer->style.for_terminal)
		escape_printable(&out->text, name);
	else
		batch_lend(out, name, strlen(name));
}

/* Ends a part of the answer: with `joint` where a frame is one line, else with a new line. */
static inline void put_break(const struct answerer *answerer, const char *joint, struct buffer *out)
{
	if (answerer->style.pretty)
		buffer_put_text(out, joint);
	else
		buffer_put_u8(out, '\n');
}

/* The cache's names have lost marks such as ".cold", which GNU's keep. */
static void put_demangled(const struct answerer *answerer, const char *name,
			  struct batch_output *out)
{
	if (!strchr(name, '.')) {
		put_name(answerer, name_cache_whole_symbol(answerer->names, name), out);
		return;
	}
	SCOPED(buffer_fini) struct buffer text = {0};
	escape_printable(&out->text, demangle(name, &text) ? buffer_text(&text) ?: name : name);
	out->text.failed |= text.failed;
}

static void put_function(const struct answerer *answerer, const struct symbol_frame *frame,
			 struct batch_output *out)
{
	const char *name = frame->linkage_name ?: frame->name ?: "??";
	if (answerer->style.demangle && frame->demangled)
		put_name(answerer, frame->demangled, out);
	else if (answerer->style.demangle && name[0] == '_' && (name[1] == 'Z' || name[1] == 'R'))
		put_demangled(answerer, name, out);
	else
		put_name(answerer, name, out);
	put_break(answerer, " at ", &out->text);
}

static void put_place(const struct answerer *answerer, const struct symbol_frame *frame,
		      uint32_t discriminator, struct batch_output *output)
{
	struct buffer *out = &output->text;
	const char *file = frame->file ?: "??";
	put_name(answerer, answerer->style.base_names ? text_base_name(file) : file, output);
	buffer_put_u8(out, ':');
	if (!frame->line) {
		buffer_put_text(out, "?\n");
		return;
	}
	buffer_put_decimal(out, frame->line);
	if (discriminator) {
		buffer_put_text(out, " (discriminator ");
		buffer_put_decimal(out, discriminator);
		buffer_put_u8(out, ')');
	}
	buffer_put_u8(out, '\n');
}

/* GCC gives a C++ function that is local to its file no linkage name; its symbol has one. */
static void borrow_symbol_name(struct module *module, uint64_t elf_addr,
			       struct symbol_answer *answer)
{
	struct symbol_answer symbol;
	if (module_lookup(module, elf_addr, LOOKUP_NO_LINES, &symbol) &&
	    symbol.start == answer->start)
		answer->frames[answer->frame_count - 1].linkage_name =
			symbol.frames[0].linkage_name;
}

static bool look_up(struct answerer *answerer, uint64_t addr, struct symbol_answer *answer)
{
	if (answerer->section) {
		if (addr >= answerer->section->size || !(answerer->section->flags & SHF_ALLOC))
			return false;
		addr += answerer->section->elf_addr;
	}
	if (!module_lookup(answerer->module, addr, LOOKUP_BARE_NAMES, answer))
		return false;
	struct symbol_frame *outermost = &answer->frames[answer->frame_count - 1];
	if (answerer->style.functions && outermost->name && !outermost->linkage_name)
		borrow_symbol_name(answerer->module, addr, answer);
	if (answer->frame_count == 1 && !outermost->file && symbol_frame_is_named(outermost))
		outermost->file = raw_symbols_file(&answerer->symbols, answer->start);
	return symbol_frame_is_named(outermost) || answer->frames[0].file;
}

void answerer_write(struct answerer *answerer, uint64_t addr, struct batch_output *output)
{
	struct buffer *out = &output->text;
	const struct answer_style *style = &answerer->style;
	if (style->addresses) {
		put_address(out, addr, module_image(answerer->module)->is_64bit ? 16 : 8);
		put_break(answerer, ": ", out);
	}
	struct symbol_answer answer;
	if (!look_up(answerer, addr, &answer)) {
		if (style->functions)
			buffer_put_text(out, style->pretty ? "?? " : "??\n");
		buffer_put_text(out, "??:0\n");
		return;
	}
	for (uint32_t i = 0; i < (style->inlines ? answer.frame_count : 1); i++) {
		if (i && style->pretty)
			buffer_put_text(out, " (inlined by) ");
		if (style->functions)
			put_function(answerer, &answer.frames[i], output);
		// GNU's repeats the address's own discriminator for each caller.
		put_place(answerer, &answer.frames[i], answer.frames[0].discriminator, output);
	}
}
