#include "analysis/annotate/source.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>

#include "base/clock.h"
#include "base/io/file.h"
#include "base/text/lines.h"

enum { MAX_SOURCE_SIZE = 64 << 20, MD5_SIZE = 16 };

/* From libiberty, which does not install this one's header. */
void *md5_buffer(const char *buffer, size_t size, void *digest);

bool path_is_source(const char *path)
{
	static const char suffixes[] =
		" c h cc cp cpp cxx c++ cppm ixx hh hp hpp hxx h++ ii ipp tcc tpp txx inl inc def"
		" cu cuh cl hip ispc m mm f for ftn fpp f77 f90 f95 f03 f08 f18 cuf s sx asm nasm rs go"
		" d zig nim v ml hs adb ads pas swift jl js mjs cjs ts java kt scala cs lua pyx pxd pxi"
		" py pyw"
		" l y ll yy rl pd gperf ";
	const char *dot = strrchr(text_base_name(path), '.');
	if (!dot) // as the C++ library's headers are
		return strstr(path, "/include/");
	char word[16];
	return snprintf(word, sizeof(word), " %s ", dot + 1) < (int)sizeof(word) &&
	       !strchr(dot, ' ') && strcasestr(suffixes, word);
}

static struct error *not_source(const char *path)
{
	return error_new(ERROR_UNSUPPORTED, "%s does not look like a source file", path);
}

static struct error *read_text(const char *path, struct source *source, uint64_t *mtime_ns)
{
	// The name comes first, or a page would tell which other files exist.
	if (!path_is_source(path))
		return not_source(path);
	const char *real = source->path = realpath(path, NULL);
	if (!real)
		return errno == ENOMEM ? error_no_memory() : error_system(errno, "%s", path);
	// Opening a device can act on it, and the file may become a FIFO after this check.
	struct stat status;
	if (!path_is_source(real) || stat(real, &status) != 0 || !S_ISREG(status.st_mode))
		return not_source(path);
	AUTO(close) int fd = open(real, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY | O_NOFOLLOW);
	if (fd < 0)
		return error_system(errno, "%s", path);
	*mtime_ns = status.st_mtim.tv_sec * NS_PER_SECOND + status.st_mtim.tv_nsec;
	struct buffer *text = &source->text;
	TRY(file_read_fd(fd, path, MAX_SOURCE_SIZE, text));
	if (!buffer_text(text))
		return error_no_memory();
	return error_wrap(lines_check(buffer_bytes(text)), "%s", path);
}

static enum source_state judge(const struct profile *profile, uint32_t row, const char *path,
			       struct bytes text, uint64_t mtime_ns)
{
	const struct profile_function *function = &profile->functions.items[row];
	if (function->source_md5 &&
	    text_equal(text_base_name(profile_text(profile, function->file)),
		       text_base_name(path))) {
		uint8_t digest[MD5_SIZE];
		char md5[BUILD_ID_TEXT_SIZE];
		md5_buffer((const char *)text.data, text.size, digest);
		build_id_format((struct bytes){digest, sizeof(digest)}, md5);
		return text_equal(md5, profile_text(profile, function->source_md5))
			       ? SOURCE_SAME
			       : SOURCE_CHANGED;
	}
	uint64_t built_ns = profile->modules.items[function->module].mtime_ns;
	return built_ns && mtime_ns > built_ns ? SOURCE_NEWER : SOURCE_UNCHECKED;
}

static struct error *split_lines(struct source *source)
{
	for (struct lines lines = lines_of(buffer_bytes(&source->text)); lines_next(&lines);) {
		char *line = (char *)lines.line.data;
		line[lines.line.size] = '\0';
		if (!vec_push(&source->lines, line))
			return error_no_memory();
	}
	return NULL;
}

struct error *source_read(const struct profile *profile, uint32_t function, const char *path,
			  const struct symbol_settings *settings, struct source *out)
{
	const char *sysroot = settings ? settings->search.sysroot : NULL;
	AUTO(free) char *rooted = sysroot ? text_format("%s/%s", sysroot, path) : NULL;
	if (sysroot && !rooted)
		return error_no_memory();
	uint64_t mtime_ns = 0;
	TRY(read_text(rooted && access(rooted, F_OK) == 0 ? rooted : path, out, &mtime_ns));
	out->state = judge(profile, function, path, buffer_bytes(&out->text), mtime_ns);
	return split_lines(out);
}

void source_fini(struct source *source)
{
	vec_fini(&source->lines);
	buffer_fini(&source->text);
	free(TAKE(source->path));
}

const char *source_warning(const struct source *source)
{
	if (source->state == SOURCE_CHANGED)
		return "has changed since the build, so its lines may not match";
	if (source->state == SOURCE_NEWER)
		return "is newer than the build, so it may have changed and its lines may not match";
	return NULL;
}
