/* `sonde info`: the machine, and what this build of Sonde can do on it for this user. */
#pragma once

#include "events/machine.h"
#include "report/text/style.h"

/* Something that works, or says why not. */
struct ability {
	const char *name, *description;
	const char *detail; // an event's domain, a metric's formula; or NULL
	const char *unavailable;
};

typedef VEC(struct ability) ability_list;

struct machine_survey {
	struct machine machine;
	const char *native_model; // libpfm4's name for the CPU, or NULL
	long paranoid;
	ability_list parts, samplers, events, metrics;
	struct arena text;
};

/* Finds it all out, by trying. `out` must be zeroed. */
struct error *machine_survey_init(struct machine_survey *out);
void machine_survey_fini(struct machine_survey *survey);

struct error *machine_survey_write_text(const struct machine_survey *survey, FILE *stream,
					struct text_style style);
void machine_survey_write_json(const struct machine_survey *survey, FILE *stream);
