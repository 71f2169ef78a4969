#include "symbols/jit_history.h"

#include <inttypes.h>

#include "binary/jitdump.h"

#define PAGE_BITS 12
#define MAX_LINKS (1U << 24)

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
}

uint32_t jit_history_find(const struct jit_history *history, uint64_t runtime_addr, uint64_t time)
{
	for (uint32_t link = id_map_get(&history->first_links, runtime_addr >> PAGE_BITS);
	     link != NO_INDEX; link = history->links.items[link].older) {
		uint32_t index = history->links.items[link].piece;
		const struct jit_piece *piece = &history->pieces.items[index];

		if (piece->start <= runtime_addr && runtime_addr < piece->end &&
		    piece->born <= time)
			return time < piece->moved_away ? index : NO_INDEX;
	}
	return NO_INDEX;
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

		if (history->links.count == MAX_LINKS)
			return error_new(ERROR_LIMIT, "more than %u pages of code", MAX_LINKS);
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

static struct error *load(struct jit_history *history, const struct jitdump_record *record,
			  uint64_t code_offset)
{
	struct jit_piece piece = history->announced;

	if (piece.start == record->addr)
		history->announced = (struct jit_piece){0};
	else
		piece.line_count = 0;
	history->announced.eh_frame = (struct bytes){0};
	piece.start = record->addr;
	piece.end = record->addr + record->data.size;
	piece.born = record->time;
	piece.moved_away = UINT64_MAX;
	piece.code_offset = code_offset;
	TRY(intern(history, record->name, strlen(record->name), &piece.name));
	return add_piece(history, &piece);
}

static struct error *move(struct jit_history *history, const struct jitdump_record *record)
{
	uint32_t index = jit_history_find(history, record->old_addr, record->time);
	if (index == NO_INDEX || history->pieces.items[index].start != record->old_addr)
		return NULL;

	struct jit_piece piece = history->pieces.items[index];
	history->pieces.items[index].moved_away = record->time;
	piece.end += record->addr - piece.start;
	piece.start = record->addr;
	piece.born = record->time;
	return add_piece(history, &piece);
}

/* V8 can write junk with NULs for a file name, after which the entries are out of step. */
static bool are_lines_sound(const struct jitdump_record *record)
{
	struct cursor c = cursor_over(record->data);
	struct jitdump_line entry = {0};

	for (uint64_t i = 0; i < record->line_count; i++)
		if (!jitdump_read_line(&c, &entry) ||
		    entry.addr - record->addr > JITDUMP_MAX_RECORD_SIZE)
			return false;
	return cursor_left(&c) < sizeof(uint64_t);
}

static struct error *announce_lines(struct jit_history *history,
				    const struct jitdump_record *record)
{
	struct cursor c = cursor_over(record->data);
	struct jitdump_line entry = {0};

	if (!are_lines_sound(record)) {
		history->malformed_records++;
		return NULL;
	}
	history->announced.start = record->addr;
	history->announced.first_line = history->lines.count;
	history->announced.line_count = 0;
	for (uint64_t i = 0; i < record->line_count && jitdump_read_line(&c, &entry); i++) {
		struct jit_line line = {entry.addr - record->addr, entry.line};

		TRY(intern(history, entry.file, strlen(entry.file), &line.file));
		if (!vec_push(&history->lines, line))
			return error_no_memory();
		history->announced.line_count++;
		history->has_unshifted_lines |= line.offset < LINE_SHIFT;
	}
	return NULL;
}

static struct error *announce_unwind(struct jit_history *history, struct bytes eh_frame)
{
	uint32_t copy;

	history->announced.eh_frame = (struct bytes){0};
	if (!eh_frame.size)
		return NULL;
	TRY(intern(history, eh_frame.data, eh_frame.size, &copy));
	history->announced.eh_frame = history->texts.strings.items[copy];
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
		if (!history->has_clock_times)
			record.time = now;
		if (status == JITDUMP_WHOLE)
			TRY(apply(history, &record, start));
		else
			history->malformed_records++;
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
