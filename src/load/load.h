/* Opens the PROFILE operands of any command: reads the files, joins them into one profile, looks up
 * the symbols that they lack, and applies the filters.
 *
 * Damage costs only what it touches. It is logged, and becomes a note of the profile. */
#pragma once

#include "analysis/filter/filter.h"
#include "analysis/timeline/sample_source.h"
#include "symbols/settings/sources.h"

struct load_request {
	char *const *operands; // see find_profiles.h
	size_t operand_count;
	/* NULL leaves the profile as it was recorded, with all its events: not a view, but fit for
	 * loaded_write(). */
	const struct filter *filter;
	bool timeline; // keep the files open, to stream their samples
	/* Sum the view's totals over its threads: see view_totals.h. Its profile then has only the
	 * mappings of generated code. */
	bool sums_threads;
	bool trusts_summary; // then the caller must expect samples for which there is no total
	bool is_named;	     // just now, so that looking for symbols again would find no more
	bool wants_loops;    // look for them in the files that ran, if the profile lacks them

	/* Optional: says where symbols are, given the files and folders that are being read. */
	struct error *(*gather_sources)(void *context, const char *const *paths, size_t count,
					struct symbol_sources *sources);
	void (*refused)(void *context, const char *message); // see process/resolve.h
	void *context;
};

struct loaded;

/* The operands and the filter must outlive the result. */
struct error *load_profiles(const struct load_request *request, struct loaded **out);
void loaded_free(struct loaded *loaded);
DEFINE_AUTO(loaded_free, struct loaded)

/* Valid until `loaded` is freed. Without a filter, only its profile and title are set. */
const struct view *loaded_view(const struct loaded *loaded);

const struct symbol_settings *loaded_symbol_settings(const struct loaded *loaded);

/* Whether every sample has a time, and none is known only as part of a total. */
bool loaded_has_timeline(const struct loaded *loaded);

/* Streams the samples of the view, file by file; as often as wanted. It needs `timeline`. Their
 * times are on their run's clock. */
struct error *loaded_stream(struct loaded *loaded, sample_visitor *visit, void *context);

/* The same as a value, which has no `stream` unless every sample has a time. */
struct sample_source loaded_samples(struct loaded *loaded);

/* Writes a new file of the profile, as it now is, and of its samples. It needs `timeline` and no
 * filter, and spoils the profile's totals. */
struct error *loaded_write(struct loaded *loaded, int fd, const char *name);
