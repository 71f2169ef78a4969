#include "analysis/annotate/disassembly.h"

void disassembly_fini(struct disassembly *disassembly)
{
	vec_fini(&disassembly->rows);
	arena_fini(&disassembly->texts);
}

#ifdef HAVE_CAPSTONE

#include "arch/aarch64/encoding.h"
#include "arch/capstone.h"
#include "base/text/text.h"
#include "process/frame_names.h"
#include "process/module_find.h"
#include "symbols/names/name_cache.h"

enum { MAX_STRETCH = 1 << 20 };

struct disassembler {
	csh handle;
	bool is_aarch64;
	struct module *module;
	struct name_cache *names;
	struct symbol_answer *answer;

	const char *function;
	const struct annotated_address *next, *end; // the costs that no instruction has yet
	struct disassembly *out;
};

static void disassembler_fini(struct disassembler *d)
{
	if (d->handle)
		capstone.cs_close(&d->handle);
	name_cache_free(d->names);
	module_free(d->module);
	free(d->answer);
}

static struct error *open_capstone(struct disassembler *d, uint16_t machine)
{
	if (capstone_missing())
		return error_new(ERROR_NOT_FOUND, "%s; install Capstone", capstone_missing());
	d->is_aarch64 = machine == EM_AARCH64;
	if (d->is_aarch64 && capstone.cs_open(CS_ARCH_ARM64, CS_MODE_ARM, &d->handle) == CS_ERR_OK)
		return NULL;
	if ((machine != EM_X86_64 && machine != EM_386) ||
	    capstone.cs_open(CS_ARCH_X86, machine == EM_386 ? CS_MODE_32 : CS_MODE_64,
			     &d->handle) != CS_ERR_OK)
		return error_new(ERROR_UNSUPPORTED, "only x86 and AArch64 code is disassembled");
	capstone.cs_option(d->handle, CS_OPT_SYNTAX, CS_OPT_SYNTAX_ATT);
	return NULL;
}

/* NULL for none. */
static const char *keep(struct disassembler *d, const char *text)
{
	return text ? arena_strdup(&d->out->texts, text) : NULL;
}

static const char *name_at(struct disassembler *d, uint32_t frame)
{
	return name_cache_frame(d->names, &d->answer->frames[frame]);
}

static bool attribute_as(struct disassembler *d, unsigned lookup_flags, struct instruction_row *row)
{
	if (!module_lookup(d->module, row->address, lookup_flags, d->answer))
		return true;
	for (uint32_t i = 0; i < d->answer->frame_count; i++) {
		if (!text_equal(name_at(d, i) ?: "", d->function))
			continue;
		row->file = keep(d, d->answer->frames[i].file);
		row->line = d->answer->frames[i].line;
		row->inlined = i ? keep(d, name_at(d, i - 1)) : NULL;
		return true;
	}
	return false;
}

/* Sets where the instruction comes from. False if that is another function. An older profile has
 * the names of the debug data alone. */
static bool attribute(struct disassembler *d, struct instruction_row *row)
{
	return attribute_as(d, PROFILE_LOOKUP, row) || attribute_as(d, 0, row);
}

static const char *describe(struct disassembler *d, const cs_insn *instruction)
{
	const char *target = NULL;
	char *end;
	uint64_t address = strtoull(instruction->op_str + (*instruction->op_str == '#'), &end, 16);
	const char *mnemonic = instruction->mnemonic;
	bool leaves = d->is_aarch64 ? text_equal(mnemonic, "bl") || text_equal(mnemonic, "b")
				    : text_starts_with(mnemonic, "call") || mnemonic[0] == 'j';
	if (leaves && address && !*end &&
	    module_lookup(d->module, address, LOOKUP_ALIASES, d->answer) &&
	    d->answer->start == address)
		target = name_at(d, d->answer->frame_count - 1);
	return arena_format(&d->out->texts, "%-*s%s%s%s%s%s", *instruction->op_str ? 7 : 0,
			    instruction->mnemonic, *instruction->op_str ? " " : "",
			    instruction->op_str, target ? " <" : "", target ?: "",
			    target ? ">" : "");
}

/* Decodes one instruction. Where Capstone knows none, its length is unknown too, so the bytes up to
 * the next sampled instruction become one row, and nothing is decoded from a wrong place. */
static size_t decode(struct disassembler *d, struct bytes code, struct instruction_row *row)
{
	cs_insn *instruction;
	if (capstone.cs_disasm(d->handle, code.data, code.size, row->address, 1, &instruction) ==
	    1) {
		size_t size = instruction->size;
		row->text = describe(d, instruction);
		capstone.cs_free(instruction, 1);
		return size;
	}
	if (d->is_aarch64) { // as SVE is to Capstone 4
		row->text = arena_format(&d->out->texts, ".inst   0x%08x", word_of(code));
		return MIN(code.size, AARCH64_INSTRUCTION_SIZE);
	}
	size_t size = code.size;
	for (const struct annotated_address *at = d->next; at < d->end && size == code.size; at++) {
		uint64_t start = at->self ? at->address : at->address + 1;
		if (start > row->address)
			size = MIN(start - row->address, size);
	}
	row->text = arena_format(&d->out->texts, "(%zu bytes that Capstone cannot decode)", size);
	return size;
}

static struct error *add_stretch(struct disassembler *d)
{
	uint64_t sampled = d->next->address;
	bool bounded = module_lookup(d->module, sampled, PROFILE_LOOKUP, d->answer) &&
		       d->answer->start <= sampled && sampled < d->answer->end &&
		       d->answer->end - d->answer->start <= MAX_STRETCH;
	if (!bounded)
		return error_new(ERROR_NOT_FOUND, "the bounds of its code are unknown");
	uint64_t address = d->answer->start, size = d->answer->end - address;
	const char *host = keep(d, name_at(d, d->answer->frame_count - 1)) ?: d->function;
	struct bytes code =
		bytes_slice(elf_image_bytes_at(module_image(d->module), address), 0, size);
	if (!code.size)
		return error_new(ERROR_NOT_FOUND, "%s holds no code",
				 module_image(d->module)->path);
	// A name from elsewhere, as from a mapping file, is not in the module's answers.
	bool takes_all = !attribute(d, &(struct instruction_row){.address = sampled});
	while (code.size) {
		struct instruction_row row = {.address = address, .host = host};
		size_t length = decode(d, code, &row);
		address += length;
		code = bytes_slice(code, length, code.size - length);
		for (; d->next < d->end && d->next->address < address; d->next++) {
			row.self += d->next->self;
			row.total += d->next->total;
		}
		if (!attribute(d, &row) && !takes_all && !row.total)
			continue;
		if (!row.text || !vec_push(&d->out->rows, row))
			return error_no_memory();
		host = NULL;
	}
	return NULL;
}

struct error *disassemble(const struct profile *profile, const struct group *function,
			  const struct annotation *annotation,
			  const struct symbol_settings *settings, struct disassembly *out)
{
	uint32_t row = profile->functions.items[function->row].module;
	const struct profile_module *module = &profile->modules.items[row];
	if (module->kind != PROFILE_MODULE_FILE || module->address_kind != PROFILE_ADDRESS_ELF)
		return error_new(ERROR_UNSUPPORTED,
				 "the code of %s is in no file that could be read",
				 function->module);
	SCOPED(disassembler_fini)
	struct disassembler d = {.answer = malloc(sizeof(*d.answer)),
				 .function = function->name,
				 .next = annotation->addresses.items,
				 .out = out};
	if (!d.answer)
		return error_no_memory();
	d.end = d.next ? d.next + annotation->addresses.count : NULL;
	TRY(module_find(profile, row, settings, &d.module));
	TRY(name_cache_new(&d.names));
	TRY(open_capstone(&d, module_image(d.module)->machine));
	while (d.next != d.end)
		TRY(add_stretch(&d));
	return NULL;
}

#else

struct error *disassemble(const struct profile *profile, const struct group *function,
			  const struct annotation *annotation,
			  const struct symbol_settings *settings, struct disassembly *out)
{
	(void)profile, (void)function, (void)annotation, (void)settings, (void)out;
	return error_new(ERROR_UNSUPPORTED, "this Sonde was built without Capstone");
}

#endif
