#include "binary/debug_file.h"

#include <errno.h>
#include <libdeflate.h>
#include <sys/stat.h>

#include "base/io/cursor.h"
#include "base/log.h"
#include "base/text/text.h"
#include "binary/debuginfod.h"

#define SYSTEM_DEBUG_DIR "/usr/lib/debug"

struct debug_link {
	const char *name; // NULL if there is none
	uint32_t crc;
};

struct shared_link {
	const char *path; // NULL if there is none
	struct bytes id;
	bool is_shared_file; // the section only gives the id of its own file
};

/* One search. Once it has found DWARF, further candidates are passed over. */
struct lookup {
	const struct debug_search *search;
	const struct elf_image *image;
	bool wants_shared; // dwz's file, and not the image's own
	struct bytes build_id;
	struct debug_link link;
	char *folder; // where the image really is, without a final slash
	struct elf_image *found;
	bool is_done;
	struct error *refusal;
};

static struct cursor section_cursor(const struct elf_image *image, const char *name)
{
	return elf_image_section_cursor(image, elf_image_find_section(image, name));
}

/* dwz names its file in GNU's way or, with --dwarf-5, in the standard's. */
static struct shared_link read_shared_link(const struct elf_image *image)
{
	struct shared_link link = {0};
	struct cursor c = section_cursor(image, ".gnu_debugaltlink");
	if (cursor_left(&c)) {
		link.path = cursor_string(&c);
		link.id = cursor_bytes(&c, cursor_left(&c));
	} else {
		c = section_cursor(image, ".debug_sup");
		cursor_skip(&c, 2); // version
		link.is_shared_file = cursor_u8(&c);
		link.path = cursor_string(&c);
		link.id = cursor_bytes(&c, cursor_uleb(&c));
	}
	return c.failed ? (struct shared_link){0} : link;
}

static struct debug_link read_debug_link(const struct elf_image *image)
{
	struct cursor c = section_cursor(image, ".gnu_debuglink");
	// The name is that of a file, and may not lead out of the folders that are searched.
	struct debug_link link = {.name = text_base_name(cursor_string(&c))};
	cursor_skip(&c, -cursor_offset(&c) % 4);
	link.crc = cursor_le32(&c);
	return c.failed || !*link.name ? (struct debug_link){0} : link;
}

static struct error *check_build_id(struct bytes wanted, const struct elf_image *candidate,
				    const char *wanted_by)
{
	struct shared_link link = read_shared_link(candidate);
	struct bytes id = link.is_shared_file ? link.id : candidate->build_id;
	if (build_id_equal(wanted, id))
		return NULL;
	char theirs[BUILD_ID_TEXT_SIZE], ours[BUILD_ID_TEXT_SIZE];
	return error_new(ERROR_NOT_FOUND, "%s has build id %s, but %s needs %s", candidate->path,
			 id.size ? build_id_format(id, theirs) : "none", wanted_by,
			 build_id_format(wanted, ours));
}

struct error *debug_file_check(const struct elf_image *image, const struct elf_image *candidate)
{
	struct debug_link link = read_debug_link(image);
	if (image->build_id.size && (candidate->build_id.size || !link.name))
		return check_build_id(image->build_id, candidate, image->path);
	if (!link.name)
		return error_new(ERROR_NOT_FOUND,
				 "%s has neither a build id nor a debug link to check %s against",
				 image->path, candidate->path);
	uint32_t crc = libdeflate_crc32(0, candidate->bytes.data, candidate->bytes.size);
	if (crc != link.crc)
		return error_new(ERROR_NOT_FOUND, "%s has CRC %08x, but %s needs %08x",
				 candidate->path, crc, image->path, link.crc);
	return NULL;
}

bool debug_file_has_dwarf(const struct elf_image *image)
{
	const struct elf_section *info = elf_image_find_section(image, ".debug_info");
	return info && info->type != SHT_NOBITS && info->size;
}

void debug_search_note(const struct debug_search *search, const char *path, const char *outcome)
{
	log_at(LOG_FILES, "debug file %s: %s", path, outcome);
	if (search->trace)
		search->trace(search->trace_context, path, outcome);
}

static struct error *open_candidate(const struct lookup *lookup, const char *path,
				    struct elf_image **out)
{
	TRY(elf_image_open(path, out));
	if ((*out)->sections_lost)
		return error_new(ERROR_DAMAGED, "%s is cut short", path);
	if (!lookup->wants_shared)
		return debug_file_check(lookup->image, *out);
	return check_build_id(lookup->build_id, *out, lookup->image->path);
}

static bool is_same_file(const struct elf_image *a, const struct elf_image *b)
{
	return a->identity.device == b->identity.device && a->identity.inode == b->identity.inode;
}

PRINTF_LIKE(2, 3) static void try_path(struct lookup *lookup, const char *format, ...)
{
	if (lookup->is_done)
		return;
	AUTO(free) char *path = TEXT_FORMAT_ARGUMENTS(format);
	if (!path) {
		error_keep_first(&lookup->refusal, error_no_memory());
		return;
	}

	AUTO(elf_image_free) struct elf_image *candidate = NULL;
	AUTO(error_free) struct error *err = open_candidate(lookup, path, &candidate);
	if (candidate && is_same_file(candidate, lookup->image))
		return;
	if (err) {
		bool is_absent = err->errnum == ENOENT || err->errnum == ENOTDIR;
		debug_search_note(lookup->search, path, is_absent ? "no such file" : err->message);
		if (!is_absent && !lookup->refusal)
			lookup->refusal = TAKE(err);
		return;
	}
	lookup->is_done = lookup->wants_shared || debug_file_has_dwarf(candidate);
	debug_search_note(lookup->search, path, lookup->is_done ? "found" : "holds no DWARF");
	if (lookup->is_done ||
	    (!lookup->found && elf_image_find_section_type(candidate, SHT_SYMTAB))) {
		elf_image_free(lookup->found);
		lookup->found = TAKE(candidate);
	}
}

static void try_build_id(struct lookup *lookup, const char *root, const char *dir)
{
	char id[BUILD_ID_TEXT_SIZE];
	if (lookup->build_id.size >= 2)
		try_path(lookup, "%s%s/.build-id/%.2s/%s.debug", root, dir,
			 build_id_format(lookup->build_id, id), id + 2);
}

/* The image's folder as its own machine knew it. */
static const char *folder_within(const struct lookup *lookup, const char *root)
{
	AUTO(free) char *real_root = *root ? realpath(root, NULL) : NULL;
	if (real_root && text_starts_with(lookup->folder, real_root) &&
	    lookup->folder[strlen(real_root)] == '/')
		return lookup->folder + strlen(real_root);
	return lookup->folder;
}

static void try_users_dir(struct lookup *lookup, const char *dir)
{
	struct stat status;
	if (stat(dir, &status) == 0 && S_ISREG(status.st_mode)) {
		// It is offered to every module, so its being another's is no news.
		struct error *earlier = TAKE(lookup->refusal);
		try_path(lookup, "%s", dir);
		error_free(lookup->refusal);
		lookup->refusal = earlier;
		return;
	}
	try_build_id(lookup, "", dir);
	if (lookup->link.name) {
		try_path(lookup, "%s/%s", dir, text_base_name(lookup->link.name));
		if (!lookup->wants_shared)
			try_path(lookup, "%s%s/%s", dir, lookup->folder, lookup->link.name);
		else if (text_starts_with(lookup->link.name, SYSTEM_DEBUG_DIR "/"))
			try_path(lookup, "%s%s", dir, lookup->link.name + strlen(SYSTEM_DEBUG_DIR));
	}
	if (!lookup->wants_shared && lookup->build_id.size) {
		try_path(lookup, "%s/%s.debug", dir, text_base_name(lookup->image->path));
		try_path(lookup, "%s/%s", dir, text_base_name(lookup->image->path));
	}
}

static void try_root(struct lookup *lookup, const char *root)
{
	if (!root)
		return;
	try_build_id(lookup, root, SYSTEM_DEBUG_DIR);
	const char *name = lookup->link.name;
	if (!name || lookup->is_done)
		return;
	const char *folder = folder_within(lookup, root);
	if (name[0] == '/') {
		try_path(lookup, "%s%s", root, name);
		return;
	}
	try_path(lookup, "%s%s/%s", root, folder, name);
	if (lookup->wants_shared)
		return;
	try_path(lookup, "%s%s/.debug/%s", root, folder, name);
	try_path(lookup, "%s" SYSTEM_DEBUG_DIR "%s/%s", root, folder, name);
}

static void try_servers(struct lookup *lookup)
{
	if (lookup->is_done || lookup->search->offline || !lookup->build_id.size ||
	    !debuginfod_is_wanted())
		return;
	AUTO(free) char *path = NULL;
	AUTO(error_free)
	struct error *err =
		debuginfod_fetch(lookup->build_id, text_base_name(lookup->image->path), &path);
	if (err)
		debug_search_note(lookup->search, "debuginfod", err->message);
	else
		try_path(lookup, "%s", path);
}

static char *real_folder(const char *path)
{
	char *folder = realpath(path, NULL);
	if (!folder)
		folder = text_format("%s%s", strchr(path, '/') ? "" : "./", path);
	if (folder)
		*strrchr(folder, '/') = '\0';
	return folder;
}

static struct elf_image *run_lookup(struct lookup lookup, struct error **refusal)
{
	AUTO(free) char *folder = real_folder(lookup.image->path);
	if (!folder) {
		*refusal = error_no_memory();
		return NULL;
	}
	lookup.folder = folder;
	for (size_t i = 0; i < lookup.search->debug_dir_count; i++)
		try_users_dir(&lookup, lookup.search->debug_dirs[i]);
	try_root(&lookup, lookup.search->sysroot);
	try_root(&lookup, lookup.search->root);
	try_root(&lookup, "");
	try_servers(&lookup);
	if (lookup.refusal && !lookup.is_done)
		*refusal = TAKE(lookup.refusal);
	error_free(lookup.refusal);
	return lookup.found;
}

struct elf_image *debug_file_find(const struct elf_image *image, const struct debug_search *search,
				  struct error **refusal)
{
	struct lookup lookup = {.search = search,
				.image = image,
				.build_id = image->build_id,
				.link = read_debug_link(image)};
	AUTO(error_free) struct error *unwanted = NULL;
	return run_lookup(lookup, refusal ?: &unwanted);
}

struct error *debug_file_find_shared(const struct elf_image *debug,
				     const struct debug_search *search, struct elf_image **out)
{
	*out = NULL;
	struct shared_link link = read_shared_link(debug);
	if (!link.path || link.is_shared_file)
		return NULL;
	// Its path may lead anywhere, so only the id keeps us from showing another file's strings.
	if (!link.id.size)
		return error_new(ERROR_DAMAGED, "the link to %s has no build id", link.path);
	struct lookup lookup = {.search = search,
				.image = debug,
				.wants_shared = true,
				.build_id = link.id,
				.link.name = *link.path ? link.path : NULL};
	struct error *refusal = NULL;
	*out = run_lookup(lookup, &refusal);
	if (*out)
		return NULL;
	return error_advise(refusal ?: error_new(ERROR_NOT_FOUND, "%s is missing", link.path),
			    "dwz moved names to that file: name its folder with --debug-dir");
}
