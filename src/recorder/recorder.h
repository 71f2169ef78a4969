/* Raw events in, profile out. The recorder follows processes and their
 * mappings, unwinds each sample as it comes, and appends to the file. It knows
 * nothing of where the events come from. One thread at a time. */
#pragma once

#include "profile/writer.h"
#include "recorder/past_run.h"
#include "recorder/raw_event.h"
#include "recorder/tasks.h"
#include "symbols/settings.h"

struct recorder;

/* Fills `profile`, whose run and event 0 are the caller's to describe. The
 * profile and the settings must outlive the recorder. */
MUST_USE struct error *recorder_new(struct profile *profile, const struct symbol_settings *settings,
				    struct recorder **out);
void recorder_free(struct recorder *recorder);
DEFINE_AUTO(recorder_free, struct recorder)

/* Before the first sample. The writer is borrowed. */
void recorder_write_to(struct recorder *recorder, struct profile_writer *writer);

/* Before the first event, if they are not of live processes. `past` is borrowed. */
void recorder_replay(struct recorder *recorder, const struct past_run *past);

MUST_USE struct error *recorder_take(struct recorder *recorder, const struct raw_event *event);

/* Taking a RAW_SAMPLE is these three steps. A sampler may do them apart, to judge
 * the stack first or to say what the thread was doing. */
MUST_USE struct error *recorder_unwind(struct recorder *recorder, const struct raw_event *event,
				       struct unwind_stack *out);
MUST_USE struct error *recorder_intern(struct recorder *recorder, const struct raw_event *event,
				       const struct unwind_stack *stack,
				       struct profile_sample *out);
MUST_USE struct error *recorder_add(struct recorder *recorder, const struct profile_sample *sample);

/* Says whether a sample is to be added, and may shorten it. */
typedef bool recorder_gate(void *context, struct profile_sample *sample);
void recorder_set_gate(struct recorder *recorder, recorder_gate *gate, void *context);

/* Attaches a note to the run, once for each reason. */
MUST_USE PRINTF_LIKE(4, 5) struct error *recorder_note(struct recorder *recorder,
						       const char *reason, const char *advice,
						       const char *format, ...);

struct tasks *recorder_tasks(struct recorder *recorder);

MUST_USE struct error *recorder_flush(struct recorder *recorder);

/* Gives all frames their names and lines. */
MUST_USE struct error *recorder_resolve(struct recorder *recorder);
