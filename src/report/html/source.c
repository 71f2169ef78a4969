#include "report/html/source.h"

#include "analysis/annotate/source.h"
#include "base/containers/sort.h"

/* As in viewer/src/source.js. */
enum { LINES_AROUND = 6, LONGEST_HEAD = 60 };

/* The hottest files come first, and no further one is begun once this much is quoted, or read. */
enum { TEXT_BUDGET = 2 << 20, READING_BUDGET = 512 << 20, LONGEST_LINE = 400 };

struct file_site {
	uint64_t file;
	const struct html_site *site;
};

struct file {
	uint64_t key; // the hottest has the least
	const struct file_site *sites;
	uint32_t count;
};

struct source_writer {
	struct html_page *page;
	const struct html_forest *forest;
	struct json *json;
	size_t quoted, read;
};

static void mark_lines(const struct html_forest *forest, const struct html_site *site, bool *wanted,
		       uint32_t count)
{
	const struct html_function *function = &forest->functions.items[site->function];
	int64_t first = (int64_t)site->line - LINES_AROUND,
		last = (int64_t)site->line + LINES_AROUND;
	if (function->file == site->file && function->line &&
	    site->line - function->line < LONGEST_HEAD)
		first = MIN(first, function->line - 1LL);
	for (int64_t line = MAX(first, 1); line <= MIN(last, count); line++)
		wanted[line] = true;
}

static void write_line(struct source_writer *writer, const char *line)
{
	char text[LONGEST_LINE + sizeof("...")];
	bool is_long = strnlen(line, LONGEST_LINE + 1) > LONGEST_LINE;
	writer->quoted +=
		snprintf(text, sizeof(text), "%.*s%s", LONGEST_LINE, line, is_long ? "..." : "");
	json_string(writer->json, NULL, text);
}

static struct error *write_excerpts(struct source_writer *writer, const struct file *file,
				    const struct source *source)
{
	uint32_t count = source->lines.count;
	AUTO(free) bool *wanted = calloc(count + 2ULL, sizeof(*wanted));
	if (!wanted)
		return error_no_memory();
	for (uint32_t i = 0; i < file->count; i++)
		mark_lines(writer->forest, file->sites[i].site, wanted, count);
	struct json *json = writer->json;
	for (uint32_t line = 1; line <= count; line++) {
		if (!wanted[line])
			continue;
		json_begin_object(json, NULL);
		json_unsigned(json, "first", line);
		json_begin_array(json, "lines");
		for (; wanted[line]; line++)
			write_line(writer, source->lines.items[line - 1]);
		json_end_array(json);
		json_end_object(json);
	}
	return NULL;
}

static struct error *read_file(struct source_writer *writer, const struct html_site *site,
			       struct source *source)
{
	if (writer->quoted > TEXT_BUDGET || writer->read > READING_BUDGET)
		return error_new(ERROR_LIMIT, "it was left out to keep the page small");
	const struct loaded *run = writer->page->runs.items[site->run];
	return source_read(loaded_view(run)->profile, site->row,
			   interner_text(&writer->forest->files, site->file),
			   loaded_symbol_settings(run), source);
}

static struct error *write_file(struct source_writer *writer, const struct file *file)
{
	const struct html_site *site = file->sites[0].site;
	SCOPED(source_fini) struct source source = {0};
	AUTO(error_free) struct error *unread = read_file(writer, site, &source);
	if (unread && unread->code == ERROR_NO_MEMORY)
		return TAKE(unread);
	writer->read += source.text.size;
	struct json *json = writer->json;
	json_begin_object(json, NULL);
	json_unsigned(json, "file", site->file);
	json_string(json, "absence", unread ? unread->message : NULL);
	json_bool(json, "may_have_moved", unread && unread->code == ERROR_SYSTEM);
	json_string(json, "warning", unread ? NULL : source_warning(&source));
	json_begin_array(json, "excerpts");
	if (!unread)
		TRY(write_excerpts(writer, file, &source));
	json_end_array(json);
	json_end_object(json);
	if (!unread && !vec_push(&writer->page->source_paths, TAKE(source.path)))
		return error_no_memory();
	return NULL;
}

static int compare_paths(const void *left, const void *right)
{
	return strcmp(*(char *const *)left, *(char *const *)right);
}

struct error *html_source_write(struct html_page *page, const struct html_forest *forest,
				struct json *json)
{
	SCOPED(vec_fini) VEC(struct file_site) sites = {0};
	vec_each(site, &forest->sites)
		if (site->file && site->line && site->run >= page->base_runs &&
		    !vec_push(&sites, (struct file_site){site->file, site}))
			return error_no_memory();
	if (!sort_by_key(sites.items, sites.count, sizeof(*sites.items)))
		return error_no_memory();

	SCOPED(vec_fini) VEC(struct file) files = {0};
	vec_each(each, &sites) {
		bool is_new = each == sites.items || each[-1].file != each->file;
		if (is_new && !vec_push(&files, (struct file){.key = UINT64_MAX, .sites = each}))
			return error_no_memory();
		struct file *file = vec_last(&files);
		file->key = MIN(file->key, ~each->site->weight);
		file->count++;
	}
	if (!sort_by_key(files.items, files.count, sizeof(*files.items)))
		return error_no_memory();

	struct source_writer writer = {.page = page, .forest = forest, .json = json};
	json_begin_array(json, "sources");
	vec_each(file, &files)
		TRY(write_file(&writer, file));
	json_end_array(json);
	vec_sort(&page->source_paths, compare_paths);
	return NULL;
}
