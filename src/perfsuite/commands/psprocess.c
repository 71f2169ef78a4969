#include <dirent.h>
#include <errno.h>
#include <glob.h>
#include <sys/stat.h>

#include "base/io/file.h"
#include "base/log.h"
#include "base/text/text.h"
#include "cli/framework/result_file.h"
#include "cli/options/view_options.h"
#include "perfsuite/commands/front.h"
#include "perfsuite/import.h"
#include "perfsuite/read.h"
#include "perfsuite/text.h"
#include "perfsuite/write.h"
#include "perfsuite/xml/tree.h"
#include "profile/reader.h"
#include "report/html/page.h"
#include "report/text/style.h"

enum { WIDEST_INDENT = 16 };

struct settings {
	bool maps_to_xml, combines, writes_page;
	const char *output, *executable, *metrics;
	text_list patterns;
	struct ps_text_options text;
};

#define FIELD(name) offsetof(struct settings, name)

static const struct option_spec option_specs[] = {
	{"xml", 'x', OPTION_FLAG, FIELD(maps_to_xml), .help = "write XML, with profiles mapped"},
	{"combine", 'c', OPTION_FLAG, FIELD(combines),
	 .help = "write the reports as one XML document"},
	{"html", 0, OPTION_FLAG, FIELD(writes_page),
	 .help = "write the profiles as the page of 'sonde view'"},
	{"executable", 'e', OPTION_TEXT, FIELD(executable), "FILE",
	 .help = "the program to map against"},
	{"metrics", 'm', OPTION_TEXT, FIELD(metrics), "FILE",
	 .help = "more metrics, in psmetrics XML"},
	{"output", 'o', OPTION_TEXT, FIELD(output), "FILE",
	 .help = "where to write (standard output)"},
	{"brief", 'b', OPTION_FLAG, FIELD(text.is_brief), .help = "leave out the machine"},
	{"threshold", 't', OPTION_NUMBER, FIELD(text.least_percent), "PERCENT",
	 "hide a profile's rows below this", .most = 100},
	{"glob", 0, OPTION_LIST, FIELD(patterns), "PATTERN", .help = "also the files that match"},
	{0},
};

static const struct refusal refusals[] = {
	{"--extract",
	 "'sonde report --rank N FILE' shows one process, and 'sonde export -f perfsuite --rank N FILE' writes it"},
	{0},
};

struct job {
	const struct settings *settings;
	unsigned indent;
	struct ps_document document;
	struct ps_metrics metrics;
};

static void job_fini(struct job *job)
{
	ps_document_fini(&job->document);
	ps_metrics_fini(&job->metrics);
}

static struct error *read_input(const struct job *job, const char *path, struct buffer *out)
{
	if (job->settings->output && file_is_same(path, job->settings->output))
		return error_new(ERROR_OTHER, "%s is both input and output; give -o another name",
				 path);
	return file_read(path, XML_MAX_FILE, out);
}

static struct error *read_report(struct job *job, const char *path)
{
	SCOPED(buffer_fini) struct buffer file = {0};
	TRY(read_input(job, path, &file));
	if (file.size && profile_file_is(buffer_bytes(&file)))
		return error_new(ERROR_UNSUPPORTED,
				 "%s is not XML; name the .xml beside it, or use 'sonde report'",
				 path);
	return ps_document_read(&job->document, buffer_bytes(&file), path);
}

static int is_xml(const struct dirent *entry)
{
	return text_ends_with(entry->d_name, ".xml");
}

/* A file, or a folder of them. */
static struct error *read_operand(struct job *job, const char *operand)
{
	AUTO(free) struct dirent **entries = NULL;
	int count = scandir(operand, &entries, is_xml, versionsort);
	if (count < 0)
		return errno == ENOTDIR ? read_report(job, operand)
					: error_system(errno, "%s", operand);
	struct error *err =
		count ? NULL
		      : error_new(ERROR_NOT_FOUND, "%s: the folder holds no .xml file", operand);
	for (int i = 0; i < count; i++) {
		AUTO(free) char *path = text_format("%s/%s", operand, entries[i]->d_name);
		if (!err)
			err = path ? read_report(job, path) : error_no_memory();
		free(entries[i]);
	}
	return err;
}

static struct error *read_matching(struct job *job, const char *pattern)
{
	SCOPED(globfree) glob_t found = {0};
	int failure = glob(pattern, 0, NULL, &found);
	if (failure == GLOB_NOSPACE)
		return error_no_memory();
	if (failure)
		return error_new(ERROR_NOT_FOUND, "no file matches '%s'", pattern);
	for (size_t i = 0; i < found.gl_pathc; i++)
		TRY(read_report(job, found.gl_pathv[i]));
	return NULL;
}

static struct error *read_metrics(struct job *job, const char *path)
{
	SCOPED(buffer_fini) struct buffer file = {0};
	TRY(read_input(job, path, &file));
	return ps_metrics_read(&job->metrics, buffer_bytes(&file), path);
}

static struct error *read_indent(unsigned *out)
{
	const char *text = getenv("PSPROCESS_XML_INDENT") ?: "";
	char *end;
	unsigned long indent = strtoul(text, &end, 10);
	if (*end || indent > WIDEST_INDENT)
		return error_new(ERROR_USAGE, "PSPROCESS_XML_INDENT takes 0 to %d, not '%s'",
				 WIDEST_INDENT, text);
	*out = *text ? indent : PS_USUAL_INDENT;
	return NULL;
}

static struct error *read_mapper(enum mapper *out)
{
	const char *name = getenv("PSPROCESS_MAPPER") ?: "";
	if (strcasecmp(name, "addr2line") == 0)
		*out = MAPPER_ADDR2LINE;
	else if (*name && strcasecmp(name, "bfd") != 0 && strcasecmp(name, "binutils") != 0 &&
		 strcasecmp(name, "builtin") != 0)
		return error_new(ERROR_USAGE, "PSPROCESS_MAPPER is addr2line or builtin, not '%s'",
				 name);
	return NULL;
}

static struct error *map(struct job *job)
{
	const char *executable = job->settings->executable;
	struct symbol_options options = {0};
	TRY(read_mapper(&options.mapper));
	SCOPED(symbol_sources_fini) struct symbol_sources sources = {0};
	TRY(symbol_options_load(&options, NULL, 0, &sources));
	if (executable) {
		AUTO(elf_image_free) struct elf_image *image = NULL;
		TRY(elf_image_open(executable, &image));
		// Beside a .sonde file it can add to the names, if it is the same build and has
		// any.
		error_free(symbol_sources_add(&sources, SETTING_DEBUG_FILE, executable));
	}
	return ps_document_map(&job->document, executable, &sources.settings);
}

static struct error *check_one_kind(const struct ps_document *document)
{
	const struct ps_report *first = document->reports.items;
	vec_each(report, &document->reports)
		if ((report->kind == PS_MAPPED) != (first->kind == PS_MAPPED))
			return error_new(
				ERROR_OTHER,
				"%s and %s cannot share a document: only one is a mapped profile",
				first->source, report->source);
	return NULL;
}

static bool writes_xml(const struct settings *settings)
{
	return settings->maps_to_xml || settings->combines;
}

static struct error *write_reports(void *context, FILE *stream)
{
	const struct job *job = context;
	const struct ps_document *document = &job->document;
	if (writes_xml(job->settings)) {
		ps_write_xml(document->reports.items, document->reports.count,
			     job->settings->combines, job->indent, stream);
		return NULL;
	}
	struct ps_text_options options = job->settings->text;
	options.metrics = &job->metrics;
	vec_each(report, &document->reports) {
		fputs(report == document->reports.items ? "" : "\n\n", stream);
		TRY(ps_write_text(report, &options, stream));
	}
	return NULL;
}

static struct error *check_page_options(const struct settings *settings)
{
	if (writes_xml(settings))
		return error_new(ERROR_USAGE, "choose either --html or XML (-x, -c)");
	if (settings->executable)
		return error_new(ERROR_USAGE,
				 "--html does not map against -e; give it the output of -x -e");
	if (result_file_is_stdout(settings->output) && isatty(STDOUT_FILENO))
		return error_new(ERROR_USAGE, "name a file for the page, as in -o profile.html");
	return NULL;
}

static struct error *fill_page(void *page, FILE *stream)
{
	return html_page_write(page, stream);
}

/* The page is of the files as every view reads them, and so adds them up. */
static struct error *write_page(const struct job *job)
{
	SCOPED(vec_fini) text_list paths = {0};
	vec_each(report, &job->document.reports) {
		if (report->kind == PS_COUNTS)
			return error_new(
				ERROR_UNSUPPORTED,
				"%s holds counts, and the page shows profiles; leave out --html",
				report->source);
		if ((!paths.count || !text_equal(*vec_last(&paths), report->source)) &&
		    !vec_push(&paths, report->source))
			return error_no_memory();
	}
	struct view_settings view = {.filter.folds_unnamed = true};
	TRY(read_mapper(&view.symbols.mapper));
	SCOPED(html_page_fini) struct html_page page = {.has_source = true};
	if (!vec_push(&page.runs, NULL))
		return error_no_memory();
	TRY(view_load(&view, (char *const *)paths.items, paths.count, true, vec_last(&page.runs)));
	TRY(result_file_write(job->settings->output, fill_page, &page));
	if (page.source_paths.count)
		log_at(LOG_NOTICE,
		       "the page holds parts of %u source file%s; 'sonde view --no-source' omits them",
		       page.source_paths.count, plural(page.source_paths.count));
	return NULL;
}

static struct error *run(struct invocation *invocation)
{
	const struct settings *settings = invocation->settings;
	front_apply_debug_level();
	SCOPED(job_fini) struct job job = {.settings = settings};
	TRY(read_indent(&job.indent));
	TRY(result_file_check(settings->output));
	if (settings->writes_page)
		TRY(check_page_options(settings));
	for (int i = 0; i < invocation->operand_count; i++)
		TRY(read_operand(&job, invocation->operands[i]));
	vec_each(pattern, &settings->patterns)
		TRY(read_matching(&job, *pattern));
	if (!job.document.reports.count)
		return error_new(ERROR_USAGE, "name one of the XML files that psrun wrote");
	if (settings->writes_page)
		return write_page(&job);
	if (settings->metrics)
		TRY(read_metrics(&job, settings->metrics));
	if (settings->maps_to_xml || !settings->combines)
		TRY(map(&job));
	if (writes_xml(settings))
		TRY(check_one_kind(&job.document));
	return result_file_write(settings->output, write_reports, &job);
}

static const struct command command = {
	.name = "psprocess",
	.summary = "Report on the XML files of psrun and libpshwpc, as PerfSuite's psprocess did",
	.usage = "[OPTION...] (FILE | FOLDER)...",
	.details =
		"A profile's names come from the .sonde file beside it, or else from the\n"
		"binaries. PSPROCESS_MAPPER=addr2line asks binutils for them, and\n"
		"PSPROCESS_XML_INDENT sets the indent. 'sonde report FILE...' adds profiles up.\n\n"
		"Examples:\n"
		"  psprocess solver.4242.node1.xml\n"
		"  psprocess -x -o mapped.xml solver.*.xml\n"
		"  psprocess --html -o solver.html solver.*.xml\n",
	.groups = (const struct option_group[]){{"Options", option_specs, 0}, {0}},
	.settings_size = sizeof(struct settings),
	.is_program = true,
	.run = run,
};

int main(int argc, char **argv)
{
	return front_main(&command, refusals, argc, argv);
}
