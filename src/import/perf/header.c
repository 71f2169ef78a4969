#include "import/perf/header.h"

#include "base/text/text.h"
#include "import/importers.h"

enum feature {
	FEATURE_BUILD_IDS = 2,
	FEATURE_HOST = 3,
	FEATURE_RELEASE = 4,
	FEATURE_VERSION = 5,
	FEATURE_ARCH = 6,
	FEATURE_COMMAND_LINE = 11,
	FEATURE_EVENT_NAMES = 12,
	FEATURE_COUNTS = 19,
	FEATURE_FOLDER = 24,
	FEATURE_CLOCK = 29,
	FEATURE_LIMIT = 256,
};

enum {
	MAGIC_SIZE = 8,
	PIPE_HEADER_SIZE = 16,
	SECTION_SIZE = 16, // an offset and a size
	BUILD_ID_ROOM = 20,
	MISC_HAS_BUILD_ID_SIZE = 1 << 15,
	UPDATE_OF_NAME = 2,
};

static bool has_magic(struct bytes file, const char *magic)
{
	return file.size >= MAGIC_SIZE && memcmp(file.data, magic, MAGIC_SIZE) == 0;
}

bool perf_data_is(struct bytes file)
{
	return has_magic(file, "PERFILE2") || has_magic(file, "2ELIFREP") ||
	       has_magic(file, "PERFFILE");
}

void perf_header_fini(struct perf_header *header)
{
	vec_fini(&header->events);
	id_map_fini(&header->event_of_id);
	interner_fini(&header->paths);
	vec_fini(&header->build_ids);
}

bool perf_record_next(struct cursor *c, struct perf_record *out)
{
	struct cursor next = *c;
	out->type = cursor_le32(&next);
	out->misc = cursor_le16(&next);
	out->body =
		cursor_sub(&next, cursor_le16(&next) - (uint64_t)sizeof(struct perf_event_header));
	if (!next.failed)
		*c = next;
	return !next.failed;
}

const char *perf_string(struct cursor *c)
{
	struct cursor room = cursor_sub(c, cursor_le32(c));
	return cursor_string(&room);
}

static struct cursor read_section(struct cursor *c, struct bytes file)
{
	struct cursor section = cursor_at(file, cursor_le64(c));
	return cursor_sub(&section, cursor_le64(c));
}

static struct error *add_event(struct perf_header *header, struct bytes attr, struct cursor ids)
{
	struct perf_event event = {0};
	if (attr.size < PERF_ATTR_SIZE_VER0)
		return error_new(ERROR_DAMAGED, "the description of event %u is cut short",
				 header->events.count + 1);
	if (header->events.count == IMPORT_MAX_EVENTS)
		return error_new(ERROR_LIMIT, "more than %d events", IMPORT_MAX_EVENTS);
	memcpy(&event.attr, attr.data, MIN(attr.size, sizeof(event.attr)));
	while (cursor_left(&ids) >= sizeof(uint64_t))
		if (!id_map_set(&header->event_of_id, cursor_le64(&ids), header->events.count))
			return error_no_memory();
	return vec_push(&header->events, event) ? NULL : error_no_memory();
}

static struct error *add_build_id(struct perf_header *header, struct perf_record record)
{
	static const uint8_t zeros[BUILD_ID_ROOM];
	cursor_skip(&record.body, sizeof(uint32_t)); // the machine's pid
	struct bytes id = cursor_bytes(&record.body, BUILD_ID_ROOM);
	uint8_t size = cursor_le32(&record.body);
	const char *path = cursor_string(&record.body);
	if (record.body.failed)
		return NULL;
	// Before 5.10 a shorter id, of 16 or 8 bytes, was only padded.
	if (!(record.misc & MISC_HAS_BUILD_ID_SIZE))
		size = memcmp(id.data + 16, zeros, 4)  ? BUILD_ID_ROOM
		       : memcmp(id.data + 8, zeros, 8) ? 16
						       : 8;
	uint32_t row = interner_add(&header->paths, path, strlen(path));
	if (row == NO_INDEX || !vec_resize(&header->build_ids, header->paths.strings.count))
		return error_no_memory();
	header->build_ids.items[row] = bytes_slice(id, 0, size);
	return NULL;
}

struct bytes perf_header_build_id(const struct perf_header *header, const char *path)
{
	hash_index_each(row, &header->paths.index, hash_text(path))
		if (text_equal(interner_text(&header->paths, row), path))
			return header->build_ids.items[row];
	return (struct bytes){0};
}

static void read_event_names(struct perf_header *header, struct cursor c)
{
	uint32_t count = cursor_le32(&c), attr_size = cursor_le32(&c);
	for (uint32_t i = 0; i < MIN(count, header->events.count) && !c.failed; i++) {
		cursor_skip(&c, attr_size);
		uint64_t id_count = cursor_le32(&c);
		const char *name = perf_string(&c);
		cursor_skip(&c, id_count * sizeof(uint64_t));
		header->events.items[i].name = *name ? name : NULL;
	}
}

static struct error *read_feature(struct perf_header *header, uint64_t feature, struct cursor c)
{
	switch (feature) {
	case FEATURE_BUILD_IDS:
		for (struct perf_record record; perf_record_next(&c, &record);)
			TRY(add_build_id(header, record));
		break;
	case FEATURE_HOST:
		header->host = perf_string(&c);
		break;
	case FEATURE_RELEASE:
		header->release = perf_string(&c);
		break;
	case FEATURE_VERSION:
		header->version = perf_string(&c);
		break;
	case FEATURE_ARCH:
		header->arch = perf_string(&c);
		break;
	case FEATURE_COMMAND_LINE:
		header->command_line = c;
		break;
	case FEATURE_EVENT_NAMES:
		read_event_names(header, c);
		break;
	case FEATURE_COUNTS:
		return error_new(ERROR_UNSUPPORTED,
				 "it holds the counts of 'perf stat record', and "
				 "no samples; read it with 'perf stat report'");
	case FEATURE_FOLDER:
		header->is_in_parts = true;
		break;
	case FEATURE_CLOCK:
		cursor_skip(&c, 2 * sizeof(uint32_t)); // a version and the clock's id
		header->clock_unix_ns = cursor_le64(&c);
		header->clock_time = cursor_le64(&c);
		break;
	default:
		break;
	}
	return NULL;
}

/* The table of features follows the records, with an entry for each bit that is set. */
static struct error *read_features(struct perf_header *header, struct bytes file, struct bytes bits,
				   struct cursor table)
{
	for (uint64_t feature = 0; feature < 8 * bits.size; feature++) {
		if (!(bits.data[feature / 8] >> feature % 8 & 1))
			continue;
		struct cursor section = read_section(&table, file);
		if (table.failed || section.failed)
			header->is_cut = true;
		else
			TRY(read_feature(header, feature, section));
	}
	return NULL;
}

static struct error *read_events(struct perf_header *header, struct bytes file, struct cursor table,
				 uint64_t entry_size)
{
	for (uint64_t ids_size = 0; cursor_left(&table);) {
		struct bytes attr = cursor_bytes(&table, entry_size - SECTION_SIZE);
		struct cursor ids = read_section(&table, file);
		ids_size += cursor_left(&ids);
		if (ids_size > file.size)
			return error_new(ERROR_DAMAGED, "the ids of its events overlap");
		TRY(add_event(header, attr, ids));
	}
	return NULL;
}

static struct error *read_file_header(struct bytes file, struct cursor c, struct perf_header *out)
{
	uint64_t entry_size = cursor_le64(&c);
	struct cursor events = read_section(&c, file);
	struct cursor rest = cursor_at(file, cursor_le64(&c));
	uint64_t records_size = cursor_le64(&c);
	cursor_skip(&c, SECTION_SIZE); // no longer used
	struct bytes feature_bits = cursor_bytes(&c, FEATURE_LIMIT / 8);
	if (c.failed || events.failed || rest.failed || entry_size <= SECTION_SIZE)
		return error_new(
			ERROR_DAMAGED,
			"the header of this perf.data is damaged, or cut short at offset %zu",
			file.size);
	TRY(read_events(out, file, events, entry_size));
	out->is_unfinished = !records_size;
	out->is_cut = records_size > cursor_left(&rest);
	if (out->is_unfinished || out->is_cut) {
		out->records = rest;
		return NULL;
	}
	out->records = cursor_sub(&rest, records_size);
	return read_features(out, file, feature_bits, rest);
}

struct error *perf_header_read(struct bytes file, struct perf_header *out)
{
	if (has_magic(file, "2ELIFREP"))
		return error_new(ERROR_UNSUPPORTED,
				 "this perf.data is big-endian, which is not "
				 "supported; give Sonde the output of 'perf script'");
	if (has_magic(file, "PERFFILE"))
		return error_new(ERROR_UNSUPPORTED,
				 "this perf.data is of version 1, which is not "
				 "supported; give Sonde the output of 'perf script'");
	struct cursor c = cursor_at(file, MAGIC_SIZE);
	if (cursor_le64(&c) != PIPE_HEADER_SIZE)
		return read_file_header(file, c, out);
	out->records = c;
	return NULL;
}

struct error *perf_header_take(struct perf_header *header, struct perf_record record)
{
	struct cursor *c = &record.body;
	if (record.type == RECORD_ATTRIBUTE) {
		struct cursor size = *c;
		cursor_skip(&size, offsetof(struct perf_event_attr, size));
		struct bytes attr = cursor_bytes(c, cursor_le32(&size));
		return add_event(header, attr, *c);
	}
	if (record.type == RECORD_FEATURE) {
		uint64_t feature = cursor_le64(c);
		return read_feature(header, feature, *c);
	}
	if (record.type == RECORD_EVENT_UPDATE && cursor_le64(c) == UPDATE_OF_NAME) {
		uint32_t event = id_map_get(&header->event_of_id, cursor_le64(c));
		if (event != NO_INDEX)
			header->events.items[event].name = cursor_string(c);
	}
	return record.type == RECORD_BUILD_ID ? add_build_id(header, record) : NULL;
}

uint32_t perf_header_event_of(const struct perf_header *header, struct perf_record record)
{
	if (header->events.count < 2)
		return header->events.count ? 0 : NO_INDEX;
	// The records that perf makes up have the id 0.
	uint64_t id = perf_record_id(&header->events.items[0].attr, record.type, record.body);
	return id ? id_map_get(&header->event_of_id, id) : 0;
}
