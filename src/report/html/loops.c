#include "report/html/loops.h"

#include "base/text/text.h"
#include "report/loop_text.h"

struct error *html_loops_write(const struct view *view, struct json *json)
{
	SCOPED(groups_fini) struct groups functions = {0};
	SCOPED(loops_fini) struct loops loops = {0};
	TRY(groups_init(&functions, view->profile, GROUP_BY_FUNCTION));
	TRY(loops_init(&loops, view, &functions));
	uint64_t whole = 0;
	vec_each(total, &view->profile->totals)
		whole += total->weight;
	json_begin_array(json, "loops");
	vec_each(loop, &loops.list) {
		if (!loop->line || !loop->file || !loop->total.weight)
			continue;
		json_begin_object(json, NULL);
		json_string(json, "name", functions.list.items[loop->function].name);
		json_string(json, "file", text_base_name(loop->file));
		json_unsigned(json, "first", loop->line);
		json_unsigned(json, "last", loop->end_line);
		json_string(json, "mark", loop_mark(loop, whole).text);
		json_end_object(json);
	}
	json_end_array(json);
	return NULL;
}
