#include "cli/symbolize/backtrace_line.h"

#include "base/text/hex.h"

static bool parse_address(struct bytes word, uint64_t *out)
{
	const char *at = (const char *)word.data, *end = at + word.size;
	return piece_take_prefix(&word, "0x") && hex_parse(&at, end, out) && at == end;
}

/* The last word of (PATH+0xOFFSET), whose path may have blanks. */
static bool parse_place(struct bytes word, const char *binary, uint64_t *out)
{
	const uint8_t *plus = memrchr(word.data, '+', word.size);
	if (!plus || !piece_take_suffix(&word, ")"))
		return false;
	struct bytes path = piece_between(word.data, plus);
	return piece_take_suffix(&path, text_base_name(binary)) &&
	       (piece_take_suffix(&path, "/") || piece_take_suffix(&path, "(")) &&
	       parse_address(piece_between(plus + 1, piece_end(word)), out);
}

bool backtrace_line_address(struct bytes line, const char *binary, uint64_t *out)
{
	struct bytes number = piece_take_word(&line);
	uint64_t depth;
	if (!piece_take_prefix(&number, "#") || !piece_to_number(number, &depth))
		return false;
	for (struct bytes rest = line; binary && rest.size;)
		if (parse_place(piece_take_word(&rest), binary, out))
			return true;
	return parse_address(piece_take_word(&line), out);
}
