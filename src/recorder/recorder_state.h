/* The inside of a recorder, for the files that make it up: recorder.c takes samples, and
 * task_changes.c all other events. */
#pragma once

#include <pthread.h>

#include "recorder/nearby_files.h"
#include "recorder/perf_map_folders.h"
#include "recorder/recorder.h"
#include "recorder/sample_filter.h"
#include "recorder/stack_builder.h"
#include "recorder/time_ledger.h"
#include "recorder/wait_rows.h"
#include "runtimes/interpreters.h"
#include "runtimes/openmp/teams.h"

struct recorder {
	struct recorder_options options;

	// What is alive. Only the recorder's own thread changes it, and holds the lock to do so.
	pthread_rwlock_t lock;
	struct tasks tasks;
	struct module_registry modules;
	struct interpreters interpreters;
	struct nearby_files nearby_files;
	struct perf_map_folders perf_maps;
	uint64_t perf_map_used_at; // the latest sample of a process that has one
	uint32_t next_mapping_serial;
	struct kernel_symbols kernel_symbols; // for one naming at a time

	struct sample_unwinder unwinder;
	struct sample_filter filter;
	uint64_t filtered_ns;
	uint32_t vector_lengths; // that samples have had
	bool has_resume_request;
	bool has_openmp; // in any process so far

	// The profile that is being written.
	struct profile_rows rows;
	struct stack_builder stacks;
	struct teams teams;
	struct time_ledger ledger;
	struct wait_rows waits;
	activity_list touches;
	struct teams touch_teams; // apart, since touches would distort the shares of time
};

/* Takes an event of a task or mapping. For a sample, brings its process up to that moment. */
MUST_USE struct error *task_changes_take(struct recorder *recorder, const struct raw_event *event);

/* Gives all that is alive its rows in a new profile. */
MUST_USE struct error *task_changes_carry_over(struct recorder *recorder);
