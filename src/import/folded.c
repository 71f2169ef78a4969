/* Folded stacks: on each line the frames from the root on, joined by semicolons, then a count. */
#include "base/progress.h"
#include "import/importers.h"
#include "import/named_stacks.h"

/* Digits, with or without the signs that people and locales put into a number. */
static bool looks_numeric(struct bytes word)
{
	size_t digits = 0;
	for (size_t i = 0; i < word.size; i++) {
		if (!word.data[i] || !strchr("0123456789.,-+eE", word.data[i]))
			return false;
		digits += word.data[i] >= '0' && word.data[i] <= '9';
	}
	return digits > 0;
}

static bool has_a_count(struct bytes line)
{
	return looks_numeric(piece_take_last_word(&line)) && line.size;
}

bool folded_is(struct bytes file)
{
	return stack_text_mostly(file, has_a_count);
}

/* difffolded.pl writes two, and the first would pass for the end of a name. */
static bool has_two_counts_throughout(struct bytes file)
{
	uint64_t seen = 0, count;
	for (struct lines lines = lines_of(file); stack_text_next(&lines);) {
		if (!piece_take_last_word(&lines.line).size)
			continue;
		if (!piece_to_number(piece_take_last_word(&lines.line), &count) || !lines.line.size)
			return false;
		seen++;
	}
	return seen > 1;
}

static struct error *push_frames(struct named_stacks *stacks, struct bytes names, uint32_t module)
{
	while (names.size) {
		struct named_text name = {.bytes = piece_trim(piece_take_until(&names, ';'))};
		uint32_t frame;
		if (!name.bytes.size)
			continue;
		TRY(named_frame(stacks, module, 0, &(struct named_call){.name = &name}, 1, &frame));
		TRY(named_push(stacks, frame));
	}
	// The stack in hand has its innermost frame first.
	uint32_t *frames = stacks->frames.items;
	for (uint32_t outer = 0, end = stacks->frames.count; outer + 1 < end; outer++, end--) {
		uint32_t frame = frames[outer];
		frames[outer] = frames[end - 1];
		frames[end - 1] = frame;
	}
	return NULL;
}

/* Scripts print a whole number as 12.0. But 1.000 is one in some countries, and a thousand in
 * others. */
static bool parse_count(struct bytes word, uint64_t *out)
{
	struct bytes whole = piece_take_until(&word, '.');
	for (size_t i = 0; i < word.size; i++)
		if (word.data[i] != '0')
			return false;
	return word.size != 3 && piece_to_number(whole, out);
}

static struct error *read_line(struct named_stacks *stacks, struct lines *lines, uint32_t module)
{
	struct bytes names = lines->line, word = piece_take_last_word(&names);
	uint64_t count;
	if (!has_a_count(lines->line)) {
		bad_lines_add(&stacks->bad_lines, lines);
		return NULL;
	}
	if (!parse_count(word, &count))
		return error_new(ERROR_DAMAGED,
				 "the count '%.*s' is not a plain whole number; "
				 "write counts in a unit that makes them so",
				 (int)MIN(word.size, 40), word.data);
	struct profile_total total = {.samples = count, .weight = count};
	if (!count)
		return NULL;
	TRY(push_frames(stacks, names, module));
	TRY(named_stack(stacks, STACK_COMPLETE, &total.activity));
	return named_total(stacks, &total);
}

struct error *folded_import(struct import *import)
{
	SCOPED(named_stacks_fini) struct named_stacks stacks = {.import = import};
	uint32_t module, thread;
	if (has_two_counts_throughout(import->file))
		return error_new(
			ERROR_UNSUPPORTED,
			"every line has two counts, as in a differential flame graph; give "
			"the two profiles to 'sonde diff'");
	TRY(import_add_event(import, text_bytes("samples"), PROFILE_UNIT_EVENTS));
	// Tools write samples, microseconds or cycles there, and the file does not say which.
	import->profile->runs.items[0].flags |= PROFILE_RUN_WEIGHTS_ONLY;
	TRY(named_module(&stacks, NULL, NULL, &module));
	TRY(named_thread(&stacks, (struct named_thread){.rank = NO_INDEX}, &thread));
	struct lines lines = lines_of(import->file);
	while (stack_text_next(&lines)) {
		progress_post("importing", import->file.size - lines.rest.size, import->file.size);
		if (lines.line.size)
			TRY(stack_text_wrap(&lines, read_line(&stacks, &lines, module)));
	}
	return named_stacks_finish(&stacks, "folded format");
}
