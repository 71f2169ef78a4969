#include "import/event_rows.h"

#include "base/io/buffer.h"
#include "base/text/piece.h"
#include "events/core_kinds.h"

/* cpu_core/cycles/P is cycles:P, and cpu_core/cycles,period=9/P is cycles/period=9/P. A raw code
 * can mean something else on each kind of core, and stays apart. */
static struct error *split_name(struct profile *profile, struct bytes name,
				struct perf_event_row *out)
{
	struct bytes pmu = piece_take_until(&name, '/'), settings = piece_take_until(&name, '/');
	struct bytes event = piece_take_until(&settings, ',');
	if (!event.size || memchr(event.data, '=', event.size))
		return NULL;
	TRY(profile_intern_bytes(profile, (const char *)pmu.data, pmu.size, &out->pmu));
	if (!core_kind_is_named(profile_text(profile, out->pmu)))
		return NULL;
	SCOPED(buffer_fini) struct buffer joined = {0};
	buffer_put(&joined, event.data, event.size);
	buffer_put_text(&joined, settings.size ? "/" : name.size ? ":" : "");
	buffer_put(&joined, settings.data, settings.size);
	buffer_put_text(&joined, settings.size ? "/" : "");
	buffer_put(&joined, name.data, name.size);
	const char *text = buffer_text(&joined);
	return text ? profile_intern_string(profile, text, &out->joined_name) : error_no_memory();
}

/* The first of its name that no event of its kind of core has joined: a user may ask for one twice.
 */
static struct perf_event_row *find_partner(const perf_event_rows *rows,
					   const struct perf_event_row *event)
{
	bool is_taken[IMPORT_MAX_EVENTS] = {0};
	vec_each(other, rows)
		is_taken[other->row] |= other->pmu == event->pmu;
	vec_each(other, rows)
		if (other->joined_name == event->joined_name && !is_taken[other->row])
			return other;
	return NULL;
}

struct error *perf_event_rows_add(perf_event_rows *rows, struct import *import, struct bytes name,
				  enum profile_unit unit)
{
	struct profile *profile = import->profile;
	if (rows->count == IMPORT_MAX_EVENTS)
		return error_new(ERROR_LIMIT, "more than %d events", IMPORT_MAX_EVENTS);
	struct perf_event_row event = {.row = profile->events.count};
	TRY(split_name(profile, name, &event));
	struct perf_event_row *partner = event.joined_name ? find_partner(rows, &event) : NULL;
	if (partner) {
		event.row = partner->row;
		event.is_joined = partner->is_joined = true;
		profile->events.items[event.row].name = event.joined_name;
	} else {
		TRY(import_add_event(import, name, unit));
	}
	return vec_push(rows, event) ? NULL : error_no_memory();
}
