#include "events/encoding.h"

#include <ctype.h>
#include <errno.h>

#include "base/text/text.h"
#include "events/known_events.h"
#include "events/known_terms.h"
#include "events/native_events.h"
#include "events/perf_open.h"
#include "events/pmu_events.h"

/* What a name asks for, before it is known which cores have it. */
struct request {
	const char *known;	      // a generic hardware event or a preset; or else:
	struct event_term term;	      // as the user or libpfm4 has encoded it
	const struct core_kind *only; // the cores that it is for, or NULL for all
	bool wants_only_those;	      // the user has named them
};

static bool is_generic(const struct event_term *term)
{
	return term->type == PERF_TYPE_HARDWARE || term->type == PERF_TYPE_HW_CACHE;
}

/* A generic event names its PMU in the upper half of its code. */
static struct event_term place_on(struct event_term term, const struct core_kind *kind)
{
	if (is_generic(&term))
		term.config |= (uint64_t)kind->type << 32;
	else
		term.type = kind->type;
	term.cores = kind;
	return term;
}

static struct known_terms terms_on(const struct request *request, const struct core_kind *kind)
{
	if (request->known)
		return known_terms_on(request->known, kind);
	return (struct known_terms){.terms = {request->term}, .count = 1};
}

/* Any other refusal would be the same on every kind, and is explained when the event is opened. */
static bool core_lacks(const struct event_term *term)
{
	struct perf_event_attr attr = event_attr(term, EVENT_DOMAIN_USER);
	int errnum = is_generic(term) ? perf_event_probe(&attr, 0) : 0;
	return errnum == ENOENT || errnum == EINVAL;
}

/* Gives the reason if that kind has no counters for it. */
static const char *add_terms_on(struct event *event, const struct request *request,
				const struct core_kind *kind, bool is_hybrid)
{
	struct known_terms found = terms_on(request, kind);
	for (uint32_t i = 0; i < found.count && is_hybrid; i++)
		found.terms[i] = place_on(found.terms[i], kind);
	if (!found.count)
		return found.unavailable;
	if (is_hybrid && core_lacks(found.terms))
		return "this processor or kernel lacks the event";
	if (event->term_count + found.count > EVENT_MAX_TERMS)
		return "it needs too many counters";
	memcpy(&event->terms[event->term_count], found.terms, found.count * sizeof(found.terms[0]));
	event->term_count += found.count;
	return NULL;
}

/* Time on the other kinds must not pass for time in which the event waited for its turn. */
static void add_timers(struct event *event, const struct core_kinds *kinds,
		       const struct core_kind *counted)
{
	const struct event_term timer = {
		.type = PERF_TYPE_HARDWARE, .config = PERF_COUNT_HW_CPU_CYCLES, .weight = 0};
	for (const struct core_kind *kind = kinds->of; kind < kinds->of + kinds->count; kind++)
		if (kind != counted)
			event->terms[event->term_count++] = place_on(timer, kind);
}

_Static_assert(RECIPE_MAX_TERMS + CORE_KINDS_MAX - 1 <= EVENT_MAX_TERMS, "timers must fit");

static struct error *add_terms(struct event *event, const struct request *request,
			       struct arena *text)
{
	const struct core_kinds *kinds = core_kinds_get();
	const char *why_not = NULL, *cpus = "";
	uint32_t served = 0;
	for (const struct core_kind *kind = kinds->of; kind < kinds->of + kinds->count; kind++) {
		if (request->only && kind != request->only)
			continue;
		const char *reason = add_terms_on(event, request, kind, kinds->is_hybrid);
		why_not = why_not ?: reason;
		if (!reason &&
		    !(cpus = arena_format(text, "%s%s%s", cpus, served++ ? "," : "", kind->cpus)))
			return error_no_memory();
	}
	if (!served)
		event->unavailable = why_not;
	else if (request->wants_only_those)
		add_timers(event, kinds, request->only);
	else if (served < kinds->count)
		event->only_cpus = cpus;
	return NULL;
}

/* On a hybrid processor, the kind whose PMU has that type; else NULL. */
static const struct core_kind *kind_of_type(uint32_t type)
{
	const struct core_kinds *kinds = core_kinds_get();
	for (uint32_t i = 0; kinds->is_hybrid && i < kinds->count; i++)
		if (kinds->of[i].type == type)
			return &kinds->of[i];
	return NULL;
}

/* For a term of any PMU. `is_named` if the user has said which. */
static struct error *add_encoded(struct event *event, struct event_term term, bool is_named,
				 struct arena *text)
{
	const struct core_kind *kind = kind_of_type(term.type);
	if (kind || is_generic(&term))
		return add_terms(event,
				 &(struct request){.term = term,
						   .only = kind,
						   .wants_only_those = kind && is_named},
				 text);
	event->terms[event->term_count++] = term;
	return NULL;
}

/* The usual spelling of a generic hardware event or a preset; else NULL. */
static const char *known_hardware_name(const char *name)
{
	const struct generic_event *generic = generic_event_find(name);
	const struct preset_event *preset = preset_event_find(name);
	if (generic)
		return generic->type == PERF_TYPE_SOFTWARE ? NULL : generic->name;
	return preset ? preset->name : NULL;
}

/* cpu_core/cycles/ and cpu_core/PAPI_FP_OPS/, which that PMU's folder does not have. */
static bool names_known_on_kind(const char *name, struct request *out)
{
	char pmu[64], inner[64];
	int length = 0;
	if (sscanf(name, "%63[^/]/%63[^/]/%n", pmu, inner, &length) != 2 || !length || name[length])
		return false;
	const struct core_kinds *kinds = core_kinds_get();
	*out = (struct request){.known = known_hardware_name(inner), .wants_only_those = true};
	for (uint32_t i = 0; kinds->is_hybrid && i < kinds->count; i++)
		if (text_equal(kinds->of[i].pmu, pmu))
			out->only = &kinds->of[i];
	return out->known && out->only;
}

static struct error *encode_by_pmu(struct event *event, struct arena *text)
{
	struct request request;
	if (names_known_on_kind(event->name, &request))
		return add_terms(event, &request, text);
	struct event_term term;
	AUTO(error_free) struct error *err = pmu_event_encode(PMU_FOLDER, event->name, &term);
	if (!err)
		return add_encoded(event, term, true, text);
	if (err->code != ERROR_NOT_FOUND)
		return TAKE(err);
	event->unavailable = arena_strdup(text, err->message);
	return event->unavailable ? NULL : error_no_memory();
}

static struct error *encode_native(struct event *event, struct arena *text)
{
	struct event_term term;
	struct error *err = native_event_encode(event->name, &term, &event->domain);
	if (!err)
		return add_encoded(event, term, strstr(event->name, "::"), text);
	if (err->code != ERROR_NOT_FOUND)
		return err;
	struct suggestions nearest = {.wanted = event->name};
	for (size_t i = 0; event_known_name(i); i++)
		suggestions_offer(&nearest, event_known_name(i));
	native_events_offer(&nearest);
	err = suggestions_advise(&nearest, err);
	return native_events_missing() ? error_advise(err, "%s", native_events_missing()) : err;
}

static bool is_raw_code(const char *name)
{
	size_t digits = strlen(name) - 1;
	if (strncasecmp(name, "r0x", 3) == 0)
		digits -= 2;
	return tolower((unsigned char)*name) == 'r' && digits && digits <= 16 &&
	       strspn(name + strlen(name) - digits, "0123456789abcdefABCDEF") == digits;
}

struct error *event_encode(struct event *event, struct arena *text)
{
	const char *known = known_hardware_name(event->name);
	if (known) {
		event->name = known;
		return add_terms(event, &(struct request){.known = known}, text);
	}
	const struct generic_event *software = generic_event_find(event->name);
	if (software) {
		event->name = software->name;
		event->terms[event->term_count++] = generic_event_term(software);
		return NULL;
	}
	if (is_raw_code(event->name)) {
		struct event_term raw = {.config = strtoull(event->name + 1, NULL, 16),
					 .type = PERF_TYPE_RAW,
					 .weight = 1};
		return add_terms(event, &(struct request){.term = raw}, text);
	}
	return strchr(event->name, '/') ? encode_by_pmu(event, text) : encode_native(event, text);
}
