/* The ps_hwpc_ calls: the order in which they may come, and the state of the process. */
#include <locale.h>
#include <pthread.h>
#include <stdio.h>

#include "base/log.h"
#include "base/text/escape.h"
#include "lib/write_signals.h"
#include "perfsuite/lib/measurement.h"
#include "pshwpc.h"

/* A thread holds the lock for reading while it works on its own measurement, and for writing to
 * change anything here. */
static pthread_rwlock_t lock = PTHREAD_RWLOCK_INITIALIZER;
static struct {
	bool is_initialized;
	bool is_inherited; // through fork, so that the child may or may not initialize for itself
	struct ps_config config;
	struct self_sampler *sampler;
	pthread_key_t own; // each thread's measurement
	VEC(struct measurement *) measurements;
	uint32_t threads_numbered;
} library;

static void unlock(pthread_rwlock_t **held)
{
	pthread_rwlock_unlock(*held);
}

/* To the end of the scope. `how` is rd or wr. */
#define HOLD(how)      \
	SCOPED(unlock) \
	__attribute__((unused)) pthread_rwlock_t *held = (pthread_rwlock_##how##lock(&lock), &lock)

/* Our files have a decimal point and English dates, whatever locale the program has set. */
static locale_t enter_c_locale(void)
{
	return uselocale(newlocale(LC_ALL_MASK, "C", (locale_t)0));
}

static void leave_c_locale(const locale_t *before)
{
	locale_t ours = uselocale(*before);
	if (ours != *before)
		freelocale(ours);
}

#define IN_C_LOCALE \
	SCOPED(leave_c_locale) __attribute__((unused)) locale_t locale = enter_c_locale()

static void write_debug_line(const char *message)
{
	SCOPED(buffer_fini) struct buffer line = {0};
	escape_printable(&line, message);
	dprintf(STDERR_FILENO, "libpshwpc: %s\n", buffer_text(&line) ?: "out of memory");
}

/* Takes the error over. `failure` is the code for it. */
static int status_of(struct error *err, int failure)
{
	if (!err)
		return PS_SUCCESS;
	log_at(LOG_NOTICE, "%s", err->message);
	int status = err->code == ERROR_NO_MEMORY ? PS_NO_MEMORY : failure;
	error_free(err);
	return status;
}

static void drop_measurements(void)
{
	vec_each(measurement, &library.measurements)
		measurement_free(*measurement);
	vec_fini(&library.measurements);
	library.threads_numbered = 0;
}

static void release(void)
{
	if (library.is_initialized)
		pthread_key_delete(library.own);
	drop_measurements();
	self_sampler_free(library.sampler);
	ps_config_fini(&library.config);
	memset(&library, 0, sizeof(library));
}

/* A shutdown may have freed the measurement since the thread began to exit. */
static void on_thread_exit(void *own)
{
	HOLD(wr);
	vec_each(measurement, &library.measurements) {
		if (*measurement != own || (*measurement)->tid != (uint32_t)gettid())
			continue;
		if ((*measurement)->state == RUNNING)
			error_free(measurement_suspend(own));
		measurement_free(own);
		*measurement = library.measurements.items[--library.measurements.count];
		return;
	}
}

static void before_fork(void)
{
	pthread_rwlock_wrlock(&lock);
}

static void after_fork_in_parent(void)
{
	pthread_rwlock_unlock(&lock);
}

/* The counters are the parent's. So is the sampler, whose thread and rings are not here to free. */
static void after_fork_in_child(void)
{
	pthread_rwlock_init(&lock, NULL);
	if (!library.is_initialized)
		return;
	drop_measurements();
	pthread_setspecific(library.own, NULL);
	library.sampler = NULL;
	library.is_inherited = true;
}

static void prepare_process(void)
{
	if (ps_debug_level())
		log_configure(write_debug_line, ps_debug_level());
	pthread_atfork(before_fork, after_fork_in_parent, after_fork_in_child);
}

static struct error *start_sampler(void)
{
	return library.config.is_profile && !library.sampler
		       ? self_sampler_new(&library.config, &library.sampler)
		       : NULL;
}

static int initialize(void)
{
	IN_C_LOCALE;
	struct ps_settings settings = {0};
	int status = status_of(ps_settings_complete(&settings)
				       ?: ps_config_load(&settings, &library.config),
			       PS_BAD_CONFIG);
	if (status == PS_SUCCESS)
		status = status_of(start_sampler(), PS_UNAVAILABLE);
	if (status == PS_SUCCESS && pthread_key_create(&library.own, on_thread_exit) != 0)
		status = PS_NO_MEMORY;
	return status;
}

int ps_hwpc_init(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	pthread_once(&once, prepare_process);
	HOLD(wr);
	if (library.is_initialized && !library.is_inherited)
		return PS_ALREADY_INITIALIZED;
	release();
	int status = initialize();
	if (status == PS_SUCCESS)
		library.is_initialized = true;
	else
		release();
	return status;
}

int ps_hwpc_shutdown(void)
{
	HOLD(wr);
	int status = library.is_initialized ? PS_SUCCESS : PS_NOT_INITIALIZED;
	release();
	return status;
}

static struct measurement *own_measurement(void)
{
	return library.is_initialized ? pthread_getspecific(library.own) : NULL;
}

static struct error *add_measurement(void)
{
	struct measurement *own;
	if (!vec_reserve(&library.measurements, 1))
		return error_no_memory();
	TRY(start_sampler());
	TRY(measurement_new(&library.config, library.sampler, &own));
	own->number = library.threads_numbered++;
	library.measurements.items[library.measurements.count++] = own;
	return pthread_setspecific(library.own, own) == 0 ? NULL : error_no_memory();
}

static int start(struct measurement *own)
{
	if (own->state == RUNNING)
		return PS_ALREADY_STARTED;
	if (own->state == STOPPED)
		measurement_clear(own);
	return status_of(measurement_resume(own), PS_FAILURE);
}

int ps_hwpc_start(void)
{
	{
		HOLD(rd);
		if (own_measurement())
			return start(own_measurement());
	}
	HOLD(wr);
	if (!library.is_initialized)
		return PS_NOT_INITIALIZED;
	return status_of(add_measurement(), PS_UNAVAILABLE) ?: start(own_measurement());
}

/* Finds the calling thread's measurement, if that is running or suspended. */
static int find_started(struct measurement **out)
{
	*out = own_measurement();
	if (!library.is_initialized)
		return PS_NOT_INITIALIZED;
	return *out && (*out)->state != STOPPED ? PS_SUCCESS : PS_NOT_STARTED;
}

static int hold_still(struct measurement *own)
{
	return own->state == RUNNING ? status_of(measurement_suspend(own), PS_FAILURE) : PS_SUCCESS;
}

int ps_hwpc_suspend(void)
{
	HOLD(rd);
	struct measurement *own;
	return find_started(&own) ?: own->state == RUNNING ? hold_still(own) : PS_NOT_STARTED;
}

int ps_hwpc_read(long long *values)
{
	HOLD(rd);
	struct measurement *own;
	int status = values ? find_started(&own) : PS_INVALID_ARGUMENT;
	if (status != PS_SUCCESS)
		return status;
	return status_of(library.config.is_profile
				 ? error_new(ERROR_UNSUPPORTED, "a profile has no counts to read")
				 : measurement_read(own, values),
			 PS_UNAVAILABLE);
}

enum action { RESET, WRITE, STOP };

static int act(struct measurement *own, enum action action, const char *prefix)
{
	if (action == RESET) {
		measurement_clear(own);
		return PS_SUCCESS;
	}
	IN_C_LOCALE;
	WITHOUT_WRITE_SIGNALS;
	struct error *err = measurement_save(own, prefix, library.threads_numbered > 1);
	if (!err && action == STOP)
		own->state = STOPPED;
	return status_of(err, PS_CANNOT_WRITE);
}

/* Our own work is no part of what is measured. */
static int act_while_suspended(enum action action, const char *prefix)
{
	HOLD(rd);
	struct measurement *own;
	int status = find_started(&own);
	if (status != PS_SUCCESS)
		return status;
	bool resumes = own->state == RUNNING && action != STOP;
	status = hold_still(own) ?: act(own, action, prefix);
	int resumed = resumes && own->state == SUSPENDED ? start(own) : PS_SUCCESS;
	return status ?: resumed;
}

int ps_hwpc_reset(void)
{
	return act_while_suspended(RESET, NULL);
}

int ps_hwpc_xml_write(const char *prefix)
{
	return act_while_suspended(WRITE, prefix);
}

int ps_hwpc_stop(const char *prefix)
{
	return act_while_suspended(STOP, prefix);
}

int ps_hwpc_numevents(int *count)
{
	HOLD(rd);
	if (!count || !library.is_initialized)
		return count ? PS_NOT_INITIALIZED : PS_INVALID_ARGUMENT;
	*count = library.config.names.count;
	return PS_SUCCESS;
}

int ps_hwpc_eventnames(char ***names)
{
	HOLD(rd);
	if (!names || !library.is_initialized)
		return names ? PS_NOT_INITIALIZED : PS_INVALID_ARGUMENT;
	*names = (char **)library.config.names.items;
	return PS_SUCCESS;
}

static void stop_at_exit(void)
{
	ps_hwpc_stop(NULL);
	ps_hwpc_shutdown();
}

int ps_hwpc_psrun(void)
{
	int status = ps_hwpc_init() ?: ps_hwpc_start();
	return status ?: atexit(stop_at_exit) == 0 ? PS_SUCCESS : PS_NO_MEMORY;
}
