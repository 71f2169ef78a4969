/* A provider is one source of names for addresses: DWARF, an ELF symbol table,
 * Go's tables, a mapping file. Each says only what it knows itself; module.h
 * chooses among them.
 *
 * A look-up fills an answer that the caller owns, with strings that the
 * provider owns. So a batch can run on any number of threads, each with one
 * answer on its stack, and nothing is allocated or copied per address. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/optimisation.h"

/* One function at an address. Unknown fields are NULL or 0. Strings live as
 * long as the provider, and equal pointers may be used to cache work on them. */
struct symbol_frame {
	const char *name;	  // as in the source, qualified; may be NULL beside a linkage_name
	const char *linkage_name; // as the linker has it, perhaps mangled
	const char *demangled;	  // demangle_symbol(linkage_name), if the provider has that at hand
	const char *file;	  // with its directory, as the compiler recorded it
	const char *decl_file;	  // LOOKUP_DETAILS: where the function is declared
	const uint8_t *file_md5;  // LOOKUP_DETAILS: 16 bytes, of decl_file when it was compiled
	uint64_t code_addr; // LOOKUP_ALIASES: if its mangled name is unknown, where its own code
			    // begins
	uint32_t decl_line;
	uint32_t line; // innermost frame: of the address; others: of the inlined call
	uint32_t discriminator;
	uint16_t column;
	bool is_outlined;     // LOOKUP_OWNERS: the names and the declaration are its owner's
	uint8_t optimisation; // of its unit: enum optimisation
};

enum symbol_flag {
	SYMBOL_UNSIZED = 1 << 0, // its source gives no size, so `end` is inferred
	SYMBOL_LABEL = 1 << 1,	 // and it serves only where no function holds the address
};

enum symbol_binding { BINDING_GLOBAL, BINDING_WEAK, BINDING_LOCAL };

/* An entry of a plain list of symbols. */
struct symbol {
	uint64_t start, end;
	const char *name;
	uint8_t flags;	  // of enum symbol_flag
	uint8_t binding;  // enum symbol_binding
	bool is_indirect; // it names a function that the code here only chooses (STT_GNU_IFUNC)
	bool verbatim;	  // the name is for people already, and not a linker's
};

/* A longer inline chain keeps its innermost frames and its outermost one. */
#define SYMBOL_MAX_FRAMES 256

/* Large, so never clear or copy one whole: only frames[0..frame_count) are set. */
struct symbol_answer {
	const char *provider; // the name of the provider that answered
	uint64_t start, end;  // the outermost function's range that holds the address
	unsigned flags;	      // of enum symbol_flag
	uint32_t symbol_count;
	const struct symbol *symbols; // a symbol table's entries for that range, best name first
	uint32_t frame_count;
	struct symbol_frame frames[SYMBOL_MAX_FRAMES]; // innermost first
};

enum lookup_flag {
	LOOKUP_DETAILS = 1 << 0, // also where each function is declared
	LOOKUP_ALIASES = 1 << 1, // of a module: read its symbol table even where DWARF has a name
	LOOKUP_BARE_NAMES = 1 << 2, // names without their scopes, as addr2line prints them
	LOOKUP_NO_LINES = 1 << 3,   // of a module: read neither its debug data nor its instructions
	LOOKUP_OWNERS = 1 << 4, // an OpenMP body is given as the function that it was written in
};

struct error;
struct provider;

struct provider_ops {
	const char *name; // shown to users: "dwarf", "symtab", "go"

	/* Returns false if it knows nothing of addr. Otherwise sets start, end,
	 * flags and at least one frame. That frame may be nameless: a line outside
	 * any function (start = end = 0), or the bounds of an unnamed function.
	 * Must be safe on several threads at once, and may parse on first use. */
	bool (*lookup)(struct provider *provider, uint64_t addr, unsigned lookup_flags,
		       struct symbol_answer *answer);

	/* Optional. A hint that these addresses will be looked up, so that work
	 * which pays only in bulk can be done now, on all cores. */
	void (*prepare)(struct provider *provider, const uint64_t *addrs, size_t count);

	/* Optional. The first damage or missing part that look-ups have met, as a
	 * message for the user, or NULL. Lives as long as the provider. */
	const char *(*problem)(struct provider *provider);

	void (*free)(struct provider *provider);

	/* Optional. Fails if a file that it has opened by itself has changed since. */
	struct error *(*check_unchanged)(struct provider *provider);
};

/* The first member of each provider's own struct. */
struct provider {
	const struct provider_ops *ops;
};

static inline bool provider_lookup(struct provider *provider, uint64_t addr, unsigned lookup_flags,
				   struct symbol_answer *answer)
{
	answer->provider = provider->ops->name;
	answer->symbol_count = 0;
	return provider->ops->lookup(provider, addr, lookup_flags, answer);
}

/* Accepts NULL. */
static inline void provider_free(struct provider *provider)
{
	if (provider)
		provider->ops->free(provider);
}

/* Makes `answer` a single frame, as sources without inline chains give. */
static inline void symbol_answer_set(struct symbol_answer *answer, const char *linkage_name,
				     uint64_t start, uint64_t end, unsigned flags)
{
	answer->start = start;
	answer->end = end;
	answer->flags = flags;
	answer->frame_count = 1;
	answer->frames[0] = (struct symbol_frame){.linkage_name = linkage_name};
}

/* The same for a table's symbol, which its aliases follow. */
static inline void symbol_answer_set_listed(struct symbol_answer *answer,
					    const struct symbol *symbol, uint32_t count)
{
	symbol_answer_set(answer, symbol->name, symbol->start, symbol->end, symbol->flags);
	if (symbol->verbatim)
		answer->frames[0] = (struct symbol_frame){.name = symbol->name};
	answer->symbols = symbol;
	answer->symbol_count = count;
}

static inline bool symbol_frame_is_named(const struct symbol_frame *frame)
{
	return frame->name || frame->linkage_name;
}
