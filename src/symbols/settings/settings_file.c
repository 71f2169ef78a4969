#include "symbols/settings/settings_file.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <strings.h>
#include <sys/file.h>
#include <sys/stat.h>

#include "base/clock.h"
#include "base/io/file.h"
#include "base/io/file_replace.h"
#include "base/log.h"
#include "base/text/lines.h"

#define BLANKS " \t"

enum { MAX_FILE_SIZE = 1 << 20, LOCK_WAIT_SECONDS = 60 };

const char *setting_kind_name(enum setting_kind kind)
{
	static const char *const names[] = {"map",     "debug-file",  "debug-dir",
					    "sysroot", "source-path", ""};
	return names[kind];
}

void settings_file_fini(struct settings_file *file)
{
	vec_fini(&file->settings);
	arena_fini(&file->text);
	if (file->is_locked)
		close(file->lock_fd);
}

/* NULL for a user without a home. */
static const char *user_settings_base(const char **within)
{
	const char *config = getenv("XDG_CONFIG_HOME"), *home = getenv("HOME");
	*within = config && *config == '/' ? "" : "/.config";
	return !**within ? config : home && *home ? home : NULL;
}

static const char *profile_settings_path(struct arena *arena, const char *profile_path)
{
	struct stat status;
	bool is_folder = stat(profile_path, &status) == 0 && S_ISDIR(status.st_mode);
	return arena_format(arena, is_folder ? "%s/all.symbols" : "%s.symbols", profile_path);
}

/* The last part is left as it is: it may end with @MODULE, or be a link whose name holds a pid. */
static const char *absolute_path(struct arena *arena, const char *start, const char *path)
{
	if (text_starts_with(path, "~/") && getenv("HOME")) {
		start = getenv("HOME");
		path += 2;
	}
	char *joined = *path == '/' ? arena_strdup(arena, path)
				    : arena_format(arena, "%s/%s", start, path);
	if (!joined)
		return NULL;
	char real[PATH_MAX];
	for (size_t length = strlen(joined); length > 1 && joined[length - 1] == '/';)
		joined[--length] = '\0';
	char *slash = strrchr(joined, '/');
	if (!slash || text_equal(slash, "/.") || text_equal(slash, "/.."))
		return realpath(joined, real) ? arena_strdup(arena, real) : joined;
	*slash = '\0';
	bool resolved = realpath(joined, real);
	*slash = '/';
	return resolved ? arena_format(arena, "%s%s", real, slash) : joined;
}

static const char *absolute_value(struct arena *arena, const char *start, enum setting_kind kind,
				  const char *value)
{
	if (kind != SETTING_SOURCE_PATH)
		return absolute_path(arena, start, value);
	const char *equals = strchr(value, '=');
	if (!equals || !equals[1])
		return arena_strdup(arena, value);
	const char *new_folder = absolute_path(arena, start, equals + 1);
	return new_folder ? arena_format(arena, "%.*s=%s", (int)(equals - value), value, new_folder)
			  : NULL;
}

/* Takes "map x", and also "--map=x", "Map: x" and the like. */
static enum setting_kind parse_line(const char *line, const char **value)
{
	line += strspn(line, BLANKS "-");
	size_t length = strcspn(line, BLANKS "=:");
	*value = line + length + strspn(line + length, BLANKS "=:");
	enum setting_kind kind = 0;
	while (kind < SETTING_NONE && (strlen(setting_kind_name(kind)) != length ||
				       strncasecmp(line, setting_kind_name(kind), length) != 0))
		kind++;
	return **value ? kind : SETTING_NONE;
}

static bool begins_comment(const char *at)
{
	size_t blanks = strspn(at, BLANKS);
	return blanks && at[blanks] == '#';
}

/* A blank and a `#` begin a comment, unless they are in quotes or in a path that exists. */
static const char *bare_value(struct arena *arena, const char *folder, enum setting_kind kind,
			      const char *value)
{
	const char *quote = *value == '"' ? strrchr(value + 1, '"') : NULL;
	if (quote && quote > value + 1 && strchr("#", quote[1 + strspn(quote + 1, BLANKS)]))
		return arena_copy(arena, value + 1, quote - value - 1);
	const char *path =
		kind == SETTING_SOURCE_PATH ? (strchr(value, '=') ?: value - 1) + 1 : value;
	for (const char *at = path; (at = strpbrk(at, BLANKS)); at++) {
		if (!begins_comment(at))
			continue;
		const char *end = at + strspn(at, BLANKS) + 1;
		while (*end && !strchr("/@", *end) && !begins_comment(end))
			end++;
		const char *longer = arena_copy(arena, path, end - path);
		if (!longer || !(longer = absolute_path(arena, folder, longer)))
			return NULL;
		if (access(longer, F_OK) != 0)
			return arena_copy(arena, value, at - value);
		at = end - 1;
	}
	return value;
}

static struct error *add_line(struct settings_file *file, const char *folder, struct bytes line)
{
	struct setting setting = {.line = arena_copy(&file->text, line.data, line.size)};
	if (!setting.line)
		return error_no_memory();
	const char *value, *first = setting.line + strspn(setting.line, BLANKS);
	setting.kind = parse_line(setting.line, &value);
	if (setting.kind == SETTING_NONE && *first && *first != '#')
		log_at(LOG_NOTICE,
		       "%s:%u: skipped: a line is map, debug-file, debug-dir, sysroot or "
		       "source-path, and then a value",
		       file->path, file->settings.count + 1);
	value = bare_value(&file->text, folder, setting.kind, value);
	if (value && setting.kind != SETTING_NONE)
		value = absolute_value(&file->text, folder, setting.kind, value);
	setting.value = value;
	return value && vec_push(&file->settings, setting) ? NULL : error_no_memory();
}

struct error *settings_file_parse(struct settings_file *file, struct bytes bytes)
{
	if (bytes.size > MAX_FILE_SIZE)
		return error_new(ERROR_DAMAGED, "%s is not a text file of up to 1 MB", file->path);
	TRY(error_wrap(lines_check(bytes), "%s", file->path));

	const char *folder = arena_format(
		&file->text, "%.*s.", (int)(text_base_name(file->path) - file->path), file->path);
	if (!folder)
		return error_no_memory();
	for (struct lines lines = lines_of(bytes); lines_next(&lines);)
		TRY(add_line(file, folder, piece_trim_end(lines.line)));
	return NULL;
}

/* Anyone can put a file beside a profile in /tmp, and so choose its names and its source files. */
static struct error *check_owner(const char *path, const char *profile_path)
{
	struct stat settings, profile;
	if (lstat(path, &settings) != 0 || settings.st_uid == geteuid() || settings.st_uid == 0 ||
	    (stat(profile_path, &profile) == 0 && settings.st_uid == profile.st_uid))
		return NULL;
	return error_new(ERROR_UNSUPPORTED,
			 "%s is not used: it belongs neither to you nor to the profile's owner",
			 path);
}

/* The lock is on the folder, since each change replaces the file. Where the file system has no such
 * locks, or the folder is out of reach, the change goes ahead without. */
static struct error *lock_folder(struct settings_file *file)
{
	error_free(file_make_parents(file->path));
	const char *folder = arena_format(
		&file->text, "%.*s.", (int)(text_base_name(file->path) - file->path), file->path);
	if (!folder)
		return error_no_memory();
	file->lock_fd = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	file->is_locked = file->lock_fd >= 0;
	// Anyone who can read the folder can lock it, so the wait has an end.
	uint64_t deadline = clock_now() + LOCK_WAIT_SECONDS * NS_PER_SECOND;
	while (file->is_locked && flock(file->lock_fd, LOCK_EX | LOCK_NB) && errno == EWOULDBLOCK) {
		if (clock_now() > deadline)
			return error_new(ERROR_OTHER, "%s: another program keeps its folder locked",
					 file->path);
		clock_sleep(5 * NS_PER_MS);
	}
	return NULL;
}

static struct error *read_file(struct settings_file *file, const char *profile_path, bool locks)
{
	const char *within, *base = user_settings_base(&within);
	if (!profile_path && !base)
		return NULL;
	file->path = profile_path ? profile_settings_path(&file->text, profile_path)
				  : arena_format(&file->text, "%s%s/sonde/symbols", base, within);
	if (!file->path)
		return error_no_memory();
	if (locks)
		TRY(lock_folder(file));
	if (profile_path)
		TRY(check_owner(file->path, profile_path));
	if (access(file->path, F_OK))
		return NULL;
	SCOPED(file_unmap) struct bytes bytes = {0};
	TRY(file_map(file->path, &bytes));
	return settings_file_parse(file, bytes);
}

struct error *settings_file_read(struct settings_file *file, const char *profile_path)
{
	return read_file(file, profile_path, false);
}

struct error *settings_file_read_locked(struct settings_file *file, const char *profile_path)
{
	return read_file(file, profile_path, true);
}

static void drop_setting(struct settings_file *file, uint32_t index)
{
	struct setting *place = &file->settings.items[index];
	memmove(place, place + 1, (--file->settings.count - index) * sizeof(*place));
}

/* There is one sysroot, and one rule for each OLD of OLD=NEW. */
static bool is_replaced_by(const struct setting *old, const char *value)
{
	if (old->kind == SETTING_SOURCE_PATH)
		return strncmp(old->value, value, strcspn(value, "=") + 1) == 0;
	return old->kind == SETTING_SYSROOT;
}

struct error *settings_file_add(struct settings_file *file, enum setting_kind kind,
				const char *value, struct setting *added)
{
	*added = (struct setting){.kind = kind,
				  .value = absolute_value(&file->text, ".", kind, value)};
	if (!added->value)
		return error_no_memory();
	if (strpbrk(added->value, "\r\n") || text_ends_with(added->value, " "))
		return error_new(ERROR_UNSUPPORTED,
				 "'%s' cannot be saved: it has a line break or ends with a blank",
				 value);
	for (uint32_t i = file->settings.count; i--;) {
		const struct setting *old = &file->settings.items[i];
		if (old->kind == kind && text_equal(old->value, added->value))
			return NULL;
		if (old->kind == kind && is_replaced_by(old, added->value))
			drop_setting(file, i);
	}
	added->line = arena_format(&file->text, "%s %s", setting_kind_name(kind), added->value);
	return added->line && vec_push(&file->settings, *added) ? NULL : error_no_memory();
}

static bool is_named_by(const struct setting *setting, const char *value)
{
	if (!value || !text_starts_with(setting->value, value))
		return false;
	char next = setting->value[strlen(value)];
	return !next || (setting->kind == SETTING_MAP && next == '@') ||
	       (setting->kind == SETTING_SOURCE_PATH && next == '=');
}

struct error *settings_file_remove(struct settings_file *file, const char *value)
{
	uint32_t count_before = file->settings.count;
	for (uint32_t i = file->settings.count; i--;) {
		const struct setting *old = &file->settings.items[i];
		if (old->kind != SETTING_NONE &&
		    is_named_by(old, absolute_value(&file->text, ".", old->kind, value)))
			drop_setting(file, i);
	}
	if (file->settings.count == count_before)
		return error_new(ERROR_NOT_FOUND, "%s is not in %s; see 'sonde symbols list'",
				 value, file->path ?: "the settings");
	return NULL;
}

struct error *settings_file_write(const struct settings_file *file)
{
	if (!file->path)
		return error_new(ERROR_NOT_FOUND,
				 "settings need a place: set HOME or XDG_CONFIG_HOME");
	if (!file->settings.count)
		return unlink(file->path) ? error_system(errno, "%s", file->path) : NULL;
	SCOPED(buffer_fini) struct buffer text = {0};
	vec_each(setting, &file->settings) {
		buffer_put_text(&text, setting->line);
		buffer_put_u8(&text, '\n');
	}
	if (text.failed)
		return error_no_memory();
	SCOPED(file_replacement_fini) struct file_replacement replacement = {0};
	TRY(file_make_parents(file->path));
	TRY(file_replacement_begin(&replacement, file->path));
	TRY(file_write_all(replacement.fd, file->path, buffer_bytes(&text)));
	return file_replacement_commit(&replacement);
}
