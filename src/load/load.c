#include "load/load.h"

#include <assert.h>

#include "analysis/filter/selection.h"
#include "analysis/parallel/job_notes.h"
#include "base/containers/huge_pages.h"
#include "base/progress.h"
#include "load/find_profiles.h"
#include "load/gather.h"
#include "load/later_perf_map.h"
#include "process/resolve.h"
#include "profile/sample_sums.h"
#include "profile/writer.h"

struct loaded {
	struct view view;
	struct load_request request;
	struct profile_paths paths; // its files are closed, unless the timeline is wanted
	struct window window;	    // bound to no profile
	struct whole_runs whole_runs;
	VEC(uint64_t) outside_window; // weights, by event
	bool lacks_timeline;
	struct symbol_sources sources;
	struct stack_splits splits;
	struct selection selection;
	struct thread_totals by_thread;
};

void loaded_free(struct loaded *loaded)
{
	if (!loaded)
		return;
	profile_paths_fini(&loaded->paths);
	whole_runs_fini(&loaded->whole_runs);
	vec_fini(&loaded->outside_window);
	symbol_sources_fini(&loaded->sources);
	stack_splits_fini(&loaded->splits);
	selection_fini(&loaded->selection);
	thread_totals_fini(&loaded->by_thread);
	profile_free(loaded->view.profile);
	free(loaded);
}

/* One pass over one file's samples. */
struct pass {
	const struct loaded *loaded;
	struct input *input;
	sample_visitor *visit;
	void *context;
};

static void pass_post_progress(const struct pass *pass, const char *step)
{
	const struct profile_paths *paths = &pass->loaded->paths;
	uint64_t size = pass->input->file.size, before = pass->input - paths->files.items;
	progress_post(step, before * size + profile_reader_position(pass->input->reader),
		      paths->files.count * size);
}

static struct error *add_to_totals(void *context, struct profile_sample *samples, size_t count)
{
	const struct pass *pass = context;
	struct input *input = pass->input;
	pass_post_progress(pass, "reading");
	if (!input->window.is_open_wide) {
		size_t kept = 0;
		for (size_t i = 0; i < count; i++) {
			uint64_t *outside = &input->outside_window.items[samples[i].activity.event];
			*outside += samples[i].weight;
			if (window_keeps(&input->window, &samples[i])) {
				*outside -= samples[i].weight;
				samples[kept++] = samples[i];
			}
		}
		count = kept;
	}
	return sample_sums_add(pass->context, samples, count);
}

/* They would outweigh all else in a large job. */
static void drop_mappings_of_files(struct profile *profile)
{
	uint32_t kept = 0;
	vec_each(mapping, &profile->mappings)
		if (profile->modules.items[mapping->module].kind == PROFILE_MODULE_ANONYMOUS)
			profile->mappings.items[kept++] = *mapping;
	profile->mappings.count = kept;
}

/* Sums up one file by itself, on any thread. */
static struct error *prepare_input(void *context, struct input *input)
{
	const struct loaded *loaded = context;
	struct profile *profile = input->profile;
	input->has_untimed = profile->totals.count || input->packed.sums.count;
	if (input->has_untimed && !loaded->window.is_open_wide)
		return error_new(ERROR_UNSUPPORTED,
				 "%s has no timeline, which --time, --last and --region need",
				 input->path);
	vec_each(total, &profile->totals)
		if (!loaded->request.filter && !vec_push(&input->untimed, *total))
			return error_no_memory();
	input->window = loaded->window;
	TRY(window_bind(&input->window, profile));
	if (!input->window.is_open_wide) // its moments are not known
		input->old_time.count = 0;
	if (!vec_resize(&input->outside_window, profile->events.count))
		return error_no_memory();
	// A timeline must agree with the totals whatever the file says, so it gives them itself.
	bool is_summed = false;
	if (input->window.is_open_wide &&
	    (!loaded->request.timeline || loaded->request.trusts_summary))
		TRY(input_add_summary(input, &is_summed));
	SCOPED(sample_sums_fini)
	struct sample_sums sums = {.profile = profile, .packed = input_packed(input)};
	if (!is_summed)
		TRY(input_stream(
			input, add_to_totals,
			&(struct pass){.loaded = loaded, .input = input, .context = &sums}));
	input_release_pages(input);
	profile_drop_indices(profile);
	if (!input->packs_totals)
		return NULL;
	drop_mappings_of_files(profile);
	return thread_totals_take(&input->packed, profile);
}

/* Files share no threads, and so no totals: those are only appended. */
static struct error *join_totals(struct loaded *loaded, struct input *input, struct profile *joined)
{
	loaded->lacks_timeline |= input->has_untimed;
	if (!vec_resize(&loaded->outside_window, joined->events.count))
		return error_no_memory();
	const uint32_t *events = input->renumbering.rows[TABLE_EVENTS];
	for (uint32_t i = 0; i < input->outside_window.count; i++)
		loaded->outside_window.items[events ? events[i] : i] +=
			input->outside_window.items[i];
	if (input->packs_totals)
		return thread_totals_join(&loaded->by_thread, &input->packed, &input->renumbering,
					  joined);
	if (input->profile == joined)
		return NULL;
	if (!huge_pages_reserve(&joined->totals, input->profile->totals.count))
		return error_no_memory();
	vec_each(total, &input->profile->totals) {
		profile_renumber(&input->renumbering, &total->activity);
		joined->totals.items[joined->totals.count++] = *total;
	}
	return NULL;
}

static struct error *finish_inputs(void *context, struct profile *joined, struct input *batch,
				   size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (batch[i].profile)
			TRY(join_totals(context, &batch[i], joined));
	return NULL;
}

/* A part's window depends on where the whole recording begins and ends. */
static struct error *find_whole_runs(struct loaded *loaded)
{
	loaded->window.whole_runs = &loaded->whole_runs;
	vec_each(input, &loaded->paths.files) {
		struct profile_run run = {0};
		TRY(input_peek_run(input, &run));
		TRY(whole_runs_add(&loaded->whole_runs, &run));
	}
	return NULL;
}

static struct error *read_inputs(struct loaded *loaded)
{
	const struct load_request *request = &loaded->request;
	if (request->gather_sources)
		TRY(request->gather_sources(request->context, loaded->paths.places.items,
					    loaded->paths.places.count, &loaded->sources));
	loaded->sources.settings.skips_loops = request->filter && !request->wants_loops;
	// A mapping file can name one stack differently in each process.
	const struct map_set *maps = loaded->sources.settings.maps;
	if (request->sums_threads && !(maps && maps->maps.count))
		loaded->view.by_thread = &loaded->by_thread;
	vec_each(input, &loaded->paths.files) {
		input->symbols = &loaded->sources.settings;
		input->packs_totals = loaded->view.by_thread;
	}
	struct gathering gathering = {
		.inputs = loaded->paths.files.items,
		.count = loaded->paths.files.count,
		.profile = NULL,
		.prepare = prepare_input,
		.finish = finish_inputs,
		.context = loaded,
		.keeps_inputs_open = loaded->request.timeline,
	};
	struct error *err = gather(&gathering);
	loaded->view.profile = gathering.profile;
	TRY(err);
	profile_drop_indices(loaded->view.profile);
	return loaded->view.by_thread
		       ? thread_totals_give_sums(&loaded->by_thread, loaded->view.profile)
		       : NULL;
}

static struct error *resolve(struct loaded *loaded)
{
	progress_post("looking up symbols", 0, 0);
	const struct load_request *request = &loaded->request;
	struct resolve_options options = {.settings = &loaded->sources.settings,
					  .again = !request->is_named,
					  .wants_loops = request->wants_loops,
					  .splits = &loaded->splits,
					  .open_later_perf_map = later_perf_map_open,
					  .refused = request->refused,
					  .context = request->context};
	return resolve_profile(loaded->view.profile, &options);
}

static struct error *make_view(struct loaded *loaded, const struct filter *filter)
{
	struct view *view = &loaded->view;
	if (filter->region && !filter->may_match_nothing)
		TRY(window_check_region(filter->region, view->profile));
	// Whoever names one rank's file knows that there are others.
	bool is_whole_job = loaded->paths.files.items[0].folder || view->profile->runs.count > 1;
	TRY(whole_runs_align(view->profile) ?: job_add_notes(view->profile, is_whole_job));
	TRY(window_span(&loaded->window, view->profile, &view->span));
	TRY(selection_init(&loaded->selection, filter, view));
	if (!loaded->window.is_open_wide && loaded->selection.event != NO_INDEX) {
		view->is_filtered = true;
		view->is_narrowed |= filter->region != NULL;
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
	TRY(narrowing_check(filter));
	TRY(window_init(&loaded->window, filter));
	TRY(find_profiles(request->operands, request->operand_count, &loaded->paths));
	loaded->view.title = loaded->paths.title;
	if (filter_has_time(filter) && loaded->paths.files.count > 1)
		TRY(find_whole_runs(loaded));
	TRY(read_inputs(loaded));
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
	return !loaded->lacks_timeline;
}

/* Does to one of a file's activities what loading did to its totals. */
static bool pass_keeps(const struct pass *pass, struct profile_activity *activity)
{
	const struct loaded *loaded = pass->loaded;
	profile_renumber(&pass->input->renumbering, activity);
	stack_splits_apply(&loaded->splits, loaded->view.profile, activity);
	return !loaded->request.filter || selection_keeps(&loaded->selection, activity);
}

static struct error *pass_on(void *context, struct profile_sample *samples, size_t count)
{
	const struct pass *pass = context;
	const struct window *window = &pass->input->window;
	pass_post_progress(pass, "streaming samples");
	size_t kept = 0;
	for (size_t i = 0; i < count; i++)
		if ((window->is_open_wide || window_keeps(window, &samples[i])) &&
		    pass_keeps(pass, &samples[i].activity) && kept++ != i)
			samples[kept - 1] = samples[i];
	return kept ? pass->visit(pass->context, samples, kept) : NULL;
}

struct error *loaded_stream(struct loaded *loaded, sample_visitor *visit, void *context)
{
	assert(loaded->request.timeline);
	vec_each(input, &loaded->paths.files)
		TRY(input_stream(input, pass_on,
				 &(struct pass){.loaded = loaded,
						.input = input,
						.visit = visit,
						.context = context}));
	return NULL;
}

static struct error *stream_loaded(void *loaded, sample_visitor *visit, void *context)
{
	return loaded_stream(loaded, visit, context);
}

struct sample_source loaded_samples(struct loaded *loaded)
{
	bool has_times = loaded->request.timeline && !loaded->lacks_timeline;
	return (struct sample_source){has_times ? stream_loaded : NULL, loaded};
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
	loaded->view.profile->totals.count = 0;
	profile_drop_indices(loaded->view.profile);
	AUTO(profile_writer_free) struct profile_writer *writer = NULL;
	TRY(profile_writer_new(loaded->view.profile, fd, name, &writer));
	vec_each(input, &loaded->paths.files) {
		vec_each(untimed, &input->untimed) {
			struct profile_total total = *untimed;
			pass_keeps(&(struct pass){.loaded = loaded, .input = input},
				   &total.activity);
			TRY(profile_writer_add_total(writer, &total));
		}
	}
	TRY(loaded_stream(loaded, write_samples, writer));
	return profile_writer_flush(writer);
}
