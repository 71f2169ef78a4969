/* Stands before the recorder, and acts on what the program and its launcher say: it gives processes
 * their ranks, stores marks (see events/mark.h), and drops the samples of a process that has paused
 * itself or whose rank is not wanted. Sampling goes on meanwhile, so a mark takes effect at its own
 * time, however late we read it. A child starts with its parent's rank and pause. */
#pragma once

#include "recorder/recorder.h"
#include "sampling/options.h"

enum screen_wish { WISH_NONE, WISH_PAUSE, WISH_RESUME };

struct screened_process {
	enum screen_wish wish;
	uint64_t wished_at;
	bool is_placed; // its own environment has been read
};

struct screen {
	struct recorder *recorder;
	const struct record_options *options;
	bool has_resumed;    // some process has asked to; for the owner to clear
	bool awaits_wishes;  // those that have not asked to resume count as paused
	uint64_t dropped_ns; // of CPU time
	VEC(struct screened_process) processes; // by row
};

/* The screen must not move. */
MUST_USE struct error *screen_init(struct screen *screen, struct recorder *recorder,
				   const struct record_options *options);
void screen_fini(struct screen *screen);

/* In place of recorder_take, for all but samples. */
MUST_USE struct error *screen_take(struct screen *screen, const struct raw_event *event);

/* Before a sample of the copy sampler. */
MUST_USE struct error *screen_place(struct screen *screen, uint32_t pid);

/* Whether the event is a mark that pauses or resumes. */
bool screen_is_switch(const struct raw_event *event);
