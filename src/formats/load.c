#include "formats/load.h"

#include <assert.h>

#include "analysis/selection.h"
#include "analysis/window.h"
#include "base/file.h"
#include "base/log.h"
#include "base/progress.h"
#include "base/text.h"
#include "formats/find_profiles.h"
#include "process/resolve.h"
#include "profile/merge.h"
#include "profile/writer.h"

struct input {
	const char *path;
	struct bytes file;
	struct profile_reader *reader;
	struct profile_renumbering renumbering; // from its rows to those of the joined profile
};

struct loaded {
	struct view view;
	struct load_request request;
	struct profile_paths paths;
	VEC(struct input) inputs;	   // closed, unless the timeline is wanted
	VEC(struct profile_total) untimed; // the totals that come from no samples
	struct window window;
	VEC(uint64_t) outside_window; // weights, by event
	struct symbol_sources sources;
	struct stack_splits splits;
	struct selection selection;
};

static void input_close(struct input *input)
{
	profile_reader_free(TAKE(input->reader));
	profile_renumbering_fini(&input->renumbering);
	file_unmap(&input->file);
	input->file = (struct bytes){0};
}

void loaded_free(struct loaded *loaded)
{
	if (!loaded)
		return;
	vec_each(input, &loaded->inputs)
		input_close(input);
	vec_fini(&loaded->inputs);
	vec_fini(&loaded->untimed);
	vec_fini(&loaded->outside_window);
	window_fini(&loaded->window);
	symbol_sources_fini(&loaded->sources);
	stack_splits_fini(&loaded->splits);
	selection_fini(&loaded->selection);
	profile_free(loaded->view.profile);
	profile_paths_fini(&loaded->paths);
	free(loaded);
}

static struct error *input_open(struct input *input, struct profile **profile)
{
	TRY(file_map(input->path, &input->file));
	if (!input->file.size)
		return error_new(ERROR_DAMAGED, "%s: the file is empty", input->path);
	TRY(error_wrap(profile_reader_new(input->file, profile, &input->reader), "%s",
		       input->path));
	// The recorder may have died before its first flush.
	if (!(*profile)->runs.count && !vec_resize(&(*profile)->runs, 1))
		return error_no_memory();
	return NULL;
}

/* One pass over one file's samples, which puts them in terms of the joined profile. */
struct pass {
	struct loaded *loaded;
	const struct input *input;
	bool is_first;
	sample_visitor *visit;
	void *context;
};

static bool pass_keeps(const struct pass *pass, struct profile_sample *sample)
{
	struct loaded *loaded = pass->loaded;
	profile_renumber(&pass->input->renumbering, &sample->activity);
	if (!loaded->window.is_open_wide) {
		uint64_t weight = sample->weight;
		bool kept = window_keeps(&loaded->window, loaded->view.profile, sample);
		if (pass->is_first)
			loaded->outside_window.items[sample->activity.event] +=
				weight - (kept ? sample->weight : 0);
		if (!kept)
			return false;
	}
	if (pass->is_first)
		return true;
	stack_splits_apply(&loaded->splits, loaded->view.profile, &sample->activity);
	return !loaded->request.filter || selection_keeps(&loaded->selection, &sample->activity);
}

static struct error *pass_batch(void *context, struct profile_sample *samples, size_t count)
{
	const struct pass *pass = context;
	uint64_t size = pass->input->file.size;
	progress_post(pass->is_first ? "reading" : "streaming samples",
		      (pass->input - pass->loaded->inputs.items) * size +
			      profile_reader_position(pass->input->reader),
		      pass->loaded->paths.files.count * size);
	size_t kept = 0;
	for (size_t i = 0; i < count; i++)
		if (pass_keeps(pass, &samples[i]) && kept++ != i)
			samples[kept - 1] = samples[i];
	return kept ? pass->visit(pass->context, samples, kept) : NULL;
}

static struct error *add_to_totals(void *profile, struct profile_sample *samples, size_t count)
{
	return profile_add_samples(profile, samples, count);
}

/* Takes `text` over. */
static struct error *add_note(struct profile *profile, const char *reason, char *text,
			      const char *advice)
{
	AUTO(free) char *owned = text;
	struct profile_note note = {.run = profile->runs.count - 1};
	TRY(profile_intern_string(profile, reason, &note.reason));
	TRY(profile_intern_string(profile, owned, &note.text));
	TRY(profile_intern_string(profile, advice, &note.advice));
	return owned && vec_push(&profile->notes, note) ? NULL : error_no_memory();
}

/* Says it at once too, since an export has no place for notes. */
static struct error *warn(struct profile *profile, const char *reason, char *text,
			  const char *advice)
{
	if (text)
		log_at(LOG_NOTICE, "%s; %s", text, advice);
	return add_note(profile, reason, text, advice);
}

static struct error *note_faults(struct profile *profile, const struct input *input)
{
	struct profile_damage damage = profile_reader_damage(input->reader);
	if (damage.size)
		TRY(warn(profile, "damaged",
			 text_format("%s is damaged at offset %zu, and %zu bytes were skipped",
				     input->path, damage.offset, damage.size),
			 "the rest is used"));
	if (damage.cut_offset)
		return warn(profile, "cut-short",
			    text_format("%s is cut short after offset %zu", input->path,
					damage.cut_offset),
			    "all before that is used");
	if (!(vec_last(&profile->runs)->flags & PROFILE_RUN_FINISHED) && !damage.size)
		return add_note(
			profile, "unfinished",
			text_format("%s is unfinished: its recorder was killed or still runs",
				    input->path),
			"all up to its last flush is used");
	return NULL;
}

/* Takes the input's profile over. */
static struct error *join(struct loaded *loaded, struct input *input, struct profile *read)
{
	AUTO(profile_free) struct profile *owned = read;
	struct profile **joined = &loaded->view.profile;
	if (read->totals.count && !loaded->window.is_open_wide)
		return error_new(ERROR_UNSUPPORTED,
				 "%s has no timeline, which --time and --region need", input->path);
	if (*joined)
		TRY(profile_merge_tables(*joined, read, &input->renumbering));
	vec_each(total, &read->totals) {
		profile_renumber(&input->renumbering, &total->activity);
		if (*joined)
			TRY(profile_add_total(*joined, total));
		if ((!loaded->request.filter || !loaded->untimed.count) &&
		    !vec_push(&loaded->untimed, *total))
			return error_no_memory();
	}
	if (!*joined)
		*joined = TAKE(owned);
	if (!vec_resize(&loaded->outside_window, (*joined)->events.count))
		return error_no_memory();
	TRY(window_update(&loaded->window, *joined));
	struct pass pass = {loaded, input, true, add_to_totals, *joined};
	TRY(profile_reader_stream(input->reader, pass_batch, &pass));
	return note_faults(*joined, input);
}

/* An unreadable file in a folder is no reason to withhold the others. */
static struct error *read_inputs(struct loaded *loaded)
{
	SCOPED(arena_fini) struct arena arena = {0};
	SCOPED(vec_fini) VEC(const char *) failures = {0};
	vec_each(file, &loaded->paths.files) {
		if (!vec_push(&loaded->inputs, (struct input){file->path}))
			return error_no_memory();
		struct input *input = vec_last(&loaded->inputs);
		AUTO(profile_free) struct profile *read = NULL;
		AUTO(error_free) struct error *err = input_open(input, &read);
		if (err && (file->was_named || err->code == ERROR_NO_MEMORY))
			return TAKE(err);
		if (!err)
			TRY(join(loaded, input, TAKE(read)));
		else if (!vec_push(&failures, arena_strdup(&arena, err->message) ?: file->path))
			return error_no_memory();
		if (err || !loaded->request.timeline)
			input_close(input);
	}
	if (!loaded->view.profile)
		return error_new(ERROR_DAMAGED, "%s",
				 failures.count ? failures.items[0] : "no profile");
	vec_each(failure, &failures)
		TRY(warn(loaded->view.profile, "unreadable", strdup(*failure), "it is left out"));
	return NULL;
}

static struct error *resolve(struct loaded *loaded)
{
	progress_post("looking up symbols", 0, 0);
	const struct load_request *request = &loaded->request;
	if (request->gather_sources)
		TRY(request->gather_sources(request->context, loaded->paths.places.items,
					    loaded->paths.places.count, &loaded->sources));
	struct resolve_options options = {&loaded->sources.settings, .again = true,
					  .splits = &loaded->splits, .refused = request->refused,
					  .context = request->context};
	TRY(resolve_profile(loaded->view.profile, &options));
	vec_each(total, &loaded->untimed)
		stack_splits_apply(&loaded->splits, loaded->view.profile, &total->activity);
	return NULL;
}

static struct error *make_view(struct loaded *loaded, const struct filter *filter)
{
	struct view *view = &loaded->view;
	if (!filter->may_match_nothing)
		TRY(window_check_region(&loaded->window, view->profile));
	TRY(selection_init(&loaded->selection, filter, view));
	if (!loaded->window.is_open_wide && loaded->selection.event != NO_INDEX) {
		view->is_filtered = true;
		view->unfiltered_weight += loaded->outside_window.items[loaded->selection.event];
	}
	return NULL;
}

struct error *load_profiles(const struct load_request *request, struct loaded **out)
{
	AUTO(loaded_free) struct loaded *loaded = calloc(1, sizeof(*loaded));
	if (!loaded)
		return error_no_memory();
	loaded->request = *request;
	const struct filter *filter = request->filter ?: &(struct filter){0};
	TRY(selection_check(filter));
	TRY(window_init(&loaded->window, filter));
	TRY(find_profiles(request->operands, request->operand_count, &loaded->paths));
	loaded->view.title = loaded->paths.title;
	TRY(read_inputs(loaded));
	profile_drop_indices(loaded->view.profile);
	TRY(resolve(loaded));
	if (request->filter)
		TRY(make_view(loaded, filter));
	*out = TAKE(loaded);
	return NULL;
}

const struct view *loaded_view(const struct loaded *loaded)
{
	return &loaded->view;
}

const struct symbol_settings *loaded_symbol_settings(const struct loaded *loaded)
{
	return &loaded->sources.settings;
}

bool loaded_has_timeline(const struct loaded *loaded)
{
	return !loaded->untimed.count;
}

struct error *loaded_stream(struct loaded *loaded, sample_visitor *visit, void *context)
{
	assert(loaded->request.timeline);
	vec_each(input, &loaded->inputs) {
		struct pass pass = {loaded, input, false, visit, context};
		if (input->reader)
			TRY(profile_reader_stream(input->reader, pass_batch, &pass));
	}
	return NULL;
}

static struct error *write_samples(void *writer, struct profile_sample *samples, size_t count)
{
	for (size_t i = 0; i < count; i++)
		TRY(profile_writer_add_sample(writer, &samples[i]));
	return NULL;
}

struct error *loaded_write(struct loaded *loaded, int fd, const char *name)
{
	assert(!loaded->request.filter);
	AUTO(profile_writer_free) struct profile_writer *writer = NULL;
	TRY(profile_writer_new(loaded->view.profile, fd, name, &writer));
	vec_each(total, &loaded->untimed)
		TRY(profile_writer_add_total(writer, total));
	TRY(loaded_stream(loaded, write_samples, writer));
	return profile_writer_flush(writer);
}
