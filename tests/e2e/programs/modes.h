/* For a program that plays one of several parts: PROGRAM MODE [ARGUMENT...]. */
#pragma once

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "spin.h"

struct mode {
	const char *name;
	void (*play)(char **arguments);
};

#define MODE(name)          \
	{                   \
#name, name \
	}

#define MAIN(...)                                                                           \
	int main(int argc, char **argv)                                                     \
	{                                                                                   \
		static const struct mode modes[] = {__VA_ARGS__};                           \
		for (size_t i = 0; argc > 1 && i < sizeof(modes) / sizeof(modes[0]); i++) { \
			if (strcmp(modes[i].name, argv[1]) == 0) {                          \
				modes[i].play(argv + 2);                                    \
				return 0;                                                   \
			}                                                                   \
		}                                                                           \
		return 2;                                                                   \
	}

#define EXPECT(condition)                                                                \
	do {                                                                             \
		if (!(condition)) {                                                      \
			fprintf(stderr, "line %d: not %s (%m)\n", __LINE__, #condition); \
			exit(1);                                                         \
		}                                                                        \
	} while (0)

static inline double wall_seconds(void)
{
	struct timespec now;
	clock_gettime(CLOCK_MONOTONIC, &now);
	return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

static inline void say(const char *line)
{
	puts(line);
	fflush(stdout);
}
