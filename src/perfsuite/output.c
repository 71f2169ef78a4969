#include "perfsuite/output.h"

#include <errno.h>
#include <fcntl.h>
#include <pwd.h>
#include <sys/utsname.h>

#include "base/io/buffer_stream.h"
#include "base/io/file.h"
#include "base/log.h"
#include "base/text/text.h"
#include "events/perf_open.h"
#include "os/job/launcher_job.h"
#include "perfsuite/split.h"
#include "perfsuite/text.h"
#include "perfsuite/write.h"
#include "profile/writer.h"

/* NULL without memory. glibc's name service loads modules into the measured program, and crashes
 * if an allocation fails, so it is asked only about users whom /etc/passwd does not list. */
static const char *user_name(struct arena *arena)
{
	struct passwd entry, *found = NULL;
	char storage[4096];
	FILE *local = fopen("/etc/passwd", "re");
	if (!local && errno == ENOMEM)
		return NULL;
	while (local && fgetpwent_r(local, &entry, storage, sizeof(storage), &found) == 0 &&
	       entry.pw_uid != getuid())
		continue;
	if (local)
		fclose(local);
	if (!found)
		getpwuid_r(getuid(), &entry, storage, sizeof(storage), &found);
	return found ? arena_strdup(arena, found->pw_name) : arena_format(arena, "%u", getuid());
}

struct error *ps_describe_here(struct ps_document *document, const struct ps_settings *settings,
			       time_t began)
{
	struct machine *machine = ps_document_add_machine(document);
	TRY(machine ? machine_describe(machine) : error_no_memory());
	struct utsname system = {0};
	struct launcher_job job;
	struct tm parts;
	uname(&system);
	bool is_in_job = launcher_job_find(environ, &job);
	const char *date = ps_format_date(&document->text, localtime_r(&began, &parts));
	const char *domain_name = arena_strdup(&document->text, system.domainname);
	const char *user = user_name(&document->text);
	vec_each(report, &document->reports) {
		report->machine = machine;
		report->run.date = date;
		report->run.domain_name = domain_name;
		report->run.user = user;
		report->run.annotation = settings->annotation;
		if (!report->run.host || !*report->run.host)
			report->run.host = machine->host;
		if (is_in_job && report->run.rank == NO_INDEX)
			report->run.rank = job.rank;
	}
	return date && domain_name && user ? NULL : error_no_memory();
}

char *ps_file_stem(const char *prefix, const struct ps_run *run, bool with_host)
{
	// A process can give itself any name.
	char name[200] = "", thread[16] = "";
	if (!*text_base_name(prefix))
		snprintf(name, sizeof(name), "%s", run->command);
	for (char *c = name; *c; c++)
		if (*c == '/' || (unsigned char)*c < ' ' || (c == name && strchr(".-", *c)))
			*c = '_';
	if (run->thread != NO_INDEX)
		snprintf(thread, sizeof(thread), ".%u", run->thread);
	return text_format("%s%s%s.%u%s%s", prefix, name, thread, run->pid, with_host ? "." : "",
			   with_host ? run->host : "");
}

static struct error *create(const char *stem, const char *suffix, bool has_addresses, char **out,
			    int *fd)
{
	mode_t mode = has_addresses && perf_event_is_privileged() ? 0600 : 0666;
	for (unsigned number = 1;; number++) {
		AUTO(free)
		char *path = number == 1 ? text_format("%s.%s", stem, suffix)
					 : text_format("%s-%u.%s", stem, number, suffix);
		if (!path)
			return error_no_memory();
		*fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
		if (*fd >= 0) {
			log_at(LOG_STEPS, "writing %s", path);
			*out = TAKE(path);
			return NULL;
		}
		if (errno != EEXIST)
			return error_system(errno, "cannot write %s", path);
	}
}

static struct error *write_report(struct ps_report *report, bool as_text, FILE *stream)
{
	if (!as_text) {
		ps_write_xml(report, 1, false, PS_USUAL_INDENT, stream);
		return NULL;
	}
	if (report->kind == PS_RAW)
		ps_report_join_lines(report);
	return ps_write_text(report, &(struct ps_text_options){0}, stream);
}

/* By way of memory, since stdio goes on after a write that failed. */
static struct error *fill(int fd, const char *path, struct ps_report *report, bool as_text)
{
	SCOPED(buffer_fini) struct buffer text = {0};
	FILE *stream = buffer_open_stream(&text);
	if (!stream)
		return error_no_memory();
	struct error *err = write_report(report, as_text, stream);
	fclose(stream);
	return err
		       ?: text.failed ? error_no_memory()
				      : file_write_all(fd, path, buffer_bytes(&text));
}

struct error *ps_save_report(struct ps_report *report, const struct ps_settings *settings,
			     const char *stem)
{
	bool as_text = ps_settings_want_text(settings);
	AUTO(free) char *path = NULL;
	AUTO(close) int fd = -1;
	TRY(create(stem, as_text ? "txt" : "xml", report->kind != PS_COUNTS, &path, &fd));
	struct error *err = fill(fd, path, report, as_text);
	if (!err && close(TAKE_FD(fd)) != 0)
		err = error_system(errno, "writing %s", path);
	// Half a report would only mislead.
	if (err)
		unlink(path);
	return err;
}

struct error *ps_create_companion(const char *stem, bool has_samples, char **path)
{
	AUTO(close) int fd = -1;
	return create(stem, "sonde", has_samples, path, &fd);
}

struct error *ps_fill_companion(const char *path, struct profile *profile, uint32_t tid)
{
	AUTO(close) int fd = open(path, O_WRONLY | O_NOFOLLOW | O_CLOEXEC);
	if (fd < 0)
		return error_system(errno, "cannot write %s", path);
	AUTO(profile_writer_free) struct profile_writer *writer = NULL;
	TRY(profile_writer_new(profile, fd, path, &writer));
	vec_each(total, &profile->totals)
		if (total->samples && profile->threads.items[total->activity.thread].tid == tid)
			TRY(profile_writer_add_total(writer, total));
	TRY(profile_writer_flush(writer));
	return close(TAKE_FD(fd)) != 0 ? error_system(errno, "writing %s", path) : NULL;
}
