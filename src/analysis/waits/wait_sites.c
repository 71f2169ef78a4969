#include "analysis/waits/wait_sites.h"

#include "analysis/source/own_code.h"
#include "analysis/waits/object_kinds.h"
#include "base/containers/id_map.h"
#include "base/text/text.h"

enum { MOST_OBJECTS = 6, STANDS_OUT_AT_ONE_IN = 5 };

/* A part, with what it is sorted by. */
struct piece {
	struct wait_site site;
	const char *function, *file;
	uint32_t line;
};

typedef VEC(struct piece) piece_list;

void wait_sites_fini(struct wait_sites *sites)
{
	vec_fini(&sites->sites);
	vec_fini(&sites->brief);
	vec_fini(&sites->files);
}

static uint32_t innermost_location(const struct profile *profile, uint32_t row)
{
	for (struct profile_stack stack = profile->stacks.items[row]; stack.parent != NO_INDEX;
	     stack = profile->stacks.items[stack.parent]) {
		const struct profile_frame *frame = &profile->frames.items[stack.frame];
		if (!profile_module_is_state(profile, frame->module))
			return frame->location;
	}
	return NO_INDEX;
}

static uint64_t thread_key(const struct profile *profile, uint32_t neighbour, uint32_t tid)
{
	uint32_t process = profile->threads.items[neighbour].process;
	return (uint64_t)profile->processes.items[process].run << 32 | tid;
}

static enum wait_precision precision_of(const struct profile_wait *part, bool is_finished)
{
	if (!part->count && !part->longest_ns)
		return WAIT_UNCOUNTED;
	if (part->flags & PROFILE_WAIT_ESTIMATED)
		return WAIT_ESTIMATED;
	return part->flags & PROFILE_WAIT_LOWER_BOUND || !is_finished ? WAIT_LOWER_BOUND
								      : WAIT_EXACT;
}

static struct piece piece_of(const struct profile *profile, const struct profile_wait *part,
			     uint32_t location, bool is_finished)
{
	bool is_blocked = part->activity.state == PROFILE_STATE_BLOCKED;
	struct piece piece = {.site = {.location = location,
				       .call = profile_text_or_null(profile, part->call),
				       .kind = object_kind_of(profile, part),
				       .name = profile_text_or_null(profile, part->name),
				       .address = part->name ? 0 : part->address,
				       .blocked_ns = is_blocked ? part->weight : 0,
				       .running_ns = is_blocked ? 0 : part->weight,
				       .count = part->count,
				       .longest_ns = part->longest_ns,
				       .precision = precision_of(part, is_finished),
				       .holder_tid = part->holder_tid,
				       .holder_thread = NO_INDEX}};
	if (location != NO_INDEX) {
		piece.function =
			profile_text(profile, profile_function_at(profile, location)->name);
		piece.file = profile_text(profile, profile->locations.items[location].file);
		piece.line = profile->locations.items[location].line;
	}
	return piece;
}

static struct error *list_pieces(const struct view *view, const wait_part_list *parts,
				 piece_list *out)
{
	const struct profile *profile = view->profile;
	if (!parts->count)
		return NULL;
	AUTO(free) uint32_t *own = NULL;
	TRY(own_code_find(profile, &own));
	SCOPED(id_map_fini) struct id_map threads = {0};
	for (uint32_t i = 0; i < profile->threads.count; i++)
		if (!id_map_set(&threads, thread_key(profile, i, profile->threads.items[i].tid), i))
			return error_no_memory();
	bool is_finished = profile_is_finished(profile);
	vec_each(part, parts) {
		uint32_t stack = part->activity.stack;
		struct piece piece = piece_of(
			profile, part,
			own[stack] == NO_INDEX ? innermost_location(profile, stack) : own[stack],
			is_finished);
		if (part->holder_tid)
			piece.site.holder_thread =
				id_map_get(&threads, thread_key(profile, part->activity.thread,
								part->holder_tid));
		if (!vec_push(out, piece))
			return error_no_memory();
	}
	return NULL;
}

struct error *wait_sites_of_parts(const struct view *view, const wait_part_list *parts,
				  wait_site_list *out)
{
	SCOPED(vec_fini) piece_list pieces = {0};
	TRY(list_pieces(view, parts, &pieces));
	vec_each(piece, &pieces)
		if (!vec_push(out, piece->site))
			return error_no_memory();
	return NULL;
}

static int compare_objects(const struct wait_site *a, const struct wait_site *b)
{
	return COMPARE(a->kind, b->kind) ?: text_compare(a->name, b->name) ?: COMPARE(a->address, b->address);
}

static int compare_sites(const struct piece *a, const struct piece *b)
{
	int order = compare_objects(&a->site, &b->site) ?: text_compare(a->site.call, b->site.call);
	order = order ?: text_compare(a->function, b->function);
	return order ?: text_compare(a->file, b->file) ?: COMPARE(a->line, b->line);
}

static int compare_holders(const struct wait_site *a, const struct wait_site *b)
{
	return COMPARE(a->holder_tid, b->holder_tid) ?: COMPARE(a->holder_thread, b->holder_thread);
}

static int compare_pieces(const void *left, const void *right)
{
	const struct piece *a = left, *b = right;
	return compare_sites(a, b) ?: compare_holders(&a->site, &b->site);
}

static int heaviest_first(const void *left, const void *right)
{
	const struct wait_site *a = left, *b = right;
	int order = COMPARE(wait_site_weight(b), wait_site_weight(a)) ?: compare_objects(a, b);
	return order ?: text_compare(a->call, b->call) ?: COMPARE(a->location, b->location);
}

static void add_figures(struct wait_site *sum, const struct wait_site *more)
{
	// Blocked time that has no count makes the count of the rest too small.
	if (!sum->blocked_ns)
		sum->precision = more->precision;
	else if (more->blocked_ns && more->precision != sum->precision)
		sum->precision =
			more->precision == WAIT_ESTIMATED || sum->precision == WAIT_ESTIMATED
				? WAIT_ESTIMATED
				: WAIT_LOWER_BOUND;
	sum->blocked_ns += more->blocked_ns;
	sum->running_ns += more->running_ns;
	sum->count += more->count;
	sum->longest_ns = MAX(sum->longest_ns, more->longest_ns);
}

/* Of the pieces of one site, which are in the order of their holders. */
static void find_holder(struct wait_site *site, const struct piece *piece, const struct piece *end)
{
	while (piece < end) {
		const struct wait_site *holder = &piece->site;
		uint64_t held_ns = 0;
		for (; piece < end && !compare_holders(&piece->site, holder); piece++)
			held_ns += piece->site.blocked_ns;
		site->holder_count += holder->holder_tid != 0;
		if (!holder->holder_tid || held_ns <= site->holder_ns)
			continue;
		site->holder_ns = held_ns;
		site->holder_tid = holder->holder_tid;
		site->holder_thread = holder->holder_thread;
	}
}

/* The sites are still in the order of their objects. */
static struct error *sum_by_file(struct wait_sites *sites)
{
	uint64_t heaviest = 0;
	vec_each(site, &sites->sites) {
		if (!profile_object_is_io(site->kind))
			continue;
		if (!sites->files.count || compare_objects(vec_last(&sites->files), site)) {
			if (!vec_push(&sites->files, *site))
				return error_no_memory();
			heaviest = wait_site_weight(site);
			continue;
		}
		struct wait_site *file = vec_last(&sites->files);
		add_figures(file, site);
		if (wait_site_weight(site) > heaviest) {
			heaviest = wait_site_weight(site);
			file->location = site->location;
			file->call = site->call;
		}
	}
	return NULL;
}

static int compare_uses(const void *left, const void *right)
{
	const struct wait_site *a = left, *b = right;
	int order = COMPARE(a->location, b->location) ?: COMPARE(a->kind, b->kind);
	return order ?: text_compare(a->call, b->call);
}

struct wait_site wait_site_among_many(const struct wait_site *site)
{
	return (struct wait_site){.location = site->location,
				  .call = site->call,
				  .kind = site->kind,
				  .name = site->kind == PROFILE_OBJECT_FILE ? "(many files)"
									    : "(many)",
				  .holder_thread = NO_INDEX};
}

/* Of sites that differ only in their object. */
static struct error *add_briefly(struct wait_sites *sites, const struct wait_site *first,
				 const struct wait_site *end)
{
	uint64_t weight = 0;
	for (const struct wait_site *site = first; site < end; site++)
		weight += wait_site_weight(site);
	struct wait_site rest = wait_site_among_many(first);
	for (const struct wait_site *site = first; site < end; site++) {
		if (end - first > MOST_OBJECTS &&
		    wait_site_weight(site) < weight / STANDS_OUT_AT_ONE_IN)
			add_figures(&rest, site);
		else if (!vec_push(&sites->brief, *site))
			return error_no_memory();
	}
	return !wait_site_weight(&rest) || vec_push(&sites->brief, rest) ? NULL : error_no_memory();
}

static struct error *make_brief(struct wait_sites *sites)
{
	vec_sort(&sites->sites, compare_uses);
	const struct wait_site *all = sites->sites.items;
	for (uint32_t first = 0, end = 0; first < sites->sites.count; first = end) {
		while (end < sites->sites.count && !compare_uses(&all[first], &all[end]))
			end++;
		TRY(add_briefly(sites, &all[first], &all[end]));
	}
	return NULL;
}

struct error *wait_sites_find(const struct view *view, struct wait_sites *out)
{
	bool has_wall_time = false;
	vec_each(run, &view->profile->runs)
		has_wall_time |= run->flags & PROFILE_RUN_WALL;
	if (!has_wall_time || !view_is_timed(view))
		return NULL;
	SCOPED(vec_fini) piece_list pieces = {0};
	SCOPED(vec_fini) wait_part_list parts = {0};
	TRY(wait_parts_find(view, &parts));
	TRY(list_pieces(view, &parts, &pieces));
	vec_sort(&pieces, compare_pieces);
	for (uint32_t first = 0, end; first < pieces.count; first = end) {
		struct wait_site site = pieces.items[first].site;
		for (end = first + 1;
		     end < pieces.count && !compare_sites(&pieces.items[first], &pieces.items[end]);
		     end++)
			add_figures(&site, &pieces.items[end].site);
		// One that only went on after a stop of ours has no count, and yet it was a wait.
		site.count = MAX(site.count, (uint64_t)(site.longest_ns > 0));
		find_holder(&site, &pieces.items[first], &pieces.items[end]);
		if (!vec_push(&out->sites, site))
			return error_no_memory();
	}
	TRY(sum_by_file(out));
	TRY(make_brief(out));
	vec_sort(&out->brief, heaviest_first);
	vec_sort(&out->sites, heaviest_first);
	vec_sort(&out->files, heaviest_first);
	return NULL;
}
