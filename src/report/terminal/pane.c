#include "report/terminal/pane.h"

#include "base/io/buffer_stream.h"
#include "base/log.h"
#include "base/text/text.h"

enum { LEAST_TEXT_WIDTH = 40 };

bool scroller_move(struct scroller *scroller, int key, uint32_t count, int height)
{
	int64_t at = scroller->at, page = MAX(height - 1, 1);
	switch (key) {
	case PRESS_UP:
	case PRESS_DOWN:
		at += key == PRESS_UP ? -1 : 1;
		break;
	case PRESS_PAGE_UP:
	case PRESS_PAGE_DOWN:
		page = key == PRESS_PAGE_UP ? -page : page;
		at += page;
		scroller->top = MAX(scroller->top + page, 0);
		break;
	case PRESS_HOME:
	case PRESS_END:
		at = key == PRESS_HOME ? 0 : count;
		break;
	default:
		return false;
	}
	scroller->at = MAX(MIN(at, count - 1LL), 0);
	return true;
}

void scroller_keep_in_view(struct scroller *scroller, uint32_t count, int height)
{
	int64_t rows = MAX(height, 1), at = MAX(MIN(scroller->at, count - 1LL), 0);
	int64_t top = MAX(MIN(MIN(scroller->top, at), count - rows), at - rows + 1);
	*scroller = (struct scroller){.at = at, .top = MAX(top, 0)};
}

struct error *scroller_find(struct scroller *scroller, uint32_t count, int step,
			    bool (*matches)(const void *context, uint32_t index),
			    const void *context)
{
	uint32_t all = 0, before = 0;
	for (uint32_t i = 0; i < count; i++) {
		bool is_match = matches(context, i);
		all += is_match;
		before += is_match && i < scroller->at + (step > 0);
	}
	if (!all)
		return error_new(ERROR_NOT_FOUND, "nothing here matches");
	uint32_t wanted = (before + all - (step < 0)) % all;
	log_at(LOG_NOTICE, "match %u of %u; n and N go to the next and the last", wanted + 1, all);
	for (scroller->at = 0; !matches(context, scroller->at) || wanted--;)
		scroller->at++;
	return NULL;
}

struct error *toned_text_fill(struct toned_text *text, unsigned width, text_writer *write,
			      void *context)
{
	toned_text_fini(text);
	FILE *stream = buffer_open_stream(&text->bytes);
	if (!stream)
		return error_no_memory();
	struct text_style style = {.width = width ? MAX(width, LEAST_TEXT_WIDTH) : 0,
				   .has_colour = true};
	struct error *err = write(context, stream, style);
	fclose(stream);
	TRY(err);
	char *rest = (char *)buffer_text(&text->bytes);
	if (!rest)
		return error_no_memory();
	while (rest && *rest)
		if (!vec_push(&text->lines, strsep(&rest, "\n")))
			return error_no_memory();
	return NULL;
}

void toned_text_fini(struct toned_text *text)
{
	buffer_fini(&text->bytes);
	vec_fini(&text->lines);
	*text = (struct toned_text){0};
}

void pane_describe(struct pane_host *host, const char *prefix, const struct group *group)
{
	bool has_module =
		group->module && group->kind == GROUP_REAL && group->module != group->name;
	snprintf(host->detail, sizeof(host->detail), "%s%s%s%s%s%s%s", prefix, group->name,
		 group->file ? "  " : "", group->file ? text_base_name(group->file) : "",
		 group->file && group->line ? figure_format(":%u", group->line).text : "",
		 has_module ? "  " : "", has_module ? group->module : "");
}
