#include "import/script_line.h"

#include <ctype.h>

#include "base/clock.h"
#include "base/macros.h"
#include "base/text/hex.h"

enum {
	TIME_DECIMALS = 9,
	LONGEST_THREAD_NAME = 15,
	LONGEST_WHO = 64, // that name with the task, the CPU, the mode and the padding of each
};

static bool parse_time(struct bytes word, uint64_t *out)
{
	uint64_t seconds, fraction;
	if (!piece_take_suffix(&word, ":") ||
	    !piece_to_number(piece_take_until(&word, '.'), &seconds) || word.size > TIME_DECIMALS ||
	    !piece_to_number(word, &fraction))
		return false;
	for (size_t decimals = word.size; decimals < TIME_DECIMALS; decimals++)
		fraction *= 10;
	*out = seconds * NS_PER_SECOND + fraction;
	return true;
}

/* A task that was already gone is -1. */
static bool parse_id(struct bytes word, uint32_t *out)
{
	uint64_t id = 0;
	bool is_valid = piece_is(word, "-1") || (piece_to_number(word, &id) && id <= UINT32_MAX);
	*out = id;
	return is_valid;
}

static bool parse_task(struct bytes word, struct script_head *out)
{
	struct bytes first = piece_take_until(&word, '/');
	return parse_id(first, &out->pid) && parse_id(word.size ? word : first, &out->tid);
}

static bool parse_cpu(struct bytes word, uint32_t *out)
{
	return piece_take_prefix(&word, "[") && piece_take_suffix(&word, "]") &&
	       parse_id(word, out);
}

/* Reads NAME [PID/]TID [[CPU]] from the right. */
static bool parse_who(struct bytes who, struct script_head *out)
{
	struct bytes before = who;
	if (parse_cpu(piece_take_last_word(&before), &out->cpu))
		who = before;
	else
		out->cpu = NO_INDEX;
	before = who;
	bool has_task = parse_task(piece_take_last_word(&before), out);
	out->name = has_task ? before : piece_trim(who);
	if (!has_task)
		out->pid = out->tid = 0;
	return out->has_task = has_task;
}

/* The field `misc`, which may follow those, is a few letters. */
static void parse_who_and_mode(struct bytes who, struct script_head *out)
{
	struct bytes before = who, mode = piece_take_last_word(&before);
	bool is_mode =
		mode.size && mode.size <= 3 && mode.data[0] && strchr("KUHGgMES", mode.data[0]);
	if (!is_mode || !parse_who(before, out))
		parse_who(who, out);
}

/* Reads [PERIOD] [EVENT:] [REST]. */
static void parse_what(struct bytes what, struct script_head *out)
{
	struct bytes rest = what, word = piece_take_word(&rest);
	// A bare address can be all digits too, but a symbol follows it.
	if (piece_to_number(word, &out->period)) {
		word = piece_take_word(&rest);
		out->has_period = !word.size || word.data[word.size - 1] == ':';
	}
	if (piece_take_suffix(&word, ":"))
		out->event = word;
	out->rest = out->event.size || out->has_period ? rest : piece_trim(what);
}

/* Whether the last word of `who` stands as perf prints a tid, in 5 or 7 columns, and the word
 * before it too close to the name to be one. A period has 10 columns. */
static bool ends_with_tid(struct bytes who)
{
	who = piece_trim_end(who);
	struct bytes before = who;
	piece_take_last_word(&before);
	size_t last_width = piece_end(who) - piece_end(piece_trim_end(before)) - 1;
	who = piece_trim_end(before);
	piece_take_last_word(&before);
	size_t width = piece_end(who) - piece_end(piece_trim_end(before)) - 1;
	return (last_width == 5 || last_width == 7) && width < 5;
}

/* `word`, of `line`, is taken for the time, and `rest` follows it. */
static bool parse_at_time(struct bytes line, struct bytes word, struct bytes rest,
			  struct script_head *out)
{
	if (!parse_time(word, &out->time))
		return false;
	out->has_time = true;
	parse_who_and_mode(piece_between(line.data, word.data), out);
	parse_what(rest, out);
	return true;
}

/* Without a time, the event's colon is the landmark, and a period may stand before that. */
static bool parse_at_event(struct bytes line, struct bytes word, struct bytes rest,
			   struct script_head *out)
{
	if (!piece_take_suffix(&word, ":") || !word.size)
		return false;
	struct bytes who = piece_between(line.data, word.data), without_period = who;
	out->event = word;
	out->rest = rest;
	out->has_period = piece_to_number(piece_take_last_word(&without_period), &out->period) &&
			  !ends_with_tid(who) && parse_who(without_period, out);
	return out->has_period || parse_who(who, out);
}

static bool has_usual_who(const struct script_head *head)
{
	return head->has_task && head->name.size <= LONGEST_THREAD_NAME;
}

/* A thread's name can hold what looks like the landmark. So a later one wins if a task stands
 * before it, and before that no more than a name can hold. */
static bool parse_around(bool (*parse_at)(struct bytes line, struct bytes word, struct bytes rest,
					  struct script_head *out),
			 struct bytes line, struct script_head *out)
{
	bool is_found = false;
	line = piece_trim(line);
	for (struct bytes rest = line; rest.size;) {
		struct bytes word = piece_take_word(&rest);
		if (is_found && word.data - line.data > LONGEST_WHO)
			break;
		if (!word.size || word.data[word.size - 1] != ':')
			continue;
		struct script_head head = {.rest = text_bytes("")};
		if (parse_at(line, word, rest, &head) && (!is_found || has_usual_who(&head))) {
			*out = head;
			is_found = true;
		}
	}
	return is_found;
}

bool script_head_is_certain(const struct script_head *head)
{
	return head->has_time && has_usual_who(head);
}

bool script_parse_head(struct bytes line, struct script_head *out)
{
	*out = (struct script_head){.rest = text_bytes("")};
	if (!line.size)
		return false;
	// A tab begins a frame, and but rarely a thread's name.
	if (line.data[0] == '\t') {
		const uint8_t *dot = memchr(line.data, '.', MIN(line.size, LONGEST_WHO));
		return dot && isdigit(dot[-1]) && parse_around(parse_at_time, line, out) &&
		       script_head_is_certain(out);
	}
	return parse_around(parse_at_time, line, out) || parse_around(parse_at_event, line, out) ||
	       (!is_blank(line.data[0]) && memchr(line.data, '/', line.size) &&
		parse_who(line, out) && out->pid);
}

static bool parse_address(struct bytes word, uint64_t *out)
{
	const char *at = (const char *)word.data, *end = at + word.size;
	return hex_parse(&at, end, out) && at == end;
}

/* A path can end in " (deleted)", and a symbol in its parameters, with no space before them. */
static struct bytes take_module(struct bytes *text)
{
	size_t depth = 0;
	for (const uint8_t *at = piece_end(*text); at > text->data;) {
		depth += *--at == ')';
		if (!depth)
			break;
		if (*at != '(' || --depth)
			continue;
		if (at > text->data && !is_blank(at[-1]))
			break;
		struct bytes module = piece_between(at + 1, piece_end(*text) - 1);
		*text = piece_trim(piece_between(text->data, at));
		return module;
	}
	return text_bytes("");
}

bool script_parse_frame(struct bytes line, struct script_frame *out)
{
	*out = (struct script_frame){0};
	if (!parse_address(piece_take_word(&line), &out->address))
		return false;
	out->module.bytes = take_module(&line);
	out->is_inlined = piece_is(out->module.bytes, "inlined");
	if (out->is_inlined)
		out->module.bytes.size = 0;
	uint64_t offset;
	const uint8_t *plus = memrchr(line.data, '+', line.size);
	struct bytes tail = plus ? piece_between(plus, piece_end(line)) : text_bytes("");
	if (piece_take_prefix(&tail, "+0x") && parse_address(tail, &offset))
		line = piece_between(line.data, plus);
	out->name.bytes = piece_is(line, "[unknown]") ? text_bytes("") : line;
	return true;
}

void script_parse_source(struct bytes line, struct script_frame *frame)
{
	frame->is_inlined |= piece_take_suffix(&line, " (inlined)");
	line = piece_trim(line);
	const uint8_t *colon = memrchr(line.data, ':', line.size);
	uint64_t number;
	if (colon && piece_to_number(piece_between(colon + 1, piece_end(line)), &number) &&
	    number && number <= UINT32_MAX) {
		frame->file.bytes = piece_between(line.data, colon);
		frame->line = number;
	}
}
