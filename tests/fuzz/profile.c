/* A profile's file, through merging, every view and every export.
 *
 * Checksums and compression would stop each mutation, so the input is a byte that chooses the
 * filters and then bare chunks: a byte for the kind, two for the size, and the content. A kind with
 * RAW set puts the bytes into the file as they are, and one with PACKED has them taken for zstd. */
#include <assert.h>
#include <sched.h>
#include <sys/mman.h>

#include "analysis/calls/flat.h"
#include "base/io/cursor.h"
#include "base/io/file.h"
#include "base/text/text.h"
#include "entry.h"
#include "events/count_rows.h"
#include "export/callgrind.h"
#include "export/dot.h"
#include "export/firefox.h"
#include "export/folded.h"
#include "export/gprof.h"
#include "export/oprofile.h"
#include "export/perf_script.h"
#include "export/pprof.h"
#include "export/speedscope.h"
#include "load/merger.h"
#include "perfsuite/export.h"
#include "profile/chunk.h"
#include "report/annotate.h"
#include "report/comparison.h"
#include "report/counts.h"
#include "report/html/page.h"
#include "report/report.h"

enum { KIND_MASK = 0x1f, PACKED = 0x40, RAW = 0x80, PACKED_CONTENT_SIZE = 256 };
enum { FOLD = 1, NO_INLINES = 2, HIDE = 4, FOCUS = 8, TIME = 16, REGION = 32, TWICE = 64 };

static void put_chunk(struct buffer *file, uint8_t kind, struct bytes content)
{
	size_t start = file->size;
	buffer_put_text(file, "SNDC");
	buffer_put_le(file, kind & KIND_MASK, 2);
	buffer_put_le(file, kind & PACKED ? CHUNK_COMPRESSED : 0, 2);
	buffer_put_le(file, content.size, 4);
	buffer_put_le(file, kind & PACKED ? PACKED_CONTENT_SIZE : content.size, 4);
	buffer_put_le(file, hash_bytes(content.data, content.size), 4);
	assert(!file->failed);
	buffer_put_le(file, hash_bytes(file->data + start, file->size - start), 4);
	buffer_put(file, content.data, content.size);
}

static struct error *write_file(struct cursor input, int fd)
{
	SCOPED(buffer_fini) struct buffer file = {0};
	buffer_put(&file, PROFILE_MAGIC, PROFILE_MAGIC_SIZE);
	buffer_put_le(&file, PROFILE_VERSION, sizeof(uint32_t));
	while (cursor_left(&input)) {
		uint8_t kind = cursor_u8(&input);
		size_t size = cursor_le16(&input);
		struct bytes content = cursor_bytes(&input, MIN(size, cursor_left(&input)));
		if (kind & RAW)
			buffer_put(&file, content.data, content.size);
		else
			put_chunk(&file, kind, content);
	}
	return file_write_all(fd, "input", buffer_bytes(&file));
}

/* A stream for text, which stops the fuzzer at any character that a terminal would act on. */
struct screen {
	FILE *stream;
	char *text;
	size_t size;
};

static bool is_layout(uint32_t character)
{
	return character == '\n' || character == '\t' || character == '\f';
}

static void screen_fini(struct screen *screen)
{
	fclose(screen->stream);
	for (const char *at = screen->text; at < screen->text + screen->size;) {
		uint32_t character = (uint8_t)*at;
		size_t length = character < 0x80 ? 1 : text_decode_utf8(at, &character);
		assert(length && (!text_is_control(character) || is_layout(character)));
		at += length;
	}
	free(screen->text);
}

static void check_sums(const struct view *view, enum group_by by)
{
	SCOPED(flat_fini) struct flat flat = {0};
	AUTO(error_free) struct error *err = flat_init(&flat, view, by);
	struct cost left = {0};
	vec_each(total, &view->profile->totals)
		cost_add(&left, cost_of(total));
	vec_each(row, &flat.rows)
		cost_subtract(&left, row->self);
	assert(err || cost_is_zero(left));
}

static struct error *write_counts(const struct profile *profile, uint32_t dice, FILE *stream)
{
	SCOPED(metric_table_fini) struct metric_table metrics = {0};
	TRY(metric_table_add_built_in(&metrics));
	TRY(count_rows_read_metrics(profile, &metrics));
	struct counts_options options = {.by = dice % 4,
					 .format = dice / 4 % 3,
					 .filter = &(struct filter){0},
					 .metrics = &metrics};
	return counts_write(profile, &options, stream, stream);
}

static struct error *write_comparison(const struct view *view, uint32_t dice, FILE *stream)
{
	SCOPED(comparison_fini)
	struct comparison comparison = {.diff = {.by = dice % (GROUP_BY_RANK + 1)}};
	for (uint32_t run = 0; run < 2 + dice % 2; run++)
		TRY(comparison_add_run(&comparison, run > 0, view, "input"));
	diff_finish(&comparison.diff);
	return comparison_write(&comparison, &(struct comparison_options){.format = dice % 3},
				stream, stream);
}

static void write_views(const struct loaded *loaded, uint32_t dice, FILE *stream)
{
	const struct view *view = loaded_view(loaded);
	enum group_by by = dice % (GROUP_BY_RANK + 1);
	struct report_options report = {
		.shape = group_by_is_code(by) ? dice / 7 % 4 : REPORT_FLAT,
		.by = by,
		.format = dice % 3,
		.across = dice / 28 % 2,
		.limit = dice / 56 % 2 * 5,
		.lists_unsampled = by >= GROUP_BY_MODULE,
		.style.width = 40,
	};
	check_sums(view, by);
	error_free(report_write(view, &report, stream, stream));
	report.shape = REPORT_LOOPS;
	report.by = GROUP_BY_FUNCTION;
	error_free(report_write(view, &report, stream, stream));
	error_free(write_comparison(view, dice, stream));
	struct annotate_options listing = {.disassembles = dice % 2,
					   .shows_all = dice % 5 == 0,
					   .symbols = loaded_symbol_settings(loaded)};
	error_free(annotate_write(view, "solve", &listing, stream));
	if (view->profile->counts.count)
		error_free(write_counts(view->profile, dice, stream));
}

static struct error *write_dot(const struct view *view, FILE *stream)
{
	return dot_write(view, 0, stream);
}

static struct error *write_export(struct html_page *page, uint32_t dice, FILE *text, FILE *binary)
{
	static struct error *(*const of_totals[])(const struct view *, FILE *) = {
		folded_write,	callgrind_write,  gprof_write,
		oprofile_write, perfsuite_export, write_dot};
	static struct error *(*const of_samples[])(struct loaded *, FILE *) = {
		speedscope_write, firefox_write, perf_script_write};
	struct loaded *loaded = page->runs.items[0];
	uint32_t which = dice % (COUNT_OF(of_totals) + COUNT_OF(of_samples) + 2);
	if (which < COUNT_OF(of_totals))
		return of_totals[which](loaded_view(loaded), text);
	which -= COUNT_OF(of_totals);
	if (which < COUNT_OF(of_samples))
		return of_samples[which](loaded, text);
	return which % 2 ? pprof_write(loaded_view(loaded), binary) : html_page_write(page, binary);
}

static struct error *view_file(char *path, uint8_t choices, uint32_t dice, FILE *binary)
{
	const char *patterns[] = {"a", "solve"};
	struct filter filter = {
		.time = choices & TIME ? "0.002-0.01" : NULL,
		.region = choices & REGION ? "step" : NULL,
		.hide = {.items = &patterns[0], .count = !!(choices & HIDE)},
		.focus = {.items = &patterns[1], .count = !!(choices & FOCUS)},
		.no_inlines = choices & NO_INLINES,
		.fold_recursion = choices & FOLD,
		.may_match_nothing = true,
	};
	char *operands[] = {path, path};
	struct load_request request = {.operands = operands,
				       .operand_count = choices & TWICE ? 2 : 1,
				       .filter = &filter,
				       .timeline = true};
	SCOPED(html_page_fini) struct html_page page = {.has_source = true};
	if (!vec_push(&page.runs, NULL))
		return error_no_memory();
	TRY(load_profiles(&request, &page.runs.items[0]));
	SCOPED(screen_fini) struct screen screen = {0};
	screen.stream = open_memstream(&screen.text, &screen.size);
	write_views(page.runs.items[0], dice, screen.stream);
	return write_export(&page, dice, screen.stream, binary);
}

static struct error *merge_file(const char *path, bool keeps_timeline, int fd)
{
	struct input inputs[] = {{.path = path}, {.path = path}};
	struct error *err = merger_write(inputs, COUNT_OF(inputs), keeps_timeline, fd, "output");
	for (size_t i = 0; i < COUNT_OF(inputs); i++)
		input_close(&inputs[i]);
	return err;
}

/* Starting threads would take most of the time, and on one CPU there are none. */
static void keep_to_this_cpu(void)
{
	cpu_set_t cpus;
	CPU_ZERO(&cpus);
	CPU_SET(sched_getcpu(), &cpus);
	sched_setaffinity(0, sizeof(cpus), &cpus);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static FILE *sink;
	if (!sink) {
		keep_to_this_cpu();
		sink = fopen("/dev/null", "we");
	}
	struct cursor input = cursor_over((struct bytes){data, size});
	uint8_t choices = cursor_u8(&input);
	// Each input takes another way through the views, and always the same.
	uint32_t dice = hash_bytes(data, size);
	AUTO(close) int fd = memfd_create("profile", MFD_CLOEXEC);
	char path[32];
	snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
	AUTO(error_free) struct error *unwritten = write_file(input, fd);
	assert(sink && !unwritten);
	error_free(view_file(path, choices, dice, sink));
	if (dice % 4 == 0)
		error_free(merge_file(path, dice % 8, fileno(sink)));
	return 0;
}
