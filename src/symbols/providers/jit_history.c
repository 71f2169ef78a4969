#include "symbols/providers/jit_history.h"

#include <inttypes.h>

#include "base/clock.h"

#define PAGE_BITS 12
#define MAX_PAGES (1U << 20)
#define MAX_LINKS (1U << 24)
#define FOLLOWED_FREELY (1U << 27) // links; a real dump follows a few for each record
#define FOLLOWED_FOR_EACH_BYTE 16
#define FAR_FUTURE (NS_PER_SECOND * 86400 * 3650) // such a time is the calendar's

/* perf wraps each piece in an ELF file, and once failed to allow for its header
 * in line addresses. V8 and LLVM add the header's size to make up for that. */
#define LINE_SHIFT 64

void jit_history_fini(struct jit_history *history)
{
	vec_fini(&history->pieces);
	vec_fini(&history->lines);
	vec_fini(&history->links);
	id_map_fini(&history->first_links);
	interner_fini(&history->texts);
	buffer_fini(&history->next_line_entries);
}

static uint32_t find_latest(const struct jit_history *history, uint64_t runtime_addr, uint64_t time,
			    uint64_t *links_followed)
{
	for (uint32_t link = id_map_get(&history->first_links, runtime_addr >> PAGE_BITS);
	     link != NO_INDEX; link = history->links.items[link].older) {
		uint32_t index = history->links.items[link].piece;
		const struct jit_piece *piece = &history->pieces.items[index];

		++*links_followed;
		if (piece->start <= runtime_addr && runtime_addr < piece->end &&
		    piece->born <= time)
			return index;
	}
	return NO_INDEX;
}

static bool is_in_place(const struct jit_history *history, uint32_t piece, uint64_t time)
{
	return piece != NO_INDEX && time < history->pieces.items[piece].moved_away;
}

uint32_t jit_history_find(const struct jit_history *history, uint64_t runtime_addr, uint64_t time)
{
	uint32_t index = find_latest(history, runtime_addr, time, &(uint64_t){0});
	return is_in_place(history, index, time) ? index : NO_INDEX;
}

static struct error *add_piece(struct jit_history *history, const struct jit_piece *piece)
{
	if (piece->end <= piece->start)
		return NULL;
	if (!vec_push(&history->pieces, *piece))
		return error_no_memory();
	for (uint64_t page = piece->start >> PAGE_BITS; page <= (piece->end - 1) >> PAGE_BITS;
	     page++) {
		struct jit_link link = {history->pieces.count - 1,
					id_map_get(&history->first_links, page)};

		if (history->links.count == MAX_LINKS ||
		    history->first_links.entries.count > MAX_PAGES)
			return error_new(
				ERROR_LIMIT,
				"past the limit of 4 GB of addresses and 16 million pieces of code");
		if (!vec_push(&history->links, link) ||
		    !id_map_set(&history->first_links, page, history->links.count - 1))
			return error_no_memory();
	}
	return NULL;
}

static struct error *intern(struct jit_history *history, const void *data, size_t size,
			    uint32_t *out)
{
	*out = interner_add(&history->texts, data, size);
	return *out == NO_INDEX ? error_no_memory() : NULL;
}

static struct error *add_lines(struct jit_history *history, const char *code_name,
			       struct jit_piece *piece)
{
	struct jitdump_lines entries;
	bool is_sound = jitdump_lines_begin(&history->next_lines, code_name, &entries);
	const uint8_t *previous_file = NULL;
	struct jit_line line = {0};

	piece->first_line = history->lines.count;
	while (is_sound && jitdump_lines_next(&entries)) {
		if (entries.file.data != previous_file)
			TRY(intern(history, entries.file.data, entries.file.size, &line.file));
		previous_file = entries.file.data;
		line.offset = entries.offset;
		line.line = entries.line;
		if (!vec_push(&history->lines, line))
			return error_no_memory();
		piece->line_count++;
		history->has_unshifted_lines |= line.offset < LINE_SHIFT;
	}
	history->next_lines = (struct jitdump_record){0};
	return NULL;
}

static struct error *load(struct jit_history *history, const struct jitdump_record *record,
			  uint64_t code_offset)
{
	struct jit_piece piece = {
		.start = record->addr,
		.end = record->addr + record->data.size,
		.born = record->time,
		.moved_away = UINT64_MAX,
		.code_offset = code_offset,
		.eh_frame = history->next_eh_frame,
	};

	history->next_eh_frame = (struct bytes){0};
	if (history->next_lines.addr == record->addr)
		TRY(add_lines(history, record->name, &piece));
	TRY(intern(history, record->name, strlen(record->name), &piece.name));
	return add_piece(history, &piece);
}

static struct error *move(struct jit_history *history, const struct jitdump_record *record)
{
	uint32_t index =
		find_latest(history, record->old_addr, record->time, &history->links_followed);
	if (!is_in_place(history, index, record->time) ||
	    history->pieces.items[index].start != record->old_addr)
		return NULL;

	struct jit_piece piece = history->pieces.items[index];
	history->pieces.items[index].moved_away = record->time;
	piece.end += record->addr - piece.start;
	piece.start = record->addr;
	piece.born = record->time;
	return add_piece(history, &piece);
}

static struct error *announce_lines(struct jit_history *history,
				    const struct jitdump_record *record)
{
	struct buffer *copy = &history->next_line_entries;

	copy->size = 0;
	buffer_put(copy, record->data.data, record->data.size);
	history->next_lines = *record;
	history->next_lines.data = buffer_bytes(copy);
	return copy->failed ? error_no_memory() : NULL;
}

static struct error *announce_unwind(struct jit_history *history, struct bytes eh_frame)
{
	uint32_t copy;

	history->next_eh_frame = (struct bytes){0};
	if (!eh_frame.size)
		return NULL;
	TRY(intern(history, eh_frame.data, eh_frame.size, &copy));
	history->next_eh_frame = history->texts.strings.items[copy];
	return NULL;
}

/* `start` is where the record began in memory. */
static struct error *apply(struct jit_history *history, const struct jitdump_record *record,
			   const uint8_t *start)
{
	switch (record->kind) {
	case JITDUMP_LOAD:
		return load(history, record, history->bytes_read + (record->data.data - start));
	case JITDUMP_MOVE:
		return move(history, record);
	case JITDUMP_LINES:
		return announce_lines(history, record);
	case JITDUMP_UNWIND:
		return announce_unwind(history, record->data);
	default:
		return NULL;
	}
}

/* For a record on another clock. The first code at an address can have been there all along. */
static uint64_t guess_time(struct jit_history *history, const struct jitdump_record *record,
			   uint64_t now)
{
	bool is_first =
		record->kind == JITDUMP_LOAD &&
		find_latest(history, record->addr, now, &history->links_followed) == NO_INDEX;
	return is_first ? 0 : now;
}

static struct error *read_header(struct jit_history *history, struct cursor *c)
{
	struct jitdump_header header;

	TRY(jitdump_read_header((struct bytes){c->pos, cursor_left(c)}, &header));
	if (!cursor_skip(c, header.size))
		return error_new(ERROR_DAMAGED, "the jitdump's header is cut short");
	history->has_header = true;
	history->has_clock_times = header.has_clock_times;
	history->bytes_read = header.size;
	return NULL;
}

struct error *jit_history_read(struct jit_history *history, struct bytes more, uint64_t now)
{
	struct cursor c = cursor_over(more);

	if (!history->has_header)
		TRY(read_header(history, &c));
	for (;;) {
		const uint8_t *start = c.pos;
		struct jitdump_record record;
		enum jitdump_status status = jitdump_read_record(&c, &record);

		if (status == JITDUMP_PARTIAL)
			return NULL;
		if (status == JITDUMP_LOST)
			return error_new(ERROR_DAMAGED,
					 "the record at byte %" PRIu64 " has an impossible size",
					 history->bytes_read);
		if (history->links_followed >
		    FOLLOWED_FREELY + FOLLOWED_FOR_EACH_BYTE * history->bytes_read)
			return error_new(ERROR_LIMIT, "too many pieces of code lie in one page");
		if (!history->has_clock_times || record.time > now + FAR_FUTURE)
			record.time = guess_time(history, &record, now);
		if (status == JITDUMP_WHOLE)
			TRY(apply(history, &record, start));
		history->bytes_read += c.pos - start;
	}
}

struct symbol_frame jit_history_describe(const struct jit_history *history, uint32_t piece,
					 uint64_t runtime_addr)
{
	const struct jit_piece *found = &history->pieces.items[piece];
	uint64_t offset =
		runtime_addr - found->start + (history->has_unshifted_lines ? 0 : LINE_SHIFT);
	const struct jit_line *best = NULL;

	for (uint32_t i = 0; i < found->line_count; i++) {
		const struct jit_line *line = &history->lines.items[found->first_line + i];
		if (line->offset <= offset && (!best || line->offset >= best->offset))
			best = line;
	}
	return (struct symbol_frame){
		.linkage_name = interner_text(&history->texts, found->name),
		.file = best ? interner_text(&history->texts, best->file) : NULL,
		.line = best ? best->line : 0,
	};
}
