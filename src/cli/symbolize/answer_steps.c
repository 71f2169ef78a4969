#include "cli/symbolize/answer_steps.h"

#include <inttypes.h>

#include "base/text/buffer_text.h"
#include "base/text/escape.h"
#include "base/text/text.h"

void answer_steps_fini(struct answer_steps *steps)
{
	vec_fini(&steps->steps);
	arena_fini(&steps->text);
}

PRINTF_LIKE(3, 4)
static void add_step(struct answer_steps *steps, const char *label, const char *format, ...)
{
	AUTO(free) char *text = TEXT_FORMAT_ARGUMENTS(format);
	struct step step = {label, text ? arena_strdup(&steps->text, text) : NULL};
	steps->failed |= !step.text || !vec_push(&steps->steps, step);
}

static void observe(void *context, const char *source, const struct symbol_answer *answer,
		    const char *verdict)
{
	struct answer_steps *steps = context;
	if (!answer) {
		add_step(steps, "provider", "%s: no answer", source);
		return;
	}
	const struct symbol_frame *outermost = &answer->frames[answer->frame_count - 1];
	char range[64] = "", line[32] = "";
	if (answer->start != answer->end)
		snprintf(range, sizeof(range), " [%#" PRIx64 ", %#" PRIx64 "%s)", answer->start,
			 answer->end, answer->flags & SYMBOL_UNSIZED ? " inferred" : "");
	if (answer->frames[0].line)
		snprintf(line, sizeof(line), ", line %u", answer->frames[0].line);
	add_step(steps, "provider", "%s: %s%s%s; %s", source,
		 name_cache_frame(steps->names, outermost) ?: "no name", range, line, verdict);
	for (uint32_t i = 0; answer->symbol_count > 1 && i < answer->symbol_count; i++)
		add_step(steps, "symbol", "%s", answer->symbols[i].name);
	if (text_starts_with(verdict, VERDICT_LEADS))
		steps->winning_verdict = verdict + strlen(VERDICT_LEADS);
}

void answer_steps_watch(struct answer_steps *steps, struct choice *choice)
{
	choice->observer = observe;
	choice->observer_context = steps;
}

static void add_place(struct answer_steps *steps, const struct place *place)
{
	const struct target_module *module = place->module;
	if (place->mapping)
		add_step(steps, "mapping",
			 "[%#" PRIx64 ", %#" PRIx64 ") of %s, load bias %#" PRIx64,
			 place->mapping->start, place->mapping->end, module->path,
			 place->mapping->bias);
	else if (module)
		add_step(steps, "mapping", "none: the address is a link address of %s",
			 module->path);
	else
		add_step(steps, "mapping", "none holds the address");
	if (!module)
		return;
	if (module->module) {
		const struct elf_image *image = module_image(module->module);
		char id[BUILD_ID_TEXT_SIZE];
		add_step(steps, "module", "%s, build id %s", image->path,
			 image->build_id.size ? build_id_format(image->build_id, id) : "none");
		uint64_t file_offset;
		if (elf_image_addr_to_offset(image, place->module_addr, &file_offset))
			add_step(steps, "file offset", "%#" PRIx64 ", link address %#" PRIx64,
				 file_offset, place->module_addr);
		else
			add_step(steps, "file offset", "none for link address %#" PRIx64,
				 place->module_addr);
		if (debug_file_has_dwarf(image))
			add_step(steps, "file tried", "%s: holds its own DWARF", image->path);
	}
	vec_each(tried, &module->tried)
		add_step(steps, "file tried", "%s: %s", tried->path, tried->outcome);
}

static void add_outcome(struct answer_steps *steps, const struct choice *choice,
			struct unknown_reason unknown)
{
	if (choice->found)
		add_step(steps, "winner", "%s: %s", choice->leader, steps->winning_verdict);
	if (unknown.reason)
		add_step(steps, "reason", "%s: it %s", unknown.reason, unknown.detail);
	if (unknown.cause)
		add_step(steps, "cause", "%s", unknown.cause);
	if (unknown.advice)
		add_step(steps, "fix", "%s", unknown.advice);
}

static void put_steps(const struct answer_steps *steps, bool as_json, bool *any, struct buffer *out)
{
	enum { LABEL_WIDTH = 13 };
	out->failed |= steps->failed;
	vec_each(step, &steps->steps) {
		if (as_json) {
			buffer_put_text(out, *any ? ", {\"step\": " : "{\"step\": ");
			buffer_put_json(out, step->label);
			buffer_put_text(out, ", \"text\": ");
			buffer_put_json(out, step->text);
			buffer_put_text(out, "}");
		} else {
			char label[32];
			snprintf(label, sizeof(label), "    %-*s", LABEL_WIDTH, step->label);
			buffer_put_text(out, label);
			escape_printable(out, step->text);
			buffer_put_text(out, "\n");
		}
		*any = true;
	}
}

void answer_steps_put(struct answer_steps *steps, const struct place *place,
		      const struct choice *choice, struct unknown_reason unknown, bool as_json,
		      struct buffer *out)
{
	// Files are tried while providers are asked, but read better before them.
	SCOPED(answer_steps_fini) struct answer_steps before = {0};
	add_place(&before, place);
	add_outcome(steps, choice, unknown);

	bool any = false;
	buffer_put_text(out, as_json ? ", \"explain\": [" : "");
	put_steps(&before, as_json, &any, out);
	put_steps(steps, as_json, &any, out);
	buffer_put_text(out, as_json ? "]" : "");
}
