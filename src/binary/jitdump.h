/* The records of a jitdump: the log in which a JIT compiler announces its code
 * (tools/perf/Documentation/jitdump-specification.txt in Linux). */
#pragma once

#include "base/error.h"
#include "base/io/cursor.h"

#define JITDUMP_HEADER_SIZE 40
#define JITDUMP_MAX_RECORD_SIZE (256U << 20)

struct jitdump_header {
	uint32_t size; // where the records begin
	uint32_t pid;
	bool has_clock_times; // else they are those of a CPU counter
};

/* Whether a file begins with jitdump's magic number, in either byte order. */
bool jitdump_recognize(struct bytes start);

MUST_USE struct error *jitdump_read_header(struct bytes start, struct jitdump_header *out);

enum jitdump_kind {
	JITDUMP_LOAD = 0,
	JITDUMP_MOVE = 1,
	JITDUMP_LINES = 2,  // for a load that follows
	JITDUMP_UNWIND = 4, // for the next load
};

/* Borrows from the bytes that it was read from. */
struct jitdump_record {
	uint32_t kind; // enum jitdump_kind, or one to skip
	uint64_t time;
	uint64_t addr;	   // load, move and lines: of the code
	uint64_t old_addr; // move
	const char *name;  // load
	struct bytes data; // load: the code; lines: the entries; unwind: .eh_frame, perhaps empty
	uint64_t line_count;
};

enum jitdump_status {
	JITDUMP_WHOLE,
	JITDUMP_PARTIAL,   // the rest has not been written yet; the cursor stays
	JITDUMP_MALFORMED, // this record is of no use, but the next can be read
	JITDUMP_LOST,	   // the size is impossible, so nothing further can be read
};

enum jitdump_status jitdump_read_record(struct cursor *c, struct jitdump_record *out);

/* Steps through the entries of a lines record. */
struct jitdump_lines {
	uint64_t offset; // in the code, as the writer gave it
	uint32_t line;
	struct bytes file;

	struct cursor entries;
	uint64_t code_addr, left;
	uint64_t junk_names; // so many entries still have one in the place of `file`
};

/* `code_name` is from the load that the record belongs to. False if the entries make no sense. */
bool jitdump_lines_begin(const struct jitdump_record *record, const char *code_name,
			 struct jitdump_lines *out);
bool jitdump_lines_next(struct jitdump_lines *lines);
