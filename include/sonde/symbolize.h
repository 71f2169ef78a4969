/* From addresses in an ELF file to functions, inlined calls and source lines.
 *
 * An "elf_addr" is a link address, as nm and objdump print them: a runtime
 * address less the file's load bias. Subtract one from a return address first.
 *
 * Files of up to 64 MB are read into memory, so they may change meanwhile. Larger
 * ones are mapped: once one has been truncated or overwritten, sonde_symbolize
 * fails, and the strings of earlier answers may be empty. The first such file makes
 * the library handle SIGBUS. It passes every other SIGBUS on to the handler that
 * you had, so install yours first.
 *
 * A call can take 1 MB of stack, for a deeply nested C++ name.
 * Any number of threads may use one symbolizer at once. Later versions add
 * fields only at the ends of the structs, so never allocate or copy a result. */
#ifndef SONDE_SYMBOLIZE_H
#define SONDE_SYMBOLIZE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include <sonde/error.h>

#ifdef __cplusplus
extern "C" {
#endif

struct sonde_symbolizer;

enum sonde_symbolizer_flag {
	SONDE_SYMBOLIZER_NO_CACHE = 1 << 0, /* neither read nor write the index cache */
	SONDE_SYMBOLIZER_OFFLINE = 1 << 1   /* never ask the servers of DEBUGINFOD_URLS */
};

/* Zero it, set `size`, and then whatever you need. The strings are copied. */
struct sonde_symbolizer_opts {
	size_t size;	       /* sizeof this struct, as you compiled it */
	const char *debug_dir; /* a folder of debug files, or one such file; searched first */
	const char *sysroot;   /* a copy of another machine's files, searched for debug files */
	uint64_t flags;	       /* of enum sonde_symbolizer_flag */
};

/* Unknown fields are NULL or 0. Strings are valid until the symbolizer is freed. */
struct sonde_frame {
	const char *function;	  /* as in the source: demangled and qualified */
	const char *linkage_name; /* as the linker has it */
	const char *file;
	const char *decl_file; /* where the function is declared */
	uint32_t line;	       /* in the innermost frame, of the address; in others, of the call */
	uint32_t column;
	uint32_t discriminator;
	uint32_t decl_line;
};

struct sonde_location {
	const struct sonde_frame *const *frames; /* innermost first */
	size_t frame_count;			 /* 0 if nothing is known of the address */
	uint64_t start, end;  /* the outermost function's range that holds the address */
	const char *provider; /* what answered, such as "dwarf" or "symtab" */
};

/* Decodes only the file's headers. `opts` may be NULL. */
SONDE_API struct sonde_error *sonde_symbolizer_open(const char *path,
						    const struct sonde_symbolizer_opts *opts,
						    struct sonde_symbolizer **out);

/* Accepts NULL. It writes an index of the file to the cache when that pays. */
SONDE_API void sonde_symbolizer_free(struct sonde_symbolizer *symbolizer);

/* An unknown address is not an error: its location has no frames. */
SONDE_API struct sonde_error *sonde_symbolize(struct sonde_symbolizer *symbolizer,
					      uint64_t elf_addr, struct sonde_location **out);

/* Accepts NULL. */
SONDE_API void sonde_location_free(struct sonde_location *location);

/* Optional, before many look-ups: decodes what they will need, on all cores. */
SONDE_API void sonde_symbolizer_prepare(struct sonde_symbolizer *symbolizer,
					const uint64_t *elf_addrs, size_t count);

/* For addresses taken from /proc/PID/maps. False if no segment loads that byte of the file. */
SONDE_API bool sonde_symbolizer_offset_to_addr(const struct sonde_symbolizer *symbolizer,
					       uint64_t file_offset, uint64_t *elf_addr);

/* Why answers so far may be poorer than they could be, such as damaged debug
 * data or a debug file of another build; or NULL. Valid until the symbolizer is freed. */
SONDE_API const char *sonde_symbolizer_problem(struct sonde_symbolizer *symbolizer);

#ifdef __cplusplus
}
#endif

#endif
