#include "import/conversion.h"

#include "base/log.h"
#include "base/progress.h"
#include "base/text/text.h"

enum { BASE_MEMORY_MB = 384, MEMORY_A_BYTE = 32 };

/* What a row costs beyond its own size: its slots in an index, or the writer's copy. */
enum { ROW_OVERHEAD = 32 };

struct error *import_read_more(struct import *import, size_t size, struct buffer *out)
{
	struct input_file *plain = import->plain;
	progress_post("importing", plain ? plain->position : gzip_stream_position(import->inflater),
		      import->file.size);
	if (!plain)
		return gzip_stream_read(import->inflater, size, out);
	import->most_memory = import_most_memory(plain->position + size);
	return input_file_read(plain, size, out);
}

struct error *import_warn(struct import *import, const char *reason, const char *advice,
			  const char *format, ...)
{
	AUTO(free) char *what = TEXT_FORMAT_ARGUMENTS(format);
	AUTO(free) char *text = what ? text_format("%s: %s", import->path, what) : NULL;
	if (!text)
		return error_no_memory();
	log_at(LOG_NOTICE, "%s%s%s", text, *advice ? "; " : "", advice);
	return profile_add_note(import->profile, 0, reason, text, advice);
}

struct error *import_add_event(struct import *import, struct bytes name, enum profile_unit unit)
{
	struct profile_event event = {.unit = unit};
	if (import->profile->events.count == IMPORT_MAX_EVENTS)
		return error_new(ERROR_LIMIT, "more than %d events", IMPORT_MAX_EVENTS);
	TRY(profile_intern_bytes(import->profile, (const char *)name.data, name.size, &event.name));
	return vec_push(&import->profile->events, event) ? NULL : error_no_memory();
}

static size_t length_without_modifiers(const char *name)
{
	const char *slash = strchr(name, '/'), *colon = strrchr(name, ':');
	if (slash && slash > name && !strchr(slash, ',') &&
	    (text_starts_with(slash, "/period=") || text_starts_with(slash, "/freq=")))
		return slash - name;
	bool has_modifiers =
		colon && colon > name && !colon[1 + strspn(colon + 1, "ukhpPGHSDIWebR")];
	return has_modifiers ? (size_t)(colon - name) : strlen(name);
}

struct error *import_trim_event_names(struct import *import)
{
	struct profile *profile = import->profile;
	profile_string trimmed[IMPORT_MAX_EVENTS];
	for (uint32_t i = 0; i < profile->events.count; i++) {
		const char *name = profile_text(profile, profile->events.items[i].name);
		TRY(profile_intern_bytes(profile, name, length_without_modifiers(name),
					 &trimmed[i]));
	}
	for (uint32_t i = 0; i < profile->events.count; i++) {
		uint32_t namesakes = 0;
		for (uint32_t other = 0; other < profile->events.count; other++)
			namesakes += trimmed[other] == trimmed[i];
		if (namesakes == 1)
			profile->events.items[i].name = trimmed[i];
	}
	return NULL;
}

struct error *import_count(struct import *import, uint64_t samples, uint64_t weight)
{
	if (__builtin_add_overflow(import->all_samples, samples, &import->all_samples) ||
	    __builtin_add_overflow(import->all_weight, weight, &import->all_weight))
		return error_new(ERROR_LIMIT, "its counts add up to more than 64 bits hold");
	return NULL;
}

uint64_t import_most_memory(size_t stored_size)
{
	return ((uint64_t)BASE_MEMORY_MB << 20) + (uint64_t)stored_size * MEMORY_A_BYTE;
}

struct error *import_error_too_large(void)
{
	return error_new(ERROR_LIMIT,
			 "it unpacks to more than the limit of %d MiB plus %d times its size",
			 BASE_MEMORY_MB, MEMORY_A_BYTE);
}

#define SIZE_OF(table) ((table).count * (sizeof((table).items[0]) + ROW_OVERHEAD))

struct error *import_check_memory(struct import *import, uint64_t besides)
{
	const struct profile *profile = import->profile;
	while (import->texts_measured < profile->strings.count)
		import->text_size += strlen(profile_text(profile, import->texts_measured++));
	uint64_t size =
		import->text_size + SIZE_OF(profile->strings) + SIZE_OF(profile->processes) +
		SIZE_OF(profile->threads) + SIZE_OF(profile->modules) + SIZE_OF(profile->mappings) +
		SIZE_OF(profile->functions) + SIZE_OF(profile->locations) +
		SIZE_OF(profile->frames) + SIZE_OF(profile->stacks) + SIZE_OF(profile->totals);
	return size + besides > import->most_memory ? import_error_too_large() : NULL;
}
