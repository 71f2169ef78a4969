#include <errno.h>
#include <math.h>
#include <sonde/region.h>
#include <stdatomic.h>

#include "base/text/text.h"
#include "events/mark.h"
#include "lib/region_file.h"

#define DEFAULT_EVENTS "task-clock,page-faults,cycles,instructions"

static struct {
	pthread_mutex_t lock;
	pthread_once_t once;
	pthread_key_t key; // its destructor retires a thread's tree
	bool is_started, has_key;
	atomic_bool wants_marks;
	bool events_are_fixed, has_written, is_forked;
	char *output;
	struct region_results results;
	uint32_t inherited_trees; // the first so many are the parent's, from before a fork
} state = {.lock = PTHREAD_MUTEX_INITIALIZER, .once = PTHREAD_ONCE_INIT};

static _Thread_local struct region_tree *own_tree;
static _Thread_local char last_error[512];

/* Takes the error over. */
static int status_of(struct error *err, int saved_errno)
{
	static const int statuses[] = {
		[ERROR_OTHER] = SONDE_REGION_BAD_NAME,
		[ERROR_NO_MEMORY] = SONDE_REGION_FAILED,
		[ERROR_SYSTEM] = SONDE_REGION_FAILED,
		[ERROR_USAGE] = SONDE_REGION_OUT_OF_ORDER,
		[ERROR_NOT_FOUND] = SONDE_REGION_BAD_NAME,
		[ERROR_DAMAGED] = SONDE_REGION_FAILED,
		[ERROR_UNSUPPORTED] = SONDE_REGION_UNAVAILABLE,
		[ERROR_LIMIT] = SONDE_REGION_PAST_LIMIT,
	};
	int status = err ? statuses[err->code] : SONDE_REGION_OK;
	if (err) {
		snprintf(last_error, sizeof(last_error), "%s", err->message);
		error_free(err);
	}
	errno = saved_errno;
	return status;
}

static void lock(void)
{
	pthread_mutex_lock(&state.lock);
}

static void unlock(void)
{
	pthread_mutex_unlock(&state.lock);
}

/* The parent's trees may have been in the middle of a change, so they are left alone. */
static void start_child(void)
{
	state.inherited_trees = state.results.trees.count;
	state.is_forked = true;
	state.has_written = false;
	own_tree = NULL;
	if (state.has_key)
		pthread_setspecific(state.key, NULL);
	unlock();
}

static void retire(void *tree)
{
	region_tree_retire(tree);
}

static struct error *choose_events(const char *text)
{
	SCOPED(event_list_fini) struct event_list events = {0};
	TRY(event_list_parse(&events, text, EVENT_DOMAIN_PERMITTED));
	struct event_list former = state.results.events;
	state.results.events = events;
	events = former;
	return NULL;
}

static void start(void)
{
	const char *events = secure_getenv("SONDE_REGION_EVENTS");
	const char *output = secure_getenv("SONDE_REGION_OUTPUT");
	const char *marks = secure_getenv("SONDE_REGION_MARKS");
	if (events && *events) {
		state.results.why_default_events = choose_events(events);
		state.events_are_fixed = !state.results.why_default_events;
	}
	state.output = output ? strdup(output) : NULL;
	state.wants_marks = marks && *marks && !text_equal(marks, "0");
	state.has_key = pthread_key_create(&state.key, retire) == 0;
	pthread_atfork(lock, unlock, start_child);
	state.is_started = true;
}

static struct error *add_own_tree(void)
{
	if (!state.results.events.events.count)
		TRY(choose_events(DEFAULT_EVENTS));
	TRY(region_tree_new(&state.results.events, &own_tree));
	if (!vec_push(&state.results.trees, own_tree)) {
		region_tree_free(TAKE(own_tree));
		return error_no_memory();
	}
	if (state.has_key)
		pthread_setspecific(state.key, own_tree);
	return NULL;
}

static struct error *check_name(const char *name)
{
	if (LIKELY(name && *name &&
		   strnlen(name, SONDE_REGION_MAX_NAME + 1) <= SONDE_REGION_MAX_NAME))
		return NULL;
	return error_new(ERROR_NOT_FOUND, "a name must have from 1 to %d bytes",
			 SONDE_REGION_MAX_NAME);
}

static struct error *send_mark(enum profile_mark_kind kind, const char *name)
{
	return mark_send(kind, name) ? NULL : error_system(errno, "leaving a mark");
}

static struct error *begin(const char *name)
{
	TRY(check_name(name));
	if (UNLIKELY(!own_tree)) {
		pthread_once(&state.once, start);
		lock();
		struct error *err = add_own_tree();
		unlock();
		TRY(err);
	}
	struct error *err = state.wants_marks ? send_mark(PROFILE_MARK_REGION_BEGIN, name) : NULL;
	error_keep_first(&err, region_tree_begin(own_tree, name));
	return err;
}

int sonde_region_begin(const char *name)
{
	int saved_errno = errno;
	return status_of(begin(name), saved_errno);
}

static struct error *end(const char *name)
{
	TRY(check_name(name));
	TRY(region_tree_check_end(own_tree, name));
	region_tree_end(own_tree);
	return state.wants_marks ? send_mark(PROFILE_MARK_REGION_END, name) : NULL;
}

int sonde_region_end(const char *name)
{
	int saved_errno = errno;
	return status_of(end(name), saved_errno);
}

int sonde_region_set_events(const char *events)
{
	int saved_errno = errno;
	pthread_once(&state.once, start);
	struct error *err = NULL;
	lock();
	if (state.results.trees.count > state.inherited_trees)
		err = error_new(ERROR_USAGE, "events must be chosen before any region begins");
	else if (!state.events_are_fixed)
		err = choose_events(events ?: "");
	unlock();
	return status_of(err, saved_errno);
}

static struct error *read_sum(const char *name, const char *event, double *value)
{
	TRY(check_name(name));
	TRY(check_name(event));
	if (!own_tree)
		return error_new(ERROR_USAGE, "this thread has begun no region");
	return region_tree_sum(own_tree, name, event, value);
}

int sonde_region_read(const char *name, const char *event, double *value)
{
	int saved_errno = errno;
	*value = NAN;
	return status_of(read_sum(name, event, value), saved_errno);
}

static struct error *write_results(const char *path)
{
	struct region_results own = state.results;
	own.trees.count -= state.inherited_trees;
	if (!own.trees.count)
		return error_new(ERROR_USAGE, "no region has begun");
	own.trees.items += state.inherited_trees;
	if (path && *path)
		return region_file_write(&own, path);
	if (!state.output || !*state.output)
		return region_file_write(&own, NULL);
	if (!state.is_forked || text_ends_with(state.output, "/"))
		return region_file_write(&own, state.output);
	// The file itself is the parent's.
	AUTO(free) char *beside = text_format("%s.%d", state.output, getpid());
	return beside ? region_file_write(&own, beside) : error_no_memory();
}

int sonde_region_write(const char *path)
{
	int saved_errno = errno;
	lock();
	struct error *err = write_results(path);
	state.has_written |= !err;
	unlock();
	return status_of(err, saved_errno);
}

/* At exit, or when the library is unloaded. Other threads may still run, so nothing is freed. */
__attribute__((destructor)) static void finish(void)
{
	if (!state.is_started)
		return;
	if (own_tree)
		region_tree_retire(own_tree);
	lock();
	if (state.has_key)
		pthread_key_delete(state.key);
	state.has_key = false;
	if (state.output ? *state.output != '\0' : !state.has_written)
		error_free(write_results(NULL));
	unlock();
}

void sonde_region_set_marks(int on)
{
	pthread_once(&state.once, start);
	state.wants_marks = on;
}

int sonde_pause(void)
{
	int saved_errno = errno;
	return status_of(send_mark(PROFILE_MARK_PAUSE, ""), saved_errno);
}

int sonde_resume(void)
{
	int saved_errno = errno;
	return status_of(send_mark(PROFILE_MARK_RESUME, ""), saved_errno);
}

const char *sonde_region_last_error(void)
{
	return last_error;
}
