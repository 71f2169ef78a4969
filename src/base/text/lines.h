/* Bytes into lines, for every text that we read. A line ends in LF or CR LF. */
#pragma once

#include "base/error.h"
#include "base/text/piece.h"

struct lines {
	struct bytes rest;
	struct bytes line; // borrowed from the text, without its end or a byte order mark
	uint64_t number;   // of `line`, from 1
};

static inline struct lines lines_of(struct bytes text)
{
	return (struct lines){.rest = text};
}

/* Moves on to the next line, which may be empty. */
bool lines_next(struct lines *lines);

/* Refuses, with the cause, bytes whose lines would be misread. */
MUST_USE struct error *lines_check(struct bytes text);
