/* What a profile's file may ask of its reader.
 *
 * Compression, inline chains and shared names each let a few bytes stand for many. The limits keep
 * the memory and time of a view in proportion to the file, and are far above any real recording. */
#pragma once

#include "profile/profile.h"

enum {
	PROFILE_MAX_TEXT = 1 << 20,  // bytes in a name, path or command line
	PROFILE_MAX_DEPTH = 1 << 21, // frames in a stack
	PROFILE_MAX_EVENTS = UINT16_MAX,
};

/* The bytes that a file's content may still grow to. */
struct memory_budget {
	uint64_t left;
};

struct memory_budget memory_budget_of_file(size_t size);

/* ERROR_LIMIT if less is left. */
struct error *memory_budget_spend(struct memory_budget *allowance, uint64_t bytes);

/* Checks tables whose references are valid against the limits above and PROFILE_MAX_CHAIN. It
 * charges for each inlined call on a stack and each use of a long text, which views spell out. */
struct error *limits_check(const struct profile *profile, struct memory_budget *allowance);
