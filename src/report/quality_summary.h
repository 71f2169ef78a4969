/* What every report says about itself: what was recorded, and how far it can be trusted. */
#pragma once

#include "analysis/quality/quality.h"
#include "base/text/json.h"
#include "report/text/style.h"

/* The line that sums up the idle threads, if there are any. */
void quality_summary_write_idle(const struct view *view, FILE *stream, struct text_style style);

/* The lines that name the profile and its command. */
void quality_summary_write_title(const struct view *view, FILE *stream, struct text_style style);

/* The lines above a report, and an empty one. */
void quality_summary_write_head(const struct view *view, const struct quality *quality,
				FILE *stream, struct text_style style);

/* The last two leave out trifles, and the very last does not say so. */
enum notes_shown { NOTES_IN_FULL, NOTES_THAT_MATTER, NOTES_IN_BRIEF };

/* The lines below it. */
void quality_summary_write_quality(const struct view *view, const struct quality *quality,
				   enum notes_shown notes, FILE *stream, struct text_style style);

/* The first and the last of those lines alone. */
void quality_summary_write_samples(const struct view *view, const struct quality *quality,
				   FILE *stream, struct text_style style);
void quality_summary_write_notes(const struct quality *quality, enum notes_shown notes,
				 FILE *stream, struct text_style style);

/* An object, as the value of `key`. */
void quality_summary_write_json(const struct view *view, const struct quality *quality,
				struct json *json, const char *key);
