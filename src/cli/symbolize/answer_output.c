#include "cli/symbolize/answer_output.h"

#include <inttypes.h>

#include "base/containers/hash.h"
#include "base/log.h"
#include "base/text/buffer_text.h"
#include "base/text/escape.h"
#include "base/text/json_quote.h"
#include "base/text/text.h"
#include "cli/symbolize/answer_steps.h"
#include "symbols/names/aliases.h"
#include "symbols/settings/path_rules.h"

/* A function's name or a path that needs no escapes. It lives as long as its module. */
struct plain_string {
	const char *key, *second_key; // the provider's own strings that it comes from
	const char *text;
	size_t length;
};

/* A batch is answered in the order of its addresses, so most repeat the work of the last few. */
static _Thread_local struct {
	struct plain_string strings[256];
	const struct symbol *aliased; // what `aliases` is for, with the name that was shown
	const char *aliased_name;
	struct aliases aliases;
} recent;

/* One address, answered. */
struct reply {
	const struct answer_printer *printer;
	struct batch_output *output;
	struct place place;
	struct choice choice;
	struct unknown_reason unknown;
	const struct aliases *aliases;
	const char *module_name; // NULL without a module
	struct buffer scratch;
};

static bool has_range(const struct reply *reply)
{
	return reply->choice.found && reply->choice.best->start != reply->choice.best->end;
}

static uint64_t symbol_offset(const struct reply *reply)
{
	return reply->choice.addr - reply->choice.best->start;
}

static void put_copy(const struct reply *reply, const char *text)
{
	if (reply->printer->format == ANSWER_JSON)
		buffer_put_json(&reply->output->text, text);
	else
		escape_printable(&reply->output->text, text);
}

static struct plain_string *recent_slot(const char *key)
{
	return &recent.strings[hash_u64((uintptr_t)key) % COUNT_OF(recent.strings)];
}

/* C++ names are long, so they are lent and not copied. */
static inline void put_plain(const struct reply *reply, const struct plain_string *string)
{
	bool is_json = reply->printer->format == ANSWER_JSON;
	if (is_json)
		buffer_put_u8(&reply->output->text, '"');
	batch_lend(reply->output, string->text, string->length);
	if (is_json)
		buffer_put_u8(&reply->output->text, '"');
}

static void put_and_remember(const struct reply *reply, struct plain_string string)
{
	if (!json_is_plain(string.text, string.length)) {
		put_copy(reply, string.text);
		return;
	}
	*recent_slot(string.key) = string;
	put_plain(reply, &string);
}

static void put_unnamed(const struct reply *reply)
{
	AUTO(free)
	char *made_up =
		text_format("[%s+%#" PRIx64 "]", reply->module_name ?: "unknown",
			    has_range(reply) ? reply->choice.best->start : reply->choice.addr);
	reply->output->text.failed |= !made_up;
	put_copy(reply, made_up ?: "");
}

static inline void put_function(const struct reply *reply, const struct symbol_frame *frame)
{
	const char *key = frame->linkage_name ?: frame->name;
	const struct plain_string *known = recent_slot(key);
	if (!key) {
		put_unnamed(reply);
	} else if (known->key == key && known->second_key == frame->name) {
		put_plain(reply, known);
	} else {
		const char *name = name_cache_frame(reply->printer->names, frame);
		put_and_remember(reply, (struct plain_string){.key = key,
							      .second_key = frame->name,
							      .text = name,
							      .length = strlen(name)});
	}
}

/* For a string that lives as long as its module, or NULL. */
static inline void put_lasting(const struct reply *reply, const char *text)
{
	const struct plain_string *known = recent_slot(text);
	if (!text)
		put_copy(reply, text);
	else if (known->key == text && known->text == text)
		put_plain(reply, known);
	else
		put_and_remember(reply, (struct plain_string){.key = text,
							      .second_key = text,
							      .text = text,
							      .length = strlen(text)});
}

static inline void put_file(struct reply *reply, const char *file)
{
	const struct path_rules *rules = reply->printer->target->settings->path_rules;
	if (rules)
		put_copy(reply, path_rules_apply(rules, file, &reply->scratch));
	else
		put_lasting(reply, file);
}

static void put_text_frame(struct reply *reply, const struct symbol_frame *frame,
			   struct buffer *out)
{
	put_function(reply, frame);
	if (!frame->line && reply->choice.best->frame_count == 1 && has_range(reply) &&
	    symbol_offset(reply)) {
		buffer_put_text(out, "+");
		buffer_put_hex(out, symbol_offset(reply));
	}
	if (frame->file && frame->line) {
		buffer_put_text(out, " at ");
		put_file(reply, frame->file);
		buffer_put_text(out, ":");
		buffer_put_decimal(out, frame->line);
	}
}

static void put_text(struct reply *reply, struct buffer *out)
{
	const struct symbol_answer *answer = reply->choice.best;
	buffer_put_hex(out, reply->place.addr);
	buffer_put_text(out, " ");
	if (reply->choice.found)
		put_text_frame(reply, &answer->frames[0], out);
	else
		buffer_put_text(out, "unknown");
	if (reply->place.mapping) {
		buffer_put_text(out, " in ");
		escape_printable(out, reply->module_name);
	}
	if (reply->unknown.reason) {
		buffer_put_text(out, " (");
		buffer_put_text(out, reply->unknown.reason);
		buffer_put_text(out, ")");
	}
	for (uint32_t i = 1; reply->choice.found && i < answer->frame_count; i++) {
		buffer_put_text(out, "\n  inlined in ");
		put_text_frame(reply, &answer->frames[i], out);
	}
	for (uint32_t i = 0; reply->aliases->folded && i < reply->aliases->count; i++) {
		buffer_put_text(out, "\n  shares its code with ");
		escape_printable(out, reply->aliases->names[i]);
	}
	buffer_put_text(out, "\n");
}

static void put_json_frame(struct reply *reply, const struct symbol_frame *frame,
			   struct buffer *out)
{
	buffer_put_text(out, "{\"function\": ");
	put_function(reply, frame);
	buffer_put_text(out, ", \"file\": ");
	put_file(reply, frame->file);
	buffer_put_text(out, ", \"line\": ");
	if (frame->line)
		buffer_put_decimal(out, frame->line);
	else
		buffer_put_text(out, "null");
	buffer_put_text(out, "}");
}

static void put_json_aliases(const struct reply *reply, struct buffer *out)
{
	const struct aliases *aliases = reply->aliases;
	for (uint32_t i = 0; i < aliases->count; i++) {
		buffer_put_text(out, i ? ", " : ", \"aliases\": [");
		put_lasting(reply, aliases->names[i]);
	}
	if (aliases->count)
		buffer_put_text(out, aliases->folded ? "], \"folded\": true" : "]");
}

/* All but the closing brace. */
static void put_json_members(struct reply *reply, struct buffer *out)
{
	const struct symbol_answer *answer = reply->choice.best;
	buffer_put_text(out, "{\"address\": \"");
	buffer_put_hex(out, reply->place.addr);
	buffer_put_text(out, "\", \"module\": ");
	put_lasting(reply, reply->module_name);
	if (has_range(reply)) {
		buffer_put_text(out, ", \"symbol_address\": \"");
		buffer_put_hex(out, reply->place.addr - symbol_offset(reply));
		buffer_put_text(out, "\", \"provider\": ");
	} else {
		buffer_put_text(out, ", \"symbol_address\": null, \"provider\": ");
	}
	put_lasting(reply, reply->choice.found ? answer->provider : NULL);
	buffer_put_text(out, ", \"frames\": [");
	for (uint32_t i = 0; reply->choice.found && i < answer->frame_count; i++) {
		if (i)
			buffer_put_text(out, ", ");
		put_json_frame(reply, &answer->frames[i], out);
	}
	buffer_put_text(out, "]");
	put_json_aliases(reply, out);
	if (reply->unknown.reason) {
		buffer_put_text(out, choice_has_name(&reply->choice) ? ", \"line_reason\": "
								     : ", \"reason\": ");
		put_lasting(reply, reply->unknown.reason);
	}
}

static const struct aliases *find_aliases(const struct reply *reply)
{
	static const struct aliases none;
	const struct symbol_answer *answer = reply->choice.best;
	if (!choice_has_name(&reply->choice) || answer->symbol_count < 2)
		return &none;
	const struct symbol_frame *outermost = choice_outermost(&reply->choice);
	const char *name = outermost->linkage_name ?: outermost->name;
	if (recent.aliased != answer->symbols || recent.aliased_name != name)
		aliases_list(answer, reply->printer->names, &recent.aliases);
	recent.aliased = answer->symbols;
	recent.aliased_name = name;
	return &recent.aliases;
}

static void look_up(struct reply *reply, uint64_t addr)
{
	const struct answer_printer *printer = reply->printer;
	target_locate(printer->target, addr, &reply->place);
	target_ask(printer->target, &reply->place, &reply->choice);
	reply->unknown = target_why_unknown(printer->target, &reply->place, &reply->choice);
	reply->module_name = reply->place.module ? text_base_name(reply->place.module->path) : NULL;
	reply->aliases = find_aliases(reply);
	if (log_enabled(LOG_ADDRESSES))
		log_at(LOG_ADDRESSES, "%#" PRIx64 " is %#" PRIx64 " in %s, answered by %s",
		       reply->place.addr, reply->place.module_addr,
		       reply->place.module ? reply->place.module->path : "no module",
		       reply->choice.leader ?: "no provider");
}

void answer_put(const struct answer_printer *printer, uint64_t addr, struct batch_output *output)
{
	struct buffer *out = &output->text;
	struct symbol_answer answer;
	struct reply reply = {.printer = printer,
			      .output = output,
			      .choice = {.lookup_flags = LOOKUP_ALIASES, .best = &answer}};
	struct answer_steps steps = {.names = printer->names};
	if (printer->explain)
		answer_steps_watch(&steps, &reply.choice);
	look_up(&reply, addr);

	bool is_json = printer->format == ANSWER_JSON;
	if (is_json)
		put_json_members(&reply, out);
	else
		put_text(&reply, out);
	if (printer->explain) {
		answer_steps_put(&steps, &reply.place, &reply.choice, reply.unknown, is_json, out);
		answer_steps_fini(&steps);
	}
	if (is_json)
		buffer_put_text(out, "}\n");
	out->failed |= reply.scratch.failed;
	buffer_fini(&reply.scratch);
}

void answer_put_bad_address(const struct answer_printer *printer, const char *input,
			    struct buffer *out)
{
	if (printer->format == ANSWER_JSON) {
		buffer_put_text(out, "{\"address\": ");
		buffer_put_json(out, input);
		buffer_put_text(out,
				", \"module\": null, \"symbol_address\": null, \"provider\": null, "
				"\"frames\": [], \"reason\": \"bad-address\"}\n");
	} else {
		escape_printable(out, input);
		buffer_put_text(out, " unknown (bad-address)\n");
	}
}
