#include "binary/debuginfod.h"

#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <sys/stat.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/shared_library.h"
#include "base/text/text.h"
#include "binary/elf_image.h"

enum { DEFAULT_TIMEOUT_SECONDS = 10, SURELY_BYTES = 100000 };

struct debuginfod_client;
typedef int progress_callback(struct debuginfod_client *client, long received, long total);

/* The part of <elfutils/debuginfod.h> that we call, so that building needs no more than libc. */
struct debuginfod_client *debuginfod_begin(void);
void debuginfod_end(struct debuginfod_client *);
int debuginfod_find_debuginfo(struct debuginfod_client *, const unsigned char *id, int size,
			      char **path);
void debuginfod_set_progressfn(struct debuginfod_client *, progress_callback *);
void debuginfod_set_user_data(struct debuginfod_client *, void *);
void *debuginfod_get_user_data(struct debuginfod_client *);

// clang-format off
#define DEBUGINFOD_FUNCTIONS(F) \
	F(debuginfod_begin) F(debuginfod_end) F(debuginfod_find_debuginfo) \
	F(debuginfod_set_progressfn) F(debuginfod_set_user_data) F(debuginfod_get_user_data)
// clang-format on

static struct {
	DEBUGINFOD_FUNCTIONS(FUNCTION_POINTER)
} calls;

static atomic_bool has_timed_out;

struct download {
	const char *name;
	long received;
	uint64_t timeout, last_change, last_message;
	bool has_spoken, timed_out;
};

const char *debuginfod_missing(void)
{
	static struct shared_library library =
		SHARED_LIBRARY("libdebuginfod.so.1", calls, DEBUGINFOD_FUNCTIONS);
	return shared_library_missing(&library);
}

static void tell_if_missing(void)
{
	if (debuginfod_missing())
		log_at(LOG_NOTICE, "DEBUGINFOD_URLS is set, but libdebuginfod cannot be loaded: %s",
		       debuginfod_missing());
}

/* Returning 1 cancels the request. */
static int on_progress(struct debuginfod_client *client, long received, long total)
{
	struct download *download = calls.debuginfod_get_user_data(client);
	uint64_t now = clock_now();
	// Until a server answers, libdebuginfod counts its own polls in place of bytes.
	if (total <= 0 && received < SURELY_BYTES)
		received = 0;
	if (received != download->received) {
		download->received = received;
		download->last_change = now;
	}
	if (now - download->last_message >= 2 * NS_PER_SECOND) {
		download->last_message = now;
		if (total > 0)
			log_at(LOG_NOTICE, "downloading debug data for %s: %.1f of %.1f MB",
			       download->name, received / 1e6, total / 1e6);
		else if (received) // a server need not tell the size
			log_at(LOG_NOTICE, "downloading debug data for %s: %.1f MB", download->name,
			       received / 1e6);
		else if (!download->has_spoken)
			log_at(LOG_NOTICE, "asking DEBUGINFOD_URLS for the debug data of %s",
			       download->name);
		download->has_spoken = true;
	}
	download->timed_out = download->timeout && now - download->last_change > download->timeout;
	return download->timed_out;
}

/* As for libdebuginfod, zero or less means none. */
static uint64_t timeout_setting(void)
{
	const char *text = getenv("DEBUGINFOD_TIMEOUT");
	long seconds = text && *text ? strtol(text, NULL, 10) : DEFAULT_TIMEOUT_SECONDS;
	return seconds > 0 ? MIN(seconds, INT32_MAX) * NS_PER_SECOND : 0;
}

/* Up to 0.188, libdebuginfod takes a cancelled request for a miss, and leaves an empty file that
 * keeps every program from asking again for ten minutes. The places are those of its manual. */
static void forget_miss(struct bytes build_id)
{
	static const char *const places[][2] = {
		{"DEBUGINFOD_CACHE_PATH", ""},
		{"HOME", "/.debuginfod_client_cache"},
		{"XDG_CACHE_HOME", "/debuginfod_client"},
		{"HOME", "/.cache/debuginfod_client"},
	};
	for (size_t i = 0; i < COUNT_OF(places); i++) {
		char id[BUILD_ID_TEXT_SIZE];
		const char *base = getenv(places[i][0]);
		AUTO(free)
		char *path = base ? text_format("%s%s/%s/debuginfo", base, places[i][1],
						build_id_format(build_id, id))
				  : NULL;
		struct stat status;
		if (path && lstat(path, &status) == 0 && S_ISREG(status.st_mode) && !status.st_size)
			unlink(path);
	}
}

bool debuginfod_is_wanted(void)
{
	const char *urls = getenv("DEBUGINFOD_URLS");
	return urls && urls[strspn(urls, " ")];
}

struct error *debuginfod_fetch(struct bytes build_id, const char *name, char **path)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	pthread_once(&once, tell_if_missing);
	if (debuginfod_missing())
		return error_new(ERROR_UNSUPPORTED, "libdebuginfod cannot be loaded");
	if (has_timed_out)
		return error_new(ERROR_NOT_FOUND, "not asked, after an earlier time-out");
	struct debuginfod_client *client = calls.debuginfod_begin();
	if (!client)
		return error_no_memory();

	uint64_t now = clock_now();
	struct download download = {.name = name,
				    .received = 0,
				    .timeout = timeout_setting(),
				    .last_change = now,
				    .last_message = now};
	calls.debuginfod_set_user_data(client, &download);
	calls.debuginfod_set_progressfn(client, on_progress);
	int fd = calls.debuginfod_find_debuginfo(client, build_id.data, build_id.size, path);
	calls.debuginfod_end(client);
	if (fd >= 0) {
		close(fd);
		return NULL;
	}
	if (download.timed_out)
		forget_miss(build_id);
	// ETIME after some data is DEBUGINFOD_MAXTIME, and says nothing of the next file.
	if (!download.timed_out && (fd != -ETIME || download.received))
		return fd == -ENOENT ? error_new(ERROR_NOT_FOUND, "no server has it")
				     : error_system(-fd, "no answer");
	if (!atomic_exchange(&has_timed_out, true))
		log_at(LOG_NOTICE, "the servers of DEBUGINFOD_URLS timed out and will not be asked "
				   "again; DEBUGINFOD_TIMEOUT sets the seconds to wait");
	return error_new(ERROR_NOT_FOUND, "timed out");
}
