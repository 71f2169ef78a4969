/* A profile's file, through to its reports. Checksums would stop every mutation, so the input is a
 * list of chunks without them: a byte for the kind, one for the size, and the content. */
#include "analysis/selection.h"
#include "base/cursor.h"
#include "profile/chunk.h"
#include "profile/merge.h"
#include "profile/packer.h"
#include "profile/reader.h"
#include "report/report.h"

static struct error *frame_chunks(struct cursor input, struct profile_packer *file)
{
	buffer_put(&file->chunks, PROFILE_MAGIC, PROFILE_MAGIC_SIZE);
	buffer_put_le(&file->chunks, PROFILE_VERSION, sizeof(uint32_t));
	while (cursor_left(&input)) {
		enum table_id kind = cursor_u8(&input) % TABLE_END;
		struct bytes content = cursor_bytes(&input, cursor_u8(&input));
		buffer_put(&file->content, content.data, content.size);
		TRY(profile_packer_end_chunk(file, kind));
	}
	return NULL;
}

static struct error *add_samples(void *profile, struct profile_sample *samples, size_t count)
{
	return profile_add_samples(profile, samples, count);
}

static struct error *write_reports(struct profile *profile, bool folds_recursion, FILE *sink)
{
	struct view view = {profile, "input"};
	SCOPED(selection_fini) struct selection selection = {0};
	TRY(selection_init(&selection, &(struct filter){.fold_recursion = folds_recursion}, &view));
	for (enum group_by by = 0; by <= GROUP_BY_RANK; by++) {
		struct report_options options = {
			.shape = group_by_is_code(by) ? (by + profile->stacks.count) % 4
						      : REPORT_FLAT,
			.by = by,
			.format = (by + profile->frames.count) % 3,
			.across = by % 2,
			.style.width = 40,
		};
		TRY(report_write(&view, &options, sink, sink));
	}
	return NULL;
}

static struct error *read_and_report(struct bytes input, FILE *sink)
{
	SCOPED(profile_packer_fini) struct profile_packer file = {0};
	TRY(frame_chunks(cursor_over(input), &file));
	AUTO(profile_free) struct profile *profile = NULL;
	AUTO(profile_reader_free) struct profile_reader *reader = NULL;
	TRY(profile_reader_new(buffer_bytes(&file.chunks), &profile, &reader));
	TRY(profile_reader_stream(reader, add_samples, profile));
	AUTO(profile_free) struct profile *merged = NULL;
	SCOPED(profile_renumbering_fini) struct profile_renumbering renumbering = {0};
	TRY(profile_new(&merged));
	TRY(profile_merge_tables(merged, profile, &renumbering));
	return write_reports(profile, input.size % 2, sink);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static FILE *sink;
	if (sink || (sink = fopen("/dev/null", "we")))
		error_free(read_and_report((struct bytes){data, size}, sink));
	return 0;
}
