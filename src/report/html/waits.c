#include "report/html/waits.h"

#include <inttypes.h>

#include "base/text/text.h"
#include "report/html/cells.h"
#include "report/wait_tables.h"

enum { MOST_ROWS = 1000 };
enum { TALLY, BLOCKED, WEIGHT, SITE, IO_FILE, COLUMN_COUNT };

/* Finds rows by what tells them apart. */
struct wait_table {
	const struct profile *profile;
	wait_site_list *rows;
	bool is_by_file;
	struct interner keys;
	VEC(uint32_t) of_key; // its row plus 1, NO_INDEX if that is left out, or 0
};

static void wait_table_fini(struct wait_table *table)
{
	interner_fini(&table->keys);
	vec_fini(&table->of_key);
}

/* A site's place in `of_key`, until the next call; or NULL without memory. */
static uint32_t *slot_of(struct wait_table *table, const struct wait_site *site)
{
	struct profile_location place = {0};
	profile_string function = 0;
	if (!table->is_by_file && site->location != NO_INDEX) {
		place = table->profile->locations.items[site->location];
		function = profile_function_at(table->profile, site->location)->name;
	}
	const char *call = table->is_by_file ? NULL : site->call;
	AUTO(free)
	char *key = text_format("%u %u %u %u %" PRIx64 " %s %s", function, place.file, place.line,
				site->kind, site->address, call ?: "", site->name ?: "");
	uint32_t id = key ? interner_add(&table->keys, key, strlen(key)) : NO_INDEX;
	return id != NO_INDEX && vec_resize(&table->of_key, table->keys.strings.count)
		       ? &table->of_key.items[id]
		       : NULL;
}

/* Keeps the heaviest. */
static struct error *index_rows(struct wait_table *table)
{
	for (uint32_t row = table->rows->count; row--;) {
		uint32_t *slot = slot_of(table, &table->rows->items[row]);
		if (!slot)
			return error_no_memory();
		*slot = row < MOST_ROWS ? row + 1 : NO_INDEX;
	}
	table->rows->count = MIN(table->rows->count, MOST_ROWS);
	return NULL;
}

/* A site that only a cut brings about gets a new row, which has no time in the whole run. */
static struct error *put_row(struct wait_table *table, const struct wait_site *site,
			     struct buffer *column)
{
	uint32_t *slot = slot_of(table, site);
	if (slot && !*slot && (wait_site_weight(site) || site->name || site->address) &&
	    !table->is_by_file) {
		struct wait_site many = wait_site_among_many(site);
		slot = slot_of(table, &many);
	}
	if (!slot || (!*slot && !vec_push(table->rows, *site)))
		return error_no_memory();
	*slot = *slot ?: table->rows->count;
	buffer_put_uleb(column, *slot == NO_INDEX ? 0 : *slot);
	return NULL;
}

static struct error *put_rows(const struct view *view, const wait_part_list *parts,
			      struct wait_sites *all, struct buffer *columns)
{
	SCOPED(vec_fini) wait_site_list sites = {0};
	SCOPED(wait_table_fini)
	struct wait_table lines = {.profile = view->profile, .rows = &all->brief};
	SCOPED(wait_table_fini) struct wait_table files = {.rows = &all->files, .is_by_file = true};
	TRY(wait_sites_of_parts(view, parts, &sites) ?: index_rows(&lines) ?: index_rows(&files));
	vec_each(site, &sites) {
		TRY(put_row(&lines, site, &columns[SITE]));
		if (profile_object_is_io(site->kind))
			TRY(put_row(&files, site, &columns[IO_FILE]));
		else
			buffer_put_uleb(&columns[IO_FILE], 0);
	}
	return NULL;
}

static struct error *put_tallies(const struct profile *profile, const wait_part_list *parts,
				 struct html_tallies *tallies, struct buffer *columns)
{
	SCOPED(id_map_fini) struct id_map of_activity = {0};
	int64_t previous = 0;
	vec_each(part, parts) {
		uint64_t key = html_activity_key(&part->activity);
		uint32_t known = id_map_get(&of_activity, key),
			 tally = known == NO_INDEX ? 0 : known;
		if (!id_map_set(&of_activity, key, html_tally(tallies, &tally)))
			return error_no_memory();
		html_put_signed(&columns[TALLY], tally - previous);
		buffer_put_uleb(&columns[BLOCKED], part->activity.state == PROFILE_STATE_BLOCKED);
		buffer_put_uleb(&columns[WEIGHT], part->weight);
		previous = tally;
	}
	for (uint32_t i = 0; i < profile->totals.count; i++) {
		uint32_t tally = id_map_get(&of_activity,
					    html_activity_key(&profile->totals.items[i].activity));
		html_tallies_count(tallies, i, tally == NO_INDEX ? 0 : tally);
	}
	return NULL;
}

struct error *html_waits_write(const struct view *view, struct html_tallies *tallies,
			       struct html_output *output)
{
	static const char *const names[COLUMN_COUNT] = {"wait.tally", "wait.blocked", "wait.weight",
							"wait.site", "wait.file"};
	SCOPED(wait_sites_fini) struct wait_sites sites = {0};
	SCOPED(vec_fini) wait_part_list parts = {0};
	TRY(wait_sites_find(view, &sites));
	if (!sites.sites.count)
		return NULL;
	TRY(wait_parts_find(view, &parts) ?: wait_parts_find_cut(view, &parts));
	struct buffer columns[COLUMN_COUNT] = {0};
	struct error *err = put_tallies(view->profile, &parts, tallies, columns)
				    ?: put_rows(view, &parts, &sites, columns);
	if (err) {
		for (size_t i = 0; i < COLUMN_COUNT; i++)
			buffer_fini(&columns[i]);
		return err;
	}
	json_unsigned(&output->details, "wait_parts", parts.count);
	wait_tables_write_json(view, "wait_sites", &sites.brief, UINT32_MAX, &output->details);
	wait_tables_write_json(view, "io", &sites.files, UINT32_MAX, &output->details);
	return html_write_columns(output->stream, names, columns, COLUMN_COUNT);
}
