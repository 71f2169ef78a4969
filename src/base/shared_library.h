/* Libraries that serve one feature are loaded when it is first used, which keeps start-up short and
 * lets Sonde run where they are missing. List the functions, then call them through a table:
 *
 *     #define ZLIB_FUNCTIONS(F) F(inflate) F(inflateEnd)
 *     static struct { ZLIB_FUNCTIONS(FUNCTION_POINTER) } zlib;
 *     static struct shared_library library = SHARED_LIBRARY("libz.so.1", zlib, ZLIB_FUNCTIONS);
 */
#pragma once

#include <stdbool.h>

struct shared_library {
	const char *file;
	const char *names;	  // each with its terminator, and an empty one last
	void *table;		  // a pointer for each name
	bool (*initialize)(void); // or NULL; called once, after loading
	bool is_tried;
	char why_missing[200];
};

#define FUNCTION_POINTER(function) __typeof__(function) *function;
#define FUNCTION_NAME(function) #function "\0"
#define SHARED_LIBRARY(file_name, functions, LIST, ...)                                   \
	{                                                                                 \
		.file = (file_name), .names = LIST(FUNCTION_NAME), .table = &(functions), \
		__VA_ARGS__                                                               \
	}

/* Loads it for good, at the first call. NULL if the table is filled, or else the reason.
 * Safe on several threads. */
const char *shared_library_missing(struct shared_library *library);
