#include "lib/region_file.h"

#include <errno.h>

#include "base/text/text.h"
#include "events/count_rows.h"
#include "lib/write_signals.h"
#include "os/job/job_output.h"

/* `paths` holds those of the nodes before this one. */
static struct error *intern_path(struct profile *profile, const struct region_node *node,
				 const profile_string *paths, profile_string *out)
{
	if (node->parent == NO_INDEX)
		return profile_intern_string(profile, node->name, out);
	AUTO(free)
	char *path = text_format("%s/%s", profile_text(profile, paths[node->parent]), node->name);
	return path ? profile_intern_string(profile, path, out) : error_no_memory();
}

static struct error *add_node(struct profile *profile, const struct region_tree *tree,
			      const struct region_node *node, profile_string path)
{
	uint32_t thread = profile->threads.count - 1, first = profile->counts.count;
	TRY(count_rows_add(profile, thread, count_rows_usage_event(profile, USAGE_WALL_TIME),
			   (struct reading){.value = node->wall_ns}, NULL));
	for (uint32_t i = 0; i < tree->events->events.count; i++)
		TRY(count_rows_add(profile, thread, i, node->sums[i], tree->unavailable[i]));
	for (uint32_t i = first; i < profile->counts.count; i++) {
		profile->counts.items[i].region = path;
		profile->counts.items[i].entries = node->entries;
	}
	return NULL;
}

static struct error *add_tree(struct profile *profile, const struct region_tree *tree)
{
	struct profile_thread thread = {.tid = tree->tid};
	TRY(profile_intern_string(profile, tree->thread_name, &thread.name));
	AUTO(free) profile_string *paths = calloc(tree->nodes.count + 1ULL, sizeof(*paths));
	if (!paths || !vec_push(&profile->threads, thread))
		return error_no_memory();
	for (uint32_t i = 0; i < tree->nodes.count; i++) {
		TRY(intern_path(profile, &tree->nodes.items[i], paths, &paths[i]));
		if (tree->nodes.items[i].entries)
			TRY(add_node(profile, tree, &tree->nodes.items[i], paths[i]));
	}
	if (tree->open != NO_INDEX)
		TRY(count_rows_add_note(profile, "region-open",
					"thread %u was still in %s, and that visit is left out",
					tree->tid, profile_text(profile, paths[tree->open])));
	if (!tree->has_skipped)
		return NULL;
	return count_rows_add_note(profile, "regions-skipped",
				   "thread %u had regions too deep or too many to count apart",
				   tree->tid);
}

static struct error *describe(struct profile *profile, const struct region_results *results)
{
	// Only for the domains, which are the same in every thread.
	AUTO(counters_free) struct counters *counters = NULL;
	TRY(counters_open(&results->events, COUNT_THIS_THREAD, 0, &counters));
	TRY(count_rows_add_events(profile, &results->events, counters));
	TRY(count_rows_begin_run(profile, program_invocation_name, getpid(),
				 program_invocation_short_name));
	if (results->why_default_events)
		TRY(count_rows_add_note(profile, "events-refused",
					"SONDE_REGION_EVENTS was ignored: %s",
					results->why_default_events->message));
	vec_each(tree, &results->trees) {
		pthread_mutex_lock(&(*tree)->lock);
		struct error *err = add_tree(profile, *tree);
		pthread_mutex_unlock(&(*tree)->lock);
		TRY(err);
	}
	return profile->counts.count ? NULL : error_new(ERROR_USAGE, "no region has ended yet");
}

struct error *region_file_write(const struct region_results *results, const char *wanted)
{
	WITHOUT_WRITE_SIGNALS;
	AUTO(profile_free) struct profile *profile = NULL;
	TRY(profile_new(&profile));
	TRY(describe(profile, results));
	char stem[64];
	snprintf(stem, sizeof(stem), "%.50s-regions", program_invocation_short_name);
	SCOPED(output_file_fini) struct output_file file = {0};
	// A job's regions must not land in the folder of a recording of it.
	struct launcher_job job = own_job_find();
	char folder[JOB_ID_SIZE + 16];
	snprintf(folder, sizeof(folder), "regions-%s", *job.id ? job.id : "job");
	TRY(job_output_open(&file, &job,
			    wanted
				    ?: own_job_is_parallel(&job) ? folder
								 : NULL,
			    stem));
	TRY(output_file_begin(&file));
	TRY(count_rows_save(profile, file.fd, file.path));
	return output_file_close(&file);
}
